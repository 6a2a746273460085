#pragma once

#include "portable/radix_pass.hpp"
#include "runtime/call.hpp"

namespace gable::detail {

/// Arrays are not empty. Keys and elements are float32, float64, int32 or int64.
struct OrderingRoutines : Routines {
  static constexpr const char* name = "ordering";

  virtual void exclusive_scan(const Call& call, const Operand& counts) const = 0;
  /// The most bits that one pass takes of one line of `count` integers.
  virtual int radix_bits(const Call& call, std::int64_t count) const = 0;
  virtual void sort_pass(const Call& call, DType type, const RadixPass& pass) const = 0;
};

/// Orders that need no radix sort. A job has indices, unless it keeps whole lines.
struct SelectionRoutines : Routines {
  static constexpr const char* name = "selection";

  virtual bool sorts_whole(const Call& call, DType type, const LineOrder& job) const = 0;
  virtual void sort(const Call& call, DType type, const LineOrder& job) const = 0;

  /// The length of the parts into which `select` would cut a line, or 0 if it is not for this job.
  virtual std::int64_t part_length(const Call& call, DType type, const LineOrder& job) const = 0;
  /// Whether `select` gives those of a part in their order. Otherwise they keep that of their positions.
  virtual bool orders_selection(const LineOrder& /*job*/) const { return true; }
  /// Writes the first `keep` of each part, side by side. Lines are contiguous. The parts share what is left over.
  virtual void select(const Call& call, DType type, const LineOrder& job, std::int64_t part_length) const = 0;
};

}  // namespace gable::detail
