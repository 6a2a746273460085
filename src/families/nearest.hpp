#pragma once

#include "portable/nearest.hpp"
#include "runtime/call.hpp"

namespace gable::detail {

/// Nothing is empty. `type` is float32 or float64.
struct NearestRoutines : Routines {
  static constexpr const char* name = "nearest";

  struct Packing {
    Buffer points, squares;
    std::int64_t query_bytes;  ///< that one takes when it is packed. They go in multiples of `query_tile`
  };
  static constexpr std::int64_t query_tile = 64;

  /// The size of even batches of `count` queries, for a `budget` of scratch memory and so many `bytes` for each.
  static std::int64_t batch_within(std::int64_t budget, std::int64_t count, std::int64_t bytes) {
    return round_up(ceil_div(count, ceil_div(count, larger<std::int64_t>(budget / bytes, 1))), query_tile);
  }

  /// Does the whole job with no rough scores, and so with no centre or spread, if that is quicker.
  virtual bool try_directly(const Call& /*call*/, DType /*type*/, const NearestJob& /*job*/) const { return false; }
  /// Whether the job needs its `centre` and `spread`, which cost a pass over the points.
  virtual bool needs_centre(const Call& /*call*/, DType /*type*/, const NearestJob& /*job*/) const { return true; }
  /// Takes the `group` that is wanted, and sets the back end's part of the job.
  virtual Packing pack_points(const Call& call, DType type, NearestJob& job) const = 0;
  /// It may write the results of some queries at once, and wait. It then lists the others, as int64.
  virtual Storage settle_clear_queries(const Call& /*call*/, DType /*type*/, const NearestJob& /*job*/) const {
    return {};
  }
  /// Writes `squares` and `scores`.
  virtual void score(const Call& call, DType type, const NearestJob& job) const = 0;
  /// Whether `finish` needs no `best_scores`, for queries that have been scored.
  virtual bool finds_bars(const Call& /*call*/, const NearestJob& /*job*/) const { return false; }
  /// Writes the results.
  virtual void finish(const Call& call, DType type, const NearestJob& job) const = 0;
};

}  // namespace gable::detail
