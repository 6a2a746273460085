#pragma once

#include "portable/radix_pass.hpp"
#include "runtime/call.hpp"

namespace gable::detail {

/// Arrays are contiguous, and not empty.
struct OrderingRoutines : Routines {
  static constexpr const char* name = "ordering";

  virtual void exclusive_scan(const Call& call, const Operand& counts) const = 0;
  /// The most bits that one pass takes of `count` keys.
  virtual int radix_bits(const Call& call, std::int64_t count) const = 0;
  virtual void sort_pass(const Call& call, const RadixPass& pass) const = 0;
};

}  // namespace gable::detail
