#pragma once

#include <gable/scalar.hpp>

#include <initializer_list>

#include "portable/coefficient.hpp"
#include "runtime/operands/overlap.hpp"

// What fronts do to their arguments before a back end sees them.
namespace gable::detail {

/// The one device of an operation's operands. Throws DeviceError, naming both, if there are two.
Device common_device(const char* operation, std::initializer_list<Device> devices);

/// A contiguous copy of `a` in scratch memory.
Storage scratch_copy(const Operand& a, Layout layout = Layout::row_major);

/// `input` as it is or, if writing `output` could change it, a copy.
Storage apart_from(const Operand& input, const Operand& output);

/// A factor that a back end can take, and the memory under it.
struct ReadyMultiplier : Coefficient {
  Term storage;
};

/// Computes a lazy factor, with no wait. Throws DeviceError if it lies on another device.
ReadyMultiplier ready(const char* operation, const Multiplier& factor, Device device);

/// The factor as an operand of expressions of `type`.
Term term_of(const Multiplier& factor, DType type);

/// c = beta c, for a product with no terms. A beta of 0 gives zeros whatever c held.
void scale_output(const Multiplier& beta, const Operand& c);

/// c = alpha product + beta c, in c's type. A beta of 0 never reads c.
void combine(const Multiplier& alpha, const Operand& product, const Multiplier& beta, const Operand& c);

}  // namespace gable::detail
