// CSV, TSV and tables with blanks between the numbers.
#include <iconv.h>

#include <atomic>

#include "io/arrays/conform.hpp"
#include "io/formats.hpp"
#include "io/table/cells.hpp"
#include "io/table/layout.hpp"
#include "io/table/records.hpp"

namespace gable::detail::io {
namespace {

/// A table has no other way to keep the shape of an empty matrix.
constexpr std::string_view empty_table_note = "# empty matrix: ";

/// What Excel calls Unicode text, and what PowerShell's redirection writes.
std::string from_utf16(const File& file, std::string text) {
  std::string result(text.size() / 2 * 3, '\0');
  char* from = text.data();
  char* to = result.data();
  std::size_t left = text.size();
  std::size_t room = result.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) == -1) file.fail_system("decode UTF-16");
  iconv(converter, &from, &left, &to, &room);
  iconv_close(converter);
  if (left != 0) file.fail("byte {}: the UTF-16 text is damaged", text.size() - left);
  result.resize(result.size() - room);
  return result;
}

void require_valid(const File& file, const TableOptions& options) {
  if (const char c = options.delimiter.value_or(',');
      c == '"' || c == '.' || c == '-' || c == 0 || is_digit(c) || is_line_end(c)) {
    file.fail("{} cannot be the delimiter", shown({&c, 1}));
  }
  if (options.decimal && options.decimal != '.' && options.decimal != ',') file.fail("the decimal mark is '.' or ','");
  if (options.thousands && (options.thousands == options.decimal ||
                            std::string_view(",.' _").find(*options.thousands) == std::string_view::npos)) {
    file.fail("thousands are grouped by a comma, a point, a space, ' or _, and not by the decimal mark");
  }
  if (options.skip_lines < 0 || options.skip_footer < 0) file.fail("a number of lines to skip cannot be negative");
}

std::string_view without_margins(std::string_view text, const TableOptions& options, TableReading& reading) {
  if (text.starts_with(utf8_mark)) text.remove_prefix(utf8_mark.size());
  if (text.ends_with('\x1a')) text.remove_suffix(1);  // DOS's end of file
  for (std::int64_t k = 0; k < options.skip_lines && !text.empty(); ++k, ++reading.skipped_lines) take_line(text);
  for (std::int64_t k = 0; k < options.skip_footer && !text.empty(); ++k, ++reading.skipped_lines) {
    while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
    text = text.substr(0, text.find_last_of("\n\r") + 1);
  }
  return text;
}

/// Other formats would pass for a table below their comments, with another meaning.
void refuse_lookalikes(std::string_view text) {
  if (text.substr(0, 1024).find('\0') != text.npos || text.starts_with("PK\3\4")) {
    throw TextFault{start_of(text), "this is a binary file, not a table of text; a workbook has to be saved as CSV"};
  }
  if (text.starts_with('%') && lowercase(text.substr(0, 16)).find("matrixmarket") != std::string::npos) {
    throw TextFault{start_of(text), "this is Matrix Market, not a table: give " + option("format", "mtx")};
  }
  constexpr std::string_view octave_type = "\n# type: ";
  const std::size_t first = text.substr(0, 1024).find(octave_type);
  if (first == text.npos || text.substr(0, first).find("# name: ") == text.npos) return;
  std::string_view rest = text.substr(first + octave_type.size());
  const bool plain = is_one_of(take_line(rest), {"matrix", "scalar", "float matrix", "float scalar"});
  if (!plain || rest.starts_with("# ndims:") || rest.find(octave_type) != rest.npos) {
    throw TextFault{text.data() + first + 1,
                    "Octave's text format is a table only for one full matrix: use save -ascii"};
  }
}

/// Where rows have labels, one that opens with a comment's mark would be lost without a word.
void refuse_labels_as_comments(std::string_view text, const TableLayout& layout) {
  while (!text.empty() && layout.delimiter != ' ') {
    const std::string_view line = take_line(text);
    if (!is_comment_line(line) || line.starts_with("# ") || !is_digit(trimmed(line).back())) continue;
    if (std::ranges::count(line, layout.delimiter) != layout.width - 1) continue;
    throw TextFault{start_of(line), "this may be a comment or a row: quote its label, or open the comment with '# '"};
  }
}

/// Among labelled rows, one of totals would pass for data.
void refuse_totals(std::string_view body, char delimiter) {
  body = body.substr(0, body.find_last_not_of(",;\t \r\n") + 1);
  std::string_view line = body.substr(body.find_last_of("\n\r") + 1);
  const char* row = line.data();
  std::string label = lowercase(trimmed(take_until(line, delimiter)));
  std::erase_if(label, [](char c) { return c == '"' || c == ':'; });
  if (!is_one_of(label, {"total", "totals", "grand total", "sum"})) return;
  throw TextFault{row, fmt::format("this looks like a row of totals: {} leaves it out, and {} keeps it",
                                   option("skip_footer", "1"), option("row_labels", "true"))};
}

struct TablePiece {
  std::vector<Word> words;
  DecimalEvidence evidence;
  TableReading passed_over;
};

void add_lines_passed_over(TableReading& reading, const RecordReader& records) {
  reading.comments += records.comments();
  reading.blank_lines += records.blank_lines();
}

/// Turns the body's rows into numbers.
class RowParser {
 public:
  RowParser(const File& file, const TableLayout& layout, const TableOptions& options, const NumberParser& numbers)
      : file_(file), layout_(layout), options_(options), numbers_(numbers) {}

  TablePiece parse(std::string_view text) const {
    std::vector<Word> words;
    CellParser parser(options_, numbers_);
    TableReading passed_over;
    RecordReader records(text, layout_.delimiter);
    while (records.next()) {
      const auto& cells = records.cells();
      const char* row = records.line().data();
      if (!options_.missing && records.is_empty()) {
        ++passed_over.empty_rows;
        continue;
      }
      if (std::ssize(cells) != layout_.width) {
        check_length(cells, row);
        passed_over.empty_columns = std::max(passed_over.empty_columns, std::ssize(cells) - layout_.width);
      }
      // Filled rows take memory that the file's size does not bound.
      if (options_.missing)
        file_.require_memory(static_cast<double>(filled_ += layout_.columns.size()) * sizeof(Word), "the table");
      for (const std::int64_t j : layout_.columns) {
        Word& word = words.emplace_back();
        if (j >= std::ssize(cells) || cells[j].empty()) {
          fill_missing(row, j, word);
        } else if (const Parsed status = parser.parse(cells[j], row, word); status != Parsed::ok) {
          refuse_cell(
              row, j,
              numbers_.explain(status, cells[j]) + (status == Parsed::not_a_number ? advice(row, j, cells[j]) : ""));
        }
      }
    }
    add_lines_passed_over(passed_over, records);
    return {std::move(words), std::move(parser.evidence), std::move(passed_over)};
  }

 private:
  void check_length(const std::vector<std::string_view>& cells, const char* row) const {
    const bool longer = std::ssize(cells) > layout_.width;
    if (longer && std::all_of(cells.begin() + layout_.width, cells.end(), std::mem_fn(&std::string_view::empty)))
      return;
    if (options_.missing && (!longer || !options_.columns.empty())) return;
    const std::string remedy = options_.missing
                                   ? option("columns") + " chooses among them"
                                   : fmt::format("{} fills short rows, and {} or {} passes over notes",
                                                 option("missing"), option("skip_lines"), option("skip_footer"));
    throw TextFault{row, fmt::format("the row has {}, and those above it {}; {}",
                                     counted(std::ssize(cells), "cell", "cells"), layout_.width, remedy)};
  }

  void fill_missing(const char* row, std::int64_t j, Word& word) const {
    if (!options_.missing)
      refuse_cell(row, j,
                  fmt::format("the cell is empty; {} fills such cells{}", option("missing"), header_advice(row)));
    if (numbers_.from_double(*options_.missing, word) != Parsed::ok) {
      refuse_cell(row, j, fmt::format("the cell is empty, and an integer cannot be {}", *options_.missing));
    }
  }

  /// The options that bear on a cell which is no number.
  std::string advice(const char* row, std::int64_t j, std::string_view cell) const {
    if (is_digit(cell.front()) && is_digit(cell.back())) {
      return fmt::format("; {}, {} and {} say how numbers are written", option("thousands"), option("decimal"),
                         option("delimiter"));
    }
    if (j != 0)
      return fmt::format("; {} takes only the columns that it lists{}", option("columns"), header_advice(row));
    return fmt::format("; {} leaves the first column out, and {} the last lines{}", option("row_labels", "true"),
                       option("skip_footer"), header_advice(row));
  }

  std::string header_advice(const char* row) const {
    if (row != layout_.body.data() || layout_.has_header) return "";
    return fmt::format("; {} or {} passes over a row of names", option("header", "true"), option("skip_lines"));
  }

  [[noreturn]] static void refuse_cell(const char* row, std::int64_t j, const std::string& cause) {
    throw TextFault{row, cause, j + 1};
  }

  const File& file_;
  const TableLayout& layout_;
  const TableOptions& options_;
  const NumberParser& numbers_;
  mutable std::atomic<std::size_t> filled_ = 0;
};

/// Text that was compressed may have more cells than the default limit allows. They are counted before any is stored.
void require_room_for_cells(const File& file, std::string_view text, char delimiter) {
  const MemoryLimit limit = file.limit();
  if (!limit.is_default || static_cast<double>(text.size() * sizeof(Word)) <= limit.bytes) return;
  std::size_t cells = 0;
  char previous = '\n';
  for (const char c : text) {
    cells += delimiter == ' ' ? is_space(c) && !is_space(previous)
                              : c == delimiter || (is_line_end(c) && !is_line_end(previous));
    previous = c;
  }
  file.require_memory(static_cast<double>(cells * sizeof(Word)), "the table");
}

/// What the layout settled, and what lies in `head`, above the body.
void describe_layout(std::string_view head, const TableLayout& layout, const TableOptions& options,
                     TableReading& reading) {
  if (layout.has_header) reading.header = trimmed(layout.header);
  RecordReader records(head, layout.delimiter);
  while (records.next()) ++(records.is_empty() ? reading.empty_rows : reading.titles);
  reading.titles -= layout.has_header ? 1 : 0;
  add_lines_passed_over(reading, records);
  std::vector<bool> taken(layout.width);
  for (const std::int64_t j : layout.columns) taken[j] = true;
  (options.columns.empty() ? reading.label_columns : reading.other_columns) = std::ranges::count(taken, false);
}

Contents parse_table(const File& file, std::string_view whole, Format format, const TableOptions& options,
                     const NumberParser& numbers, TableReading& reading) {
  std::string_view text = without_margins(whole, options, reading);
  if (text.starts_with(empty_table_note)) {
    std::string_view sizes = trimmed(text.substr(empty_table_note.size()));
    const auto rows = to_count(take_until(sizes, 'x'));
    const auto cols = to_count(sizes);
    if (rows && cols && std::min(*rows, *cols) == 0)
      return dense_contents(file.allocate(describe(numbers.type(), 2, 1, *rows, *cols)));
  }
  refuse_lookalikes(text);
  std::optional<char> delimiter = options.delimiter;
  if (std::string_view rest = text; rest.starts_with("sep=") && take_line(rest).size() == 5) {  // as Excel reads it
    delimiter = delimiter.value_or(text[4]);
    text = rest;
  }
  if (!delimiter) delimiter = find_delimiter(text, format);
  if (!options.delimiter && delimiter == ',' && options.decimal == ',' && text.find('"') == text.npos) delimiter = ' ';
  require_room_for_cells(file, text, *delimiter);
  const TableLayout layout = find_layout(file, text, *delimiter, options);
  if (std::ranges::min(layout.columns) > 0) refuse_labels_as_comments(text, layout);
  if (layout.has_labels && !options.row_labels) refuse_totals(layout.body, layout.delimiter);

  // A quoted cell may hold a line end, so only text with no quotes can be cut.
  const bool has_quotes = layout.body.find('"') != text.npos;
  const std::vector<std::string_view> texts = has_quotes ? std::vector{layout.body} : split_into_pieces(layout.body);
  const RowParser parser(file, layout, options, numbers);
  std::vector<TablePiece> pieces(texts.size());
  parallel_for(std::ssize(texts), [&](std::int64_t k) { pieces[k] = parser.parse(texts[k]); });

  DecimalEvidence evidence;
  std::vector<std::span<const Word>> runs;
  for (const TablePiece& piece : pieces) {
    evidence.point.merge(piece.evidence.point);
    evidence.comma.merge(piece.evidence.comma);
    runs.emplace_back(piece.words);
    reading.comments += piece.passed_over.comments;
    reading.blank_lines += piece.passed_over.blank_lines;
    reading.empty_rows += piece.passed_over.empty_rows;
    reading.empty_columns = std::max(reading.empty_columns, piece.passed_over.empty_columns);
  }
  evidence.require_clear(layout.delimiter);
  describe_layout({start_of(text), start_of(layout.body)}, layout, options, reading);
  reading.first_line = count_line_ends({start_of(whole), start_of(layout.body)}) + 1;
  if (layout.width + reading.empty_columns > 1) reading.delimiter = layout.delimiter;
  if (evidence.comma.first_row != nullptr || CellParser(options, numbers).decimal() == ',') reading.decimal = ',';

  Storage list = join_words(file, numbers.type(), runs);
  const std::int64_t cols = std::ssize(layout.columns);
  return dense_contents(
      laid_over(describe(numbers.type(), 2, 1, list.operand.size() / cols, cols), std::move(list.buffer)));
}

}  // namespace

Contents read_table(Input& in, Format format, const TableOptions& options, std::optional<DType> bound_for,
                    TableReading& reading) {
  require_valid(in, options);
  std::string text = in.read_rest();
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) text = from_utf16(in, std::move(text));
  try {
    return parse_table(in, text, format, options, NumberParser(bound_for, in.lossy()), reading);
  } catch (const TextFault& fault) {
    const std::int64_t line = count_line_ends({text.c_str(), fault.where}) + 1;
    in.fail("line {}{}: {}", line, fault.column > 0 ? fmt::format(", column {}", fault.column) : "", fault.cause);
  }
}

void write_table(Output& out, Contents contents, char delimiter, bool from_top) {
  if (is_complex(contents.type())) contents = to_type(out, std::move(contents), DType::float64);
  const Contents a = to_structure(out, to_matrix(out, std::move(contents), "a table"), Structure::dense);
  if (a.shape.empty()) return out.write(fmt::format("{}{}\n", empty_table_note, dimensions(a.shape)));
  write_each(out, a.entries(), [&](std::string& text, std::int64_t k) {
    append_element(text, a.values.operand, k);
    // So that a first row of 0, 1, 2... cannot be taken for the names that pandas gives columns.
    if (k == 0 && from_top && text == "0" && !is_integer(a.type()) && a.type() != DType::boolean) text += ".0";
    text += (k + 1) % a.cols() == 0 ? '\n' : delimiter;
  });
}

}  // namespace gable::detail::io
