#pragma once

#include <gable/detail/blas.hpp>

// The fronts of the packed routines.
namespace gable::detail {

enum class Packing : std::uint8_t { symmetric, triangular };

/// Element (i, j) of the lower triangle is element i (i + 1) / 2 + j of the vector `elements`.
struct PackedOperand {
  Operand elements;
  std::int64_t n = 0;
  Packing packing = Packing::symmetric;
  bool transposed = false;  ///< triangular only, as is `unit`
  bool unit = false;
};

/// n (n + 1) / 2. Throws ArgumentError if n is negative or too large.
GABLE_API std::int64_t packed_size(std::int64_t n);
/// The n of `size` elements. Throws ShapeError if there is none.
GABLE_API std::int64_t packed_order(std::int64_t size);
/// Where element (i, j) is stored. Throws IndexError if it is not.
GABLE_API std::int64_t packed_index(const PackedOperand& p, std::int64_t i, std::int64_t j);

/// Copies the triangle of `a` that `p` stores.
GABLE_API void pack(const Operand& a, const PackedOperand& p);
GABLE_API Storage pack(const Operand& a);
GABLE_API void unpack(const PackedOperand& p, const Operand& a);
GABLE_API Storage unpack(const PackedOperand& p);
GABLE_API Storage diagonal_of(const PackedOperand& p);
/// `values` is one value or a vector.
GABLE_API void add_to_diagonal(const Term& values, const PackedOperand& p);
GABLE_API void axpy(const Multiplier& alpha, const PackedOperand& p, const PackedOperand& q);

GABLE_API void gemv(const char* operation, const Multiplier& alpha, const PackedOperand& p, const Operand& x,
                    const Multiplier& beta, const Operand& y);
GABLE_API void tpsv(const PackedOperand& p, const Operand& x);
GABLE_API void spr(const Multiplier& alpha, const Operand& x, const PackedOperand& p);
GABLE_API void spr2(const Multiplier& alpha, const Operand& x, const Operand& y, const PackedOperand& p);

GABLE_API void gemm(const Multiplier& alpha, const PackedOperand& p, const Operand& b, const Multiplier& beta,
                    const Operand& c);
GABLE_API void gemm(const Multiplier& alpha, const Operand& a, const PackedOperand& p, const Multiplier& beta,
                    const Operand& c);
GABLE_API Storage matmul(const PackedOperand& p, const Operand& b);
GABLE_API Storage matmul(const Operand& a, const PackedOperand& p);
GABLE_API void syrk(const Multiplier& alpha, const Operand& a, const Multiplier& beta, const PackedOperand& p);
GABLE_API void trsm(const Multiplier& alpha, const PackedOperand& p, const Operand& b);
GABLE_API void trsm(const Multiplier& alpha, const Operand& b, const PackedOperand& p);

}  // namespace gable::detail
