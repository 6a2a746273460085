#pragma once

#include <gable/detail/expression_builder.hpp>
#include <gable/matrix.hpp>

// Operators and functions work element by element, and are lazy: an assignment computes its whole expression in one
// pass. Operands broadcast as in NumPy, and throw ShapeError, naming both shapes, where they cannot.
namespace gable {

/// A lazy element-wise expression, of any rank. It reads its arrays each time that it is used, and keeps their
/// storage alive. Assigning to an Expr replaces the expression, so one can be built in a loop.
template <class T>
class Expr : public detail::Lazy {
 public:
  using value_type = T;

  explicit Expr(detail::Term term) : Lazy(std::move(term)) {}
  template <detail::Shaped X>
    requires(!std::is_same_v<detail::Plain<X>, Expr>)
  Expr(X&& x) : Lazy(detail::term_as<T>(std::forward<X>(x))) {}  // NOLINT(bugprone-forwarding-reference-overload)

  std::int64_t count() const { return term_.shape().count(); }
  std::int64_t rows() const { return term_.shape().rows(); }
  std::int64_t cols() const { return term_.shape().cols(); }
  std::int64_t size() const { return term_.shape().size(); }
  Device device() const { return term_.shape().device; }

  /// Rows and columns exchanged. A vector becomes a column.
  Expr t() const { return Expr(detail::transposed(term_)); }
  /// The conjugate transpose.
  Expr adjoint() const { return detail::Complex<T> ? Expr(detail::apply(detail::Op::conj, term_)).t() : t(); }

  /// Computes the elements, row by row.
  std::vector<T> to_vector() const { return detail::to_std_vector<T>(computed().operand); }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const Expr& e) {
    return out << detail::to_text(e.computed().operand, static_cast<int>(out.precision()));
  }

 private:
  detail::Storage computed() const { return detail::evaluate(term_, term_.shape().rank); }
};

/// Converts as static_cast does, except that a real number saturates at an integer type's limits, and NaN gives 0.
template <class T, detail::Operands A>
auto cast(A&& a) {
  static_assert(detail::Computable<T>,
                "expressions take bool, int32_t, int64_t, and real and complex floating-point numbers");
  static_assert(!detail::Complex<detail::value_t<A>> || detail::Complex<T> || std::is_same_v<T, bool>,
                "a complex number does not fit a real type: use gable::real, imag or abs");
  return detail::ResultOf<T, A>(detail::cast(detail::term_of(std::forward<A>(a)), detail::dtype_of<T>));
}

// Arithmetic. Integers wrap around and divide as in C++; a division by zero gives 0. A number or a Scalar outside the
// range of the arrays' type throws ArgumentError; a Scalar on a GPU does so at the next wait.

template <class A, class B>
  requires detail::Operands<A, B>
auto operator+(A&& a, B&& b) {
  return detail::arithmetic(detail::Op::add, std::forward<A>(a), std::forward<B>(b));
}
template <class A, class B>
  requires detail::Operands<A, B>
auto operator-(A&& a, B&& b) {
  return detail::arithmetic(detail::Op::subtract, std::forward<A>(a), std::forward<B>(b));
}
template <class A, class B>
  requires detail::Operands<A, B>
auto operator*(A&& a, B&& b) {
  return detail::arithmetic(detail::Op::multiply, std::forward<A>(a), std::forward<B>(b));
}
template <class A, class B>
  requires detail::Operands<A, B>
auto operator/(A&& a, B&& b) {
  return detail::arithmetic(detail::Op::divide, std::forward<A>(a), std::forward<B>(b));
}
template <class A, class B>
  requires detail::Operands<A, B>
auto operator%(A&& a, B&& b) {
  detail::require_ordered<A, B>();
  return detail::arithmetic(detail::Op::modulo, std::forward<A>(a), std::forward<B>(b));
}
template <detail::Operands A>
auto operator-(A&& a) {
  return detail::unary<detail::Numeric<detail::value_t<A>>>(detail::Op::negate, std::forward<A>(a));
}

template <detail::Updatable A, detail::Value B>
A&& operator+=(A&& a, B&& b) {
  return detail::update(detail::Op::add, std::forward<A>(a), std::forward<B>(b));
}
template <detail::Updatable A, detail::Value B>
A&& operator-=(A&& a, B&& b) {
  return detail::update(detail::Op::subtract, std::forward<A>(a), std::forward<B>(b));
}
template <detail::Updatable A, detail::Value B>
A&& operator*=(A&& a, B&& b) {
  return detail::update(detail::Op::multiply, std::forward<A>(a), std::forward<B>(b));
}
template <detail::Updatable A, detail::Value B>
A&& operator/=(A&& a, B&& b) {
  return detail::update(detail::Op::divide, std::forward<A>(a), std::forward<B>(b));
}
template <detail::Updatable A, detail::Value B>
A&& operator%=(A&& a, B&& b) {
  detail::require_ordered<A, B>();
  return detail::update(detail::Op::modulo, std::forward<A>(a), std::forward<B>(b));
}
template <detail::Updatable A, detail::Value B>
A&& operator&=(A&& a, B&& b) {
  return detail::update_bits(detail::Op::bit_and, std::forward<A>(a), std::forward<B>(b));
}
template <detail::Updatable A, detail::Value B>
A&& operator|=(A&& a, B&& b) {
  return detail::update_bits(detail::Op::bit_or, std::forward<A>(a), std::forward<B>(b));
}
template <detail::Updatable A, detail::Value B>
A&& operator^=(A&& a, B&& b) {
  return detail::update_bits(detail::Op::bit_xor, std::forward<A>(a), std::forward<B>(b));
}

// Comparisons and logic give masks: expressions of bool.

template <class A, class B>
  requires detail::ArrayOperands<A, B>
auto operator<(A&& a, B&& b) {
  return detail::ordering(detail::Op::less, std::forward<A>(a), std::forward<B>(b));
}
template <class A, class B>
  requires detail::ArrayOperands<A, B>
auto operator<=(A&& a, B&& b) {
  return detail::ordering(detail::Op::less_equal, std::forward<A>(a), std::forward<B>(b));
}
template <class A, class B>
  requires detail::ArrayOperands<A, B>
auto operator>(A&& a, B&& b) {
  return detail::ordering(detail::Op::less, std::forward<B>(b), std::forward<A>(a));
}
template <class A, class B>
  requires detail::ArrayOperands<A, B>
auto operator>=(A&& a, B&& b) {
  return detail::ordering(detail::Op::less_equal, std::forward<B>(b), std::forward<A>(a));
}
template <class A, class B>
  requires detail::ArrayOperands<A, B>
auto operator==(A&& a, B&& b) {
  return detail::comparison(detail::Op::equal, std::forward<A>(a), std::forward<B>(b));
}
template <class A, class B>
  requires detail::ArrayOperands<A, B>
auto operator!=(A&& a, B&& b) {
  return detail::comparison(detail::Op::not_equal, std::forward<A>(a), std::forward<B>(b));
}
template <class A, class B>
  requires detail::ArrayOperands<A, B>
Expr<bool> operator&&(A&& a, B&& b) {
  return Expr<bool>(detail::apply(detail::Op::logical_and, detail::truth_of(std::forward<A>(a)),
                                  detail::truth_of(std::forward<B>(b))));
}
template <class A, class B>
  requires detail::ArrayOperands<A, B>
Expr<bool> operator||(A&& a, B&& b) {
  return Expr<bool>(detail::apply(detail::Op::logical_or, detail::truth_of(std::forward<A>(a)),
                                  detail::truth_of(std::forward<B>(b))));
}
template <detail::Shaped A>
auto operator!(A&& a) {
  return Expr<bool>(detail::apply(detail::Op::logical_not, detail::truth_of(std::forward<A>(a))));
}

// Bit by bit, on integers and masks.

template <class A, class B>
  requires detail::Operands<A, B>
auto operator&(A&& a, B&& b) {
  return detail::bitwise(detail::Op::bit_and, std::forward<A>(a), std::forward<B>(b));
}
template <class A, class B>
  requires detail::Operands<A, B>
auto operator|(A&& a, B&& b) {
  return detail::bitwise(detail::Op::bit_or, std::forward<A>(a), std::forward<B>(b));
}
template <class A, class B>
  requires detail::Operands<A, B>
auto operator^(A&& a, B&& b) {
  return detail::bitwise(detail::Op::bit_xor, std::forward<A>(a), std::forward<B>(b));
}
template <detail::Operands A>
auto operator~(A&& a) {
  static_assert(!detail::Inexact<detail::value_t<A>>, "bitwise operators take integers or bool");
  return detail::unary<detail::value_t<A>>(detail::Op::bit_not, std::forward<A>(a));
}

}  // namespace gable
