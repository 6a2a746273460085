#include "io/table/layout.hpp"
#include "io/table/records.hpp"

namespace gable::detail::io {
namespace {

/// A line's own delimiter, or 0 for a single cell.
char delimiter_of(std::string_view line, Format format) {
  std::string bare;
  bool quoted = false;
  constexpr std::size_t longest_sample = std::size_t{1} << 20;
  for (const char c : line.substr(0, longest_sample)) {
    if (c == '"') quoted = !quoted;
    if (!quoted && c == '#' && !bare.empty() && bare.back() == ' ') break;
    if (!quoted) bare += c;
  }
  const auto has = [&](std::string_view part) { return bare.find(part) != bare.npos; };
  if (has("\t") && !has(",\t") && !has(";\t")) {
    // A plain text file may mix tabs and spaces between its numbers.
    for (std::string_view rest = bare; format == Format::text && !rest.empty();) {
      const std::string_view cell = trimmed(take_until(rest, '\t'));
      if (cell.find(' ') != cell.npos && cell.find_first_not_of("0123456789+-.eE ") == cell.npos) return ' ';
    }
    return '\t';
  }
  if (has(";")) return ';';
  if (has("|")) return '|';
  // In a .tsv, a lone comma is a decimal mark.
  if (format == Format::tsv && !has(".") && std::ranges::count(bare, ',') < 2) return 0;
  if (has(",")) return ',';
  if (format == Format::tsv) return 0;
  return trimmed(bare).find(' ') != bare.npos ? ' ' : 0;
}

}  // namespace

char find_delimiter(std::string_view text, Format format) {
  constexpr std::size_t voters = 9;
  std::vector<std::string_view> lines;
  while (!text.empty() && lines.size() < sampled_rows) {
    const std::string_view line = take_line(text);
    if (!trimmed(line).empty() && !is_comment_line(line)) lines.push_back(line);
  }
  // The last lines vote, since the first may be titles. Only lines with digits do, and a tie goes to the later.
  std::string votes;
  for (auto line = lines.rbegin(); line != lines.rend() && votes.size() < voters; ++line) {
    if (std::ranges::any_of(*line, [](char c) { return is_digit(c); }) || votes.empty())
      votes += delimiter_of(*line, format);
  }
  std::erase(votes, '\0');
  if (votes.empty()) return format == Format::tsv ? '\t' : ',';
  return *std::ranges::max_element(votes, {}, [&](char vote) { return std::ranges::count(votes, vote); });
}

}  // namespace gable::detail::io
