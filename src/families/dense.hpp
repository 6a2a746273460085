#pragma once

#include <gable/detail/blas.hpp>
#include <gable/precision.hpp>

#include <algorithm>
#include <span>

#include "portable/coefficient.hpp"
#include "portable/part.hpp"
#include "runtime/call.hpp"

namespace gable::detail {

constexpr Part part_of(Triangle triangle) { return triangle == Triangle::lower ? Part::lower : Part::upper; }

/// `part` of c = alpha a b + beta c, for each item. The three operands have one count, no dimension is 0, and `c`
/// overlaps no input. An input that all items share has an item stride of 0. The inputs may be conjugated. For inputs
/// of a 16-bit type, `c` is of that type or float, and a factor in device memory is a float. For one item in single
/// precision, `c` may be in double, and then the products are too.
struct Product {
  Coefficient alpha;
  Operand a, b;
  Coefficient beta;
  Operand c;
  /// One item, whose b is its a transposed, or its adjoint. Only then may `part` be a triangle.
  bool gram = false;
  Part part = Part::all;

  std::int64_t count() const { return c.count(); }
  std::int64_t m() const { return c.rows(); }
  std::int64_t n() const { return c.cols(); }
  std::int64_t k() const { return a.cols(); }
  bool hermitian() const { return gram && a.conjugated != b.conjugated; }
};

/// The same work, as cᵀ = alpha bᵀ aᵀ + beta cᵀ.
constexpr Product transposed(const Product& p) {
  const Part part = p.part == Part::all ? Part::all : p.part == Part::lower ? Part::upper : Part::lower;
  return {p.alpha, transposed(p.b), transposed(p.a), p.beta, transposed(p.c), p.gram, part};
}

/// The type in which long sums of `type` are added.
constexpr DType wide_type(DType type) { return is_complex(type) ? DType::complex128 : DType::float64; }

/// Whether neighbours in a column of `a` lie closer in memory than those in a row.
inline bool lies_by_columns(const Operand& a) {
  if (a.rows() == 1 || a.cols() == 1) return a.cols() == 1;
  return std::abs(a.row_stride()) < std::abs(a.col_stride());
}

/// The matrix and the right-hand sides of a system with a lower triangle. Read backwards, an upper triangle is one.
inline std::pair<Operand, Operand> as_lower(const TriangularOperand& a, const Operand& b) {
  if (a.triangle == Triangle::lower) return {a.matrix, b};
  return {reversed(reversed(a.matrix, row_axis), col_axis), reversed(b, row_axis)};
}

/// Gable's own dense kernels.
struct DenseKernels : Routines {
  static constexpr const char* name = "dense kernels";

  /// False, with nothing done, where the vendor's routine is the faster.
  virtual bool try_multiply(const Call& call, const Product& product) const = 0;

  /// Whether `multiply_each` is the way to do a product that is one of many.
  virtual bool suits_a_list(const Product& product) const = 0;
  /// Products of one item each, of one type and with the same factors.
  virtual void multiply_each(const Call& call, std::span<const Product> products) const = 0;

  /// b = alpha a⁻¹ b as `solve` takes it, but of any order. False, with nothing done, where another way is as good.
  virtual bool try_solve(const Call& call, Coefficient alpha, const TriangularOperand& a, const Operand& b) const = 0;
  /// The most rows that `solve` takes; 0 if the vendor's trsm is as good.
  virtual std::int64_t largest_solve(const Call& /*call*/, DType /*type*/) const { return 0; }
  /// b = alpha a⁻¹ b, for views with any strides and an alpha on the host. `a` may be conjugated.
  virtual void solve(const Call& /*call*/, Coefficient /*alpha*/, const TriangularOperand& /*a*/,
                     const Operand& /*b*/) const {}

  /// `part` of c = alpha x + beta c, for square matrices of one type, or of the two precisions of real or of complex
  /// numbers. `x` may be conjugated. An element that is written is read as x only for itself.
  virtual void update_part(const Call& call, Coefficient alpha, const Operand& x, Coefficient beta, const Operand& c,
                           Part part) const = 0;
};

/// Float32 products on half-precision tensor cores.
struct SplitPrecision : Routines {
  static constexpr const char* name = "split precision";

  /// False, with nothing done, where it would not be faster. Here any product may have a `part`.
  virtual bool try_multiply(const Call& call, const Product& product) const = 0;
};

/// Does the product by `Precision::split`, if that is asked for and pays.
inline bool try_split_precision(const Call& call, const Product& p) {
  if (p.a.type != DType::float32 || p.c.type != DType::float32 || p.count() != 1) return false;
  if (current_precision() != Precision::split) return false;
  const auto* products = call.find_routines<SplitPrecision>();
  return products != nullptr && products->try_multiply(call, p);
}

}  // namespace gable::detail
