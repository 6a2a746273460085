#include "common/report.hpp"

#include <fmt/core.h>

#include <cmath>
#include <iostream>

#include "common/overwriting.hpp"
#include "common/terminal.hpp"

namespace gable::cli {
namespace {

using detail::TableReading;

constexpr struct {
  std::int64_t TableReading::* count;
  const char* key;
  const char* one;
  const char* many;
} things_passed_over[] = {
    {&TableReading::skipped_lines, "skipped_lines", "skipped line", "skipped lines"},
    {&TableReading::titles, "titles", "title", "titles"},
    {&TableReading::comments, "comments", "comment", "comments"},
    {&TableReading::blank_lines, "blank_lines", "blank line", "blank lines"},
    {&TableReading::empty_rows, "empty_rows", "empty row of bare delimiters", "empty rows of bare delimiters"},
    {&TableReading::empty_columns, "empty_columns", "empty last column", "empty last columns"},
    {&TableReading::label_columns, "label_columns", "column of row labels", "columns of row labels"},
    {&TableReading::other_columns, "other_columns", "column that --columns leaves out",
     "columns that --columns leaves out"}};

std::string delimiter_name(char delimiter) {
  if (delimiter == 0) return "none";
  if (delimiter == '\t') return "tab";
  return delimiter == ' ' ? "space" : fmt::format("'{}'", delimiter);
}

}  // namespace

Report number(double value) {
  if (std::isfinite(value)) return value;
  return std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf";
}

void add_reading(const Request& request, const TableReading& table, Report& report) {
  Report counts;
  std::string list;
  for (const auto& [member, key, one, many] : things_passed_over) {
    const std::int64_t count = table.*member;
    counts[key] = count;
    if (count != 0) list += fmt::format("{}{} {}", list.empty() ? "" : ", ", count, count == 1 ? one : many);
  }
  if (request.json) {
    report["table"] = {{"delimiter", table.delimiter == 0 ? Report() : Report(std::string(1, table.delimiter))},
                       {"decimal", std::string(1, table.decimal)},
                       {"header", table.header ? Report(*table.header) : Report()},
                       {"first_line", table.first_line},
                       {"passed_over", counts}};
    return;
  }
  constexpr std::size_t longest = 60;
  const std::string names = table.header.value_or("none");
  report["delimiter"] = delimiter_name(table.delimiter) + (table.decimal == ',' ? ", with decimal commas" : "");
  report["header"] = fmt::format("{}{}; the data starts at line {}", names.substr(0, longest),
                                 names.size() > longest ? "..." : "", table.first_line);
  report["passed over"] = list.empty() ? "nothing" : list;
}

void print(const Request& request, const Report& report) {
  std::ostream& out = is_standard_output(request.output) ? std::cerr : std::cout;
  if (request.json) {
    out << report.dump(-1, ' ', false, Report::error_handler_t::replace) << '\n';
    return;
  }
  for (const auto& [key, value] : report.items()) {
    const bool measured = value.is_number_float() && (key == "seconds" || key == "residual" || key == "rcond");
    const std::string text = value.is_string() ? printable(value.get<std::string>())
                             : measured        ? fmt::format("{:.3g}", value.get<double>())
                                               : value.dump();
    out << fmt::format("{:<14} {}\n", key, text);
  }
}

}  // namespace gable::cli
