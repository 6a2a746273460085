#pragma once

#include "io/arrays/assemble.hpp"
#include "io/text/numbers.hpp"
#include "io/text/text.hpp"

// The lines of a Matrix Market file that follow its sizes.
namespace gable::detail::io {

constexpr bool opens_comment(char c) { return c == '%' || c == '#'; }

struct MarketHeader {
  bool coordinate = false;
  bool integer = false;
  int value_count = 1;  ///< 0 for a pattern, 2 for complex numbers
  Symmetry symmetry = Symmetry::general;
  Operand shape;
  int column_bits = 0;
  std::int64_t entries = 0;

  int fields() const { return value_count + (coordinate ? 2 : 0); }
  int words() const { return std::max(value_count, 1) + (coordinate ? 1 : 0); }
};

struct MarketPiece {
  std::vector<Word> words;  ///< for coordinates, as `assemble` takes them
  std::int64_t lines = 0;   ///< up to any fault
  std::optional<TextFault> fault;
};

/// `text` closes with a line end, which stops every scan. More than `room` entries are a fault.
/// `piece` is overwritten, and its memory reused.
void parse_market_entries(std::string_view text, const MarketHeader& header, const NumberParser& numbers,
                          std::int64_t room, MarketPiece& piece);

}  // namespace gable::detail::io
