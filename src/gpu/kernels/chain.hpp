#pragma once

#include "portable/base.hpp"

// What chained_solve.cuh and its launch logic agree on.
namespace gable::detail::gpu {

constexpr int chain_rows = 64, chain_threads = 256;

struct Chain {
  int64_t n;
  int cols;
  bool unit;
  // These two start with every bit set. A single block for each column needs neither.
  unsigned* ticket;
  void* board;  ///< `chain_rows` elements for each block
};

}  // namespace gable::detail::gpu
