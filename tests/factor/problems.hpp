#pragma once

#include <gable/gable.hpp>

#include "support/support.hpp"

// Matrices with known properties, and LAPACK's measures of a factorization.
namespace gable::test {

template <class T>
constexpr detail::DType type_of = detail::dtype_of<T>;

/// Runs the body, a generic lambda, for float and for double.
template <class Body>
void for_each_real(const Body& body) {
  {
    SCOPED_TRACE("float");
    body(0.0F);
  }
  SCOPED_TRACE("double");
  body(0.0);
}

/// Singular value `i` of the matrices below, which fall evenly in the logarithm from 1 to 1 / `condition`.
Wide graded_value(int64_t i, int64_t rank, Wide condition);
/// `count` random matrices with those singular values.
Reference graded(int64_t count, int64_t rows, int64_t cols, Wide condition);
/// The same, symmetric and positive definite.
Reference positive_definite(int64_t count, int64_t n, Wide condition);

Reference identity(int64_t n);
Reference times(const Reference& a, const Reference& b);
/// Column j of `a` times `scales[j]`.
Reference scale_columns(Reference a, const Reference& scales);
/// The lower triangles, with `elsewhere` above them.
Reference lower_part(Reference a, Wide elsewhere = 0);
/// Row k of `vectors` as the one column of item k.
Reference as_columns(const Reference& vectors);
/// The largest 1-norm of an item.
Wide one_norm(const Reference& a);

/// For each item ‖actual - expected‖₁ / (n ε scale) is at most 30, where n is the larger dimension. The scale is
/// ‖expected‖₁ unless one is given.
testing::AssertionResult reproduces(detail::DType type, const Reference& actual, const Reference& expected,
                                    Wide scale = 0);
/// For each item ‖A X - B‖₁ / (n ε ‖A‖₁ ‖X‖₁) is at most 30. A single B serves every item.
testing::AssertionResult solves(detail::DType type, const Reference& a, const Reference& x, const Reference& b);
/// Qᵀ Q is the identity, by `reproduces`.
testing::AssertionResult is_orthonormal(detail::DType type, const Reference& q);

/// A condition number at which a careless algorithm loses everything and a stable one does not.
Wide ill_condition(detail::DType type);

}  // namespace gable::test
