#pragma once

#include "portable/order_key.hpp"

namespace gable::detail {

/// One stable pass of a radix sort within each of some contiguous lines, on `bits` bits of the numbers' order keys from
/// bit `shift` up.
struct RadixPass {
  /// The keys, then what moves with them. Elements take 4 or 8 bytes, or 0 where there is no array. With no `from`,
  /// the second is the keys' positions in their lines.
  struct Array {
    void* to;
    const void* from;
    int element_size;
  } arrays[3];
  int64_t lines, length;
  int shift;
  int bits;
  bool descending;
  bool is_only;  ///< then the keys are integers that these bits hold

  template <class Key>
  GABLE_PORTABLE int digit(Key key) const {
    return static_cast<int>(order_key(key, descending) >> shift) & ((1 << bits) - 1);
  }
};

}  // namespace gable::detail
