#pragma once

#include <gable/error.hpp>
#include <gable/factor.hpp>
#include <gable/packed/matrix.hpp>

namespace gable {

/// S = L Lᵀ for a packed S. The factor is held unpacked, where blocked routines can work on it.
template <class T>
class PackedCholesky : public detail::Factorization<T, 2> {
  using Base = detail::Factorization<T, 2>;

 public:
  using Base::Base;

  /// A new packed matrix.
  TriangularPacked<T> l() const {
    return TriangularPacked<T>::from_dense(MatrixView<const T>(this->factored_.get("l").matrix.operand));
  }
  SymmetricPacked<T> inverse() const { return SymmetricPacked<T>::from_dense(Base::inverse()); }
};

/// As for a dense matrix.
template <detail::SymmetricPackedLike S>
PackedCholesky<detail::value_t<S>> try_cholesky(const S& s) {
  const auto dense = s.to_dense();
  return PackedCholesky<detail::value_t<S>>(detail::factor(detail::FactorKind::cholesky, operand_of(dense)));
}
template <detail::SymmetricPackedLike S>
PackedCholesky<detail::value_t<S>> cholesky(const S& s) {
  return detail::checked(try_cholesky(s));
}

/// L⁻¹. Throws NumericalError for a bad pivot, and ArgumentError for `l.t()`, whose inverse no owner could hold.
template <detail::TriangularPackedLike L>
TriangularPacked<detail::value_t<L>> inverse(const L& l) {
  if (operand_of(l).transposed)
    throw ArgumentError("inverse: a packed matrix owns a lower triangle; invert l, not l.t()");
  const auto dense = l.to_dense();
  return TriangularPacked<detail::value_t<L>>::from_dense(inverse(lower(dense)));
}

}  // namespace gable
