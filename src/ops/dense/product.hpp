#pragma once

#include "ops/dense/door.hpp"
#include "ops/operands.hpp"

// What the fronts of the dense routines share.
namespace gable::detail {

/// A vector as a matrix of one column; anything else as it is.
inline Operand as_matrix(const Operand& a) { return a.rank == 1 ? transposed(a) : a; }

/// Whether `c` has the shape of `a` times `b`. A matrix serves any count of items.
bool conforms(const Operand& a, const Operand& b, const Operand& c);
/// Throws ShapeError with the shapes of a product that does not conform.
[[noreturn]] void fail_product(const char* operation, const Operand& a, const Operand& b, const Operand& c);
void require_square(const char* operation, const Operand& a);

/// An operation's device and factors, once its operands have passed every check but that of their shapes.
struct Checked {
  Checked(const char* operation, const Factor& alpha, const Operand& a, const Operand& b, const Factor& beta,
          const Operand& c);

  Device device;
  ReadyFactor alpha, beta;
};

/// Whether the vendor can take both.
inline bool on_host(Coefficient alpha, Coefficient beta) { return alpha.pointer == nullptr && beta.pointer == nullptr; }

/// Uninitialized scratch of the shape of `like`, lying as it does.
Storage scratch_like(const Operand& like, DType type);

/// `part` of c = alpha x + beta c. The two do not overlap, and may be of either real type.
void update(const Call& call, Coefficient alpha, const Operand& x, Coefficient beta, const Operand& c,
            Part part = Part::all);
/// `part` of c = beta c, where a beta of 0 gives zeros.
void scale_part(const Call& call, Coefficient beta, const Operand& c, Part part = Part::all);

/// By Gable's kernel or the vendor's, whichever is faster.
void multiply(const Call& call, const Product& product);

/// All that follows the check of shapes. `a`, `b` and `c` are matrices or batches that conform.
void multiply_operands(const char* operation, const Factor& alpha, const Operand& a, const Operand& b,
                       const Factor& beta, const Operand& c, Part part = Part::all);

}  // namespace gable::detail
