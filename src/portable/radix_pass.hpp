#pragma once

#include "portable/base.hpp"

namespace gable::detail {

/// One stable pass of a radix sort, on `bits` bits of the keys from bit `shift` up.
struct RadixPass {
  /// The keys, then what moves with them. Elements take 4 or 8 bytes, or 0 where there is no array. With no `from`,
  /// the second is the keys' positions.
  struct Array {
    void* to;
    const void* from;
    int element_size;
  } arrays[3];
  int64_t count;
  int shift;
  int bits;

  template <class Key>
  GABLE_PORTABLE int digit(Key key) const {
    return static_cast<int>(key >> shift) & ((1 << bits) - 1);
  }
};

}  // namespace gable::detail
