#include "io/table_records.hpp"

namespace gable::detail::io {
namespace {

/// A comment may follow a number, but '#' may also be part of a name.
std::string_view without_comment(std::string_view line) {
  const std::size_t mark = line.find('#');
  if (mark == line.npos || is_sheet_error(line.substr(mark))) return line;
  const std::string_view before = trimmed(line.substr(0, mark));
  return !before.empty() && (is_digit(before.back()) || before.back() == '.') ? before : line;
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
    if (blank || is_comment_line(delimiter_ == '\t' ? line_ : trimmed(line_))) continue;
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
  std::string_view rest = without_comment(line_);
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
