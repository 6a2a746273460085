#pragma once

#include <gable/detail/operator.hpp>
#include <gable/view.hpp>

namespace gable {

namespace detail {

template <class F, class T>
concept MapsVectors = std::is_invocable_v<F&, VectorView<const T>, VectorView<T>>;

template <class T, class F>
LinearMap linear_map(F f) {
  return
      [f = std::move(f)](const Operand& x, const Operand& y) mutable { f(VectorView<const T>(x), VectorView<T>(y)); };
}

/// A vector, or a matrix with one in each column; and one of the same rank to write.
template <class In, class Out>
concept VectorsAlike = (VectorLike<In> && WritableVector<Out>) || (MatrixLike<In> && WritableMatrix<Out>);

/// A matrix or a LinearOperator.
template <class A>
concept OperatorLike = requires(const A& a) { operator_of(operand_of(a)); } || requires(const A& a) { state_of(a); };

template <OperatorLike A>
SharedOperator any_operator(const A& a) {
  require_field<A>();
  if constexpr (requires { operand_of(a); }) {
    return operator_of(operand_of(a));
  } else {
    return state_of(a);
  }
}

}  // namespace detail

/// A linear function of vectors that is ready to apply: a matrix, a callable or a preconditioner. The iterative solvers
/// take one as A, and as their preconditioner. Copies name the same operator, which threads may apply at once.
template <class T>
class LinearOperator {
 public:
  using value_type = T;

  LinearOperator() = default;
  explicit LinearOperator(detail::SharedOperator state) : state_(std::move(state)) {}

  std::int64_t rows() const { return shape_of(held("rows", state_)).rows(); }
  std::int64_t cols() const { return shape_of(held("cols", state_)).cols(); }
  Device device() const { return shape_of(held("device", state_)).device; }

  /// Writes the function of the vector x, or of each column of the matrix x, into y. They may overlap.
  template <class X, class Y>
    requires detail::VectorsAlike<X, Y>
  void apply(const X& x, Y&& y) const {
    detail::require_field<T, X, Y>();
    apply_operator(held("apply", state_), operand_of(x), operand_of(y));
  }

  friend const detail::SharedOperator& state_of(const LinearOperator& a) { return a.state_; }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const LinearOperator& a) {
    return out << to_text(held("print", a.state_));
  }

 protected:
  detail::SharedOperator state_;
};

/// The product with a sparse, dense or packed matrix, which must outlive the operator.
template <class A>
  requires requires(A&& a) { detail::operator_of(operand_of(a)); } &&
           (std::is_lvalue_reference_v<A> || !detail::Owning<A>)
LinearOperator<detail::value_t<A>> linear_operator(A&& a) {
  detail::require_field<A>();
  return LinearOperator<detail::value_t<A>>(detail::operator_of(operand_of(a)));
}

/// A copy of `apply(VectorView<const T> x, VectorView<T> y)`, for vectors of `n` elements on `device`.
template <detail::Inexact T, detail::MapsVectors<T> F>
LinearOperator<T> linear_operator(std::int64_t n, F apply, Device device = default_device()) {
  detail::Operand shape = detail::describe<T>(2, 1, n, n);
  shape.device = device;
  return LinearOperator<T>(detail::operator_of(detail::linear_map<T>(std::move(apply)), shape));
}

/// The same for any shape, with the function of the conjugate transpose, which `svds` needs.
template <detail::Inexact T, detail::MapsVectors<T> F, detail::MapsVectors<T> G>
LinearOperator<T> linear_operator(std::int64_t rows, std::int64_t cols, F apply, G apply_adjoint,
                                  Device device = default_device()) {
  detail::Operand shape = detail::describe<T>(2, 1, rows, cols);
  shape.device = device;
  return LinearOperator<T>(detail::operator_of(detail::linear_map<T>(std::move(apply)), shape,
                                               detail::linear_map<T>(std::move(apply_adjoint))));
}

}  // namespace gable
