#pragma once

#include "ops/dense/blas_adapter.hpp"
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
  Checked(const char* operation, const Multiplier& alpha, const Operand& a, const Operand& b, const Multiplier& beta,
          const Operand& c);

  Device device;
  ReadyMultiplier alpha, beta;
};

/// Whether the vendor can take both.
inline bool on_host(Coefficient alpha, Coefficient beta) { return alpha.pointer == nullptr && beta.pointer == nullptr; }

inline Operand mirrored(const Operand& a, bool hermitian) { return hermitian ? adjoint(a) : transposed(a); }

/// Of a factor on the host.
inline Coefficient conjugated(Coefficient factor) {
  factor.imag = -factor.imag;
  return factor;
}

/// The same work, as conj(c) = conj(alpha) conj(a) conj(b) + conj(beta) conj(c).
inline Product conjugated(const Product& p) {
  return {conjugated(p.alpha), conjugated(p.a), conjugated(p.b), conjugated(p.beta), p.c, p.gram, p.part};
}

/// `a` as it is or, if it is conjugated, a copy that is not.
inline Storage unconjugated(const Operand& a) { return a.conjugated ? scratch_copy(a) : Storage{a}; }

/// Uninitialized scratch of the shape of `like`, lying as it does.
Storage scratch_like(const Operand& like, DType type);

/// `part` of c = alpha x + beta c. The two do not overlap, and may differ in precision.
void update(const Call& call, Coefficient alpha, const Operand& x, Coefficient beta, const Operand& c,
            Part part = Part::all);
/// `part` of c = beta c, where a beta of 0 gives zeros.
void scale_part(const Call& call, Coefficient beta, const Operand& c, Part part = Part::all);

/// Replaces `part` of `c` by its conjugate.
void conjugate(const Call& call, const Operand& c, Part part = Part::all);
/// Clears the imaginary parts of the diagonal, if the type has any.
void make_diagonal_real(const Operand& c);
/// Sets what lies above the diagonal of `c` from what lies below it.
void mirror_lower(const Call& call, const Operand& c, bool hermitian = false);

/// Tensor cores move 16 bytes at a time.
inline bool suits_tensor_cores(const void* address) { return reinterpret_cast<std::uintptr_t>(address) % 16 == 0; }

/// For inputs of a 16-bit type, where Gable has no kernel for the shape.
void multiply_halves(const BlasAdapter& adapter, const Product& product);

/// By Gable's kernel or the vendor's, whichever is faster.
void multiply(const Call& call, const Product& product);

/// All that follows the check of shapes. `a`, `b` and `c` are matrices or batches that conform.
void multiply_operands(const char* operation, const Multiplier& alpha, const Operand& a, const Operand& b,
                       const Multiplier& beta, const Operand& c, Part part = Part::all);

}  // namespace gable::detail
