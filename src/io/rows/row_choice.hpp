#pragma once

#include "io/bytes/input.hpp"
#include "io/matrix_market/entries.hpp"
#include "io/rows/rows.hpp"

// What a format's reader does to give only some rows.
namespace gable::detail::io {

/// Asked for by the caller, and settled by the reader when it knows the shape.
struct RowChoice {
  const ChooseRows& choose;
  std::int64_t total = 0;
  RowRange range = {};

  void settle(std::int64_t rows) { range = choose(total = rows); }
};

/// The bytes of the chosen rows of a binary array that fills the rest of `in`. `shape` becomes theirs.
Buffer read_chosen_bytes(Input& in, Operand& shape, std::int64_t item_size, bool fortran_order, RowChoice& choice);

/// Thins out the entries of a Matrix Market file as they are parsed.
class MarketSieve {
 public:
  MarketSieve(const MarketHeader& header, RowRange range);

  /// Leaves the entries that lie in the rows, or whose mirror images do, as coordinates. Pieces come in order.
  void sift(std::vector<Word>& words);
  /// The rows, from all that was left.
  Contents finish(const File& file, WordRuns runs) const;

 private:
  Word next_array_position();

  const MarketHeader& header_;
  RowRange range_;
  std::int64_t row_;
  std::int64_t col_ = 0;
};

}  // namespace gable::detail::io
