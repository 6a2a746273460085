#include "io/table/records.hpp"

#include "io/text/numbers.hpp"

namespace gable::detail::io {
namespace {

bool looks_like_number(std::string_view cell) {
  Word word = 0;
  if (NumberParser(DType::float64, true).parse(cell, word) == Parsed::ok) return true;
  // It may have a decimal comma, or groups of digits.
  const auto is_letter = [](char c) { return (c | ' ') >= 'a' && (c | ' ') <= 'z' && (c | ' ') != 'e'; };
  return !cell.empty() && is_digit(cell.back()) && std::ranges::none_of(cell, is_letter);
}

/// A comment may follow a number and a blank. Any other '#' is part of a cell, as in 1.#INF or "Run 2 #b".
std::string_view without_comment(std::string_view line, char delimiter) {
  for (std::size_t mark = line.find('#', 1); mark != line.npos; mark = line.find('#', mark + 1)) {
    const std::string_view comment = line.substr(mark);
    if (!is_blank(line[mark - 1]) || is_sheet_error(comment)) continue;
    // Between tabs, a cell may open with the mark, as a colour does.
    if (line[mark - 1] == delimiter && delimiter == '\t' && !comment.starts_with("# ")) continue;
    const std::string_view before = line.substr(0, line.find_last_not_of(" \t\v\f", mark - 1) + 1);
    const std::size_t start = (delimiter == ' ' ? before.find_last_of(" \t") : before.rfind(delimiter)) + 1;
    if (looks_like_number(trimmed(before.substr(start)))) return before;
    // No later mark in this cell follows a number either.
    if (delimiter != ' ') mark = std::min(line.find(delimiter, mark), line.size());
  }
  return line;
}

}  // namespace

bool is_sheet_error(std::string_view text) {
  if (!text.starts_with('#')) return false;
  // Errors are in capitals in every language, and end in '!' or '?' but for "not available".
  const std::string_view word = text.substr(0, text.find_first_of(",;\t |"));
  if (word.size() < 3 || std::ranges::any_of(word, [](char c) { return c >= 'a' && c <= 'z'; })) return false;
  const bool too_narrow = word.find_first_not_of('#') == word.npos && text.substr(word.size()).find_first_of(",;") == 0;
  return too_narrow || word.ends_with('!') || word.ends_with('?') || is_one_of(word, {"#N/A", "#NV", "#N/D", "#N/B"});
}

bool is_comment_line(std::string_view line) {
  if (line.starts_with('\t')) return false;
  line = trimmed(line);
  return line.starts_with('%') || (line.starts_with('#') && !is_sheet_error(line));
}

RecordReader::RecordReader(std::string_view text, char delimiter) : rest_(text), delimiter_(delimiter) {
  start_parser();
}

void RecordReader::start_parser() {
  csv_init(&parser_, CSV_STRICT | CSV_EMPTY_IS_NULL);
  csv_set_delim(&parser_, delimiter_);
}

bool RecordReader::next() {
  follows_blank_line_ = false;
  while (!rest_.empty()) {
    line_ = take_line(rest_);
    const bool blank = trimmed(line_).empty() && (delimiter_ != '\t' || line_.find('\t') == line_.npos);
    follows_blank_line_ |= blank;
    const bool comment = is_comment_line(delimiter_ == '\t' ? line_ : trimmed(line_));
    blank_lines_ += blank;
    comments_ += comment;
    if (blank || comment) continue;
    cells_.clear();
    if (line_.find('"') == line_.npos || !split_quoted()) split_plain();
    return true;
  }
  return false;
}

bool RecordReader::is_empty() const {
  return std::ranges::all_of(cells_, &std::string_view::empty) && line_.find('"') == line_.npos;
}

void RecordReader::split_plain() {
  std::string_view rest = without_comment(line_, delimiter_);
  comments_ += rest.size() < line_.size();
  if (delimiter_ == ' ') {
    for (std::string_view word; !(word = take_word(rest)).empty();) cells_.push_back(word);
    return;
  }
  const char* start = rest.data();
  for (const char& c : rest) {
    if (c == delimiter_) cells_.push_back(trimmed({std::exchange(start, &c + 1), &c}));
  }
  cells_.push_back(trimmed({start, rest.data() + rest.size()}));
}

/// False if the line's quotes enclose no cell, as in a title that has some.
bool RecordReader::split_quoted() {
  const auto on_cell = [](void* text, std::size_t size, void* context) {
    auto& self = *static_cast<RecordReader*>(context);
    if (text != nullptr) {
      self.unquoted_.emplace_back(static_cast<const char*>(text), size);
    } else if (self.delimiter_ != ' ') {
      self.unquoted_.emplace_back();
    }
  };
  const auto on_row = [](int /*end*/, void* context) { static_cast<RecordReader*>(context)->row_closed_ = true; };
  unquoted_.clear();
  row_closed_ = false;
  for (std::string_view line = line_;; line = take_line(rest_)) {
    std::string text = std::string(line) + '\n';
    if (delimiter_ == ' ') std::ranges::replace(text, '\t', ' ');
    csv_set_blk_size(&parser_, text.size() + csv_get_buffer_size(&parser_));
    if (csv_parse(&parser_, text.data(), text.size(), on_cell, on_row, this) != text.size()) {
      if (line.data() != line_.data()) break;
      csv_free(&parser_);
      start_parser();
      return false;
    }
    if (row_closed_ || rest_.empty()) break;
  }
  if (!row_closed_) throw TextFault{start_of(line_), "a quote opens a cell and does not close it"};
  for (const std::string& cell : unquoted_) cells_.push_back(trimmed(cell));
  return true;
}

}  // namespace gable::detail::io
