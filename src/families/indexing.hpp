#pragma once

#include "portable/coefficient.hpp"
#include "portable/indexed.hpp"
#include "runtime/call.hpp"

namespace gable::detail {

/// There is at least one entry, and no output overlaps an input. `gather` and `find_keys` answer for bad indices.
struct IndexingRoutines : Routines {
  static constexpr const char* name = "indexing";

  /// Fills `listed`; or with a `factor`, for real and complex numbers, adds that multiple to it.
  virtual void gather(const Call& call, DType type, const Indexed& job, const Coefficient* factor) const = 0;
  virtual void find_keys(const Call& call, const Indexed& job, const Operand& keys) const = 0;
  /// Adds `listed` to `array`. `keys` are sorted, and `entries` says whose each is, or has no data if `listed`
  /// is sorted with them. Both arrays have one type, but that float32 may be added to 16 bits.
  virtual void add_runs(const Call& call, DType type, DType listed_type, const Indexed& job, const Operand& keys,
                        const Operand& entries) const = 0;

  /// How many sums it takes to keep the device busy.
  virtual int64_t busy_tasks(const Call& call) const = 0;
  /// For any type but the complex ones. It answers for bad ranges, also where there are no lines.
  virtual void sum_ranges(const Call& call, DType type, const RangeSums& job) const = 0;
};

}  // namespace gable::detail
