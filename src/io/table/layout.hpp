#pragma once

#include <vector>

#include "io/bytes/file.hpp"

namespace gable::detail::io {

/// How many rows at the top of a table decide its layout.
inline constexpr std::size_t sampled_rows = 200;

/// Where in a table's text the numbers are.
struct TableLayout {
  char delimiter = ',';
  /// From the first row of numbers on.
  std::string_view body;
  /// The cells in a row, but for empty ones that follow a closing delimiter.
  std::int64_t width = 0;
  /// The cells that are wanted.
  std::vector<std::int64_t> columns;
  bool has_header = false;
  std::string_view header;
  /// Whether the file shows that the first column names the rows.
  bool has_labels = false;
};

/// The delimiter that most of the rows near the top have.
char find_delimiter(std::string_view text, Format format);

/// Tells titles, the header and row labels from the numbers, by the rows near the top. A row is passed over only
/// where it cannot be data: any other stays in the body, to be refused there. Throws TextFault.
TableLayout find_layout(const File& file, std::string_view text, char delimiter, const TableOptions& options);

}  // namespace gable::detail::io
