#pragma once

#include "portable/indexed.hpp"
#include "runtime/call.hpp"

namespace gable::detail {

/// There is at least one entry, and no output overlaps an input. `gather` and `find_keys` answer for bad indices.
struct IndexingRoutines : Routines {
  static constexpr const char* name = "indexing";

  /// Fills `listed`.
  virtual void gather(const Call& call, DType type, const Indexed& job) const = 0;
  virtual void find_keys(const Call& call, const Indexed& job, int64_t* keys) const = 0;
  /// Adds `listed` to `array`. `keys` are sorted, and `entries` says whose each is.
  virtual void add_runs(const Call& call, DType type, const Indexed& job, const int64_t* keys,
                        const int64_t* entries) const = 0;
};

}  // namespace gable::detail
