#pragma once

// Gable's arrays as Eigen's maps and back, with no copy.

#include <gable/matrix.hpp>

#include <Eigen/Core>

namespace gable {

namespace detail {

template <class T, int Cols, int Order>
using EigenPlain =
    std::conditional_t<std::is_const_v<T>, const Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, Cols, Order>,
                       Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, Cols, Order>>;

/// An Eigen object with elements in memory that outlive the statement: not a temporary Matrix or Array.
template <class X>
concept EigenStorage =
    (Plain<X>::Flags & Eigen::DirectAccessBit) != 0 &&
    (std::is_lvalue_reference_v<X> || !std::is_base_of_v<Eigen::PlainObjectBase<Plain<X>>, Plain<X>>);

}  // namespace detail

/// What `to_eigen` gives.
template <class T>
using EigenMatrixMap = Eigen::Map<detail::EigenPlain<T, Eigen::Dynamic, Eigen::RowMajor>, Eigen::Unaligned,
                                  Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>;
template <class T>
using EigenVectorMap = Eigen::Map<detail::EigenPlain<T, 1, Eigen::ColMajor>, Eigen::Unaligned, Eigen::InnerStride<>>;

/// A matrix, or a vector as a column. Throws DeviceError if the host cannot reach its memory.
template <detail::Lendable X>
  requires(!detail::BatchLike<X>)
auto to_eigen(X&& x) {
  const auto span = x.span(host);
  if constexpr (detail::VectorLike<X>) {
    return EigenVectorMap<detail::lent_t<X>>(span.data(), span.size(), Eigen::InnerStride<>(span.stride()));
  } else {
    return EigenMatrixMap<detail::lent_t<X>>(span.data(), span.rows(), span.cols(),
                                             {span.row_stride(), span.col_stride()});
  }
}

/// A view on the CPU of an Eigen matrix, array, map or block: a VectorView if its type says that it is a vector.
template <detail::EigenStorage X>
auto from_eigen(X&& x) {
  using T = std::remove_pointer_t<decltype(x.data())>;
  if constexpr (detail::Plain<X>::IsVectorAtCompileTime) {
    return VectorView<T>::wrap(x.data(), x.size(), x.innerStride(), Device::cpu());
  } else {
    return MatrixView<T>::wrap(x.data(), x.rows(), x.cols(), x.rowStride(), x.colStride(), Device::cpu());
  }
}

}  // namespace gable
