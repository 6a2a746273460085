#pragma once

#include <gable/detail/storage.hpp>

// Scans and sorts of contiguous int32 or int64 vectors, on any device, in linear time and with no wait.
namespace gable::detail {

/// Replaces each number with the sum of those before it.
GABLE_API void exclusive_scan(const Operand& counts);

/// 0, 1, ..., count - 1.
GABLE_API Storage positions(DType type, std::int64_t count, Device device);

/// The elements of a contiguous vector of any type but `opaque`, as `order` lists them.
GABLE_API Storage permuted(const Operand& values, const Operand& order);

struct SortedByKey {
  Storage keys;
  Storage first;
  Storage second;
};

/// Sorts keys in [0, limit) and keeps equal ones in order. `first` and `second` move with them: each is a contiguous
/// vector of integers or reals as long as the keys, or else, from the last, has no type.
GABLE_API SortedByKey sort_by_key(const Operand& keys, std::int64_t limit, const Operand& first,
                                  const Operand& second = {});

struct Ordering {
  Storage keys;
  Storage order;  ///< where each key was, in the keys' type
};

/// The same, giving the permutation.
GABLE_API Ordering sort_keys(const Operand& keys, std::int64_t limit);

class Call;
/// Sorts each row of a contiguous matrix of float32, float64, int32 or int64, into `sorted` if that has data.
Ordering sort_rows(const Call& call, const Operand& rows, bool descending, bool wants_order, const Operand& sorted);

/// For sorted keys in [0, limit), where the run of each starts, and last their count; in the keys' type.
GABLE_API Storage offsets_of_sorted(const Operand& keys, std::int64_t limit);

}  // namespace gable::detail
