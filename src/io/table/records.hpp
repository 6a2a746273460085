#pragma once

#include <csv.h>

#include "io/text/text.hpp"

namespace gable::detail::io {

/// Whether `text` opens with what a spreadsheet shows for an error, such as #N/A, which is no comment.
bool is_sheet_error(std::string_view text);
bool is_comment_line(std::string_view line);

/// Splits a table's text into rows of trimmed cells, passing over comments and blank lines. Throws TextFault.
class RecordReader {
 public:
  /// A space as `delimiter` stands for any run of blanks.
  RecordReader(std::string_view text, char delimiter);
  RecordReader(const RecordReader&) = delete;
  ~RecordReader() { csv_free(&parser_); }

  bool next();

  const std::vector<std::string_view>& cells() const { return cells_; }
  /// The row's first line, in the text.
  std::string_view line() const { return line_; }
  std::string_view rest() const { return rest_; }
  bool follows_blank_line() const { return follows_blank_line_; }
  /// Whether the row is delimiters alone, as a spreadsheet writes an empty one.
  bool is_empty() const;

  /// How many have been passed over so far.
  std::int64_t blank_lines() const { return blank_lines_; }
  std::int64_t comments() const { return comments_; }

 private:
  void start_parser();
  void split_plain();
  bool split_quoted();

  std::string_view rest_;
  char delimiter_;
  csv_parser parser_{};
  std::string_view line_;
  bool follows_blank_line_ = false;
  std::int64_t blank_lines_ = 0;
  std::int64_t comments_ = 0;
  std::vector<std::string_view> cells_;
  std::vector<std::string> unquoted_;
  bool row_closed_ = false;
};

}  // namespace gable::detail::io
