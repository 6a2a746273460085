#pragma once

#include "io/text/numbers.hpp"
#include "io/text/text.hpp"

namespace gable::detail::io {

/// What some cells have shown of one character that may be the decimal mark.
struct MarkEvidence {
  const char* first_row = nullptr;
  std::string first_cell;
  bool certain = false;  ///< whether it was seen where it cannot be grouping thousands

  void note(const char* row, std::string_view cell, std::size_t mark);
  void merge(const MarkEvidence& later);
};

struct DecimalEvidence {
  MarkEvidence point;
  MarkEvidence comma;

  /// Throws TextFault if both marks were used, or if the one that was might as well group thousands.
  void require_clear(char delimiter) const;
};

/// Reads the spellings that a table's cells have for numbers.
class CellParser {
 public:
  CellParser(const TableOptions& options, const NumberParser& numbers)
      : decimal_(options.decimal.value_or(0)), thousands_(options.thousands.value_or(0)), numbers_(numbers) {
    if (decimal_ == 0 && (thousands_ == '.' || thousands_ == ',')) decimal_ = thousands_ == '.' ? ',' : '.';
  }

  /// Where the options leave the decimal mark open either is taken, and `evidence` records which.
  Parsed parse(std::string_view cell, const char* row, Word& word) {
    const char* end = cell.data() + cell.size();
    if (decimal_ == ',' || numbers_.scan(start_of(cell), end, word) != end) return parse_unusual(cell, row, word);
    if (decimal_ == 0 && !evidence.point.certain) evidence.point.note(row, cell, cell.find('.'));
    return numbers_.check_integer(cell, word);
  }

  /// The mark that the options give, or 0.
  char decimal() const { return decimal_; }

  DecimalEvidence evidence;

 private:
  Parsed parse_unusual(std::string_view cell, const char* row, Word& word);

  char decimal_;
  char thousands_;
  NumberParser numbers_;
};

}  // namespace gable::detail::io
