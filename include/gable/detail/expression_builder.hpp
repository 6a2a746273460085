#pragma once

#include <gable/detail/traits.hpp>
#include <gable/scalar.hpp>

namespace gable {
template <class T>
class Expr;
}

namespace gable::detail {

/// Operands for Gable's operators: at least one is not a plain number.
template <class... X>
concept Operands = (Value<X> && ...) && !(HostScalar<X> && ...);
/// Operands of which at least one is an array. Scalars alone compare as numbers do.
template <class... X>
concept ArrayOperands = (Value<X> && ...) && (Shaped<X> || ...);

/// The type that a number of type T computes in.
template <class T>
using Widened = std::conditional_t<Computable<T>, Computing<T>,
                                   std::conditional_t<std::is_floating_point_v<T>, double,
                                                      std::conditional_t<(sizeof(T) < 4), std::int32_t, std::int64_t>>>;

/// How much say an operand has in the element type: arrays, then Scalars, then numbers, and masks none.
template <class X>
inline constexpr int say = std::is_same_v<value_t<X>, bool>         ? 0
                           : Shaped<X>                              ? 3
                           : DeviceScalar<X> && Inexact<value_t<X>> ? 2
                                                                    : 1;

template <class A, class B, class X = RealOf<value_t<A>>, class Y = RealOf<value_t<B>>>
using CommonReal = Widened<std::conditional_t<(say<A> > say<B> || say<A> == 3), X,
                                              std::conditional_t<(say<B> > say<A>), Y, std::common_type_t<X, Y>>>>;

/// `Part` or, if `Like` is complex, the complex type of such parts.
template <class Part, class Like>
struct ComplexLike {
  using type = std::conditional_t<Complex<Like>, Like, Part>;
};
template <Real Part, template <class> class Z, class Other>
  requires Complex<Z<Other>>
struct ComplexLike<Part, Z<Other>> {
  using type = Z<Part>;
};

/// The precision is that of the operand with most say, and the type is complex if either is.
template <class A, class B>
using Common =
    typename ComplexLike<CommonReal<A, B>, std::conditional_t<Complex<value_t<A>>, value_t<A>, value_t<B>>>::type;

template <class... X>
consteval void require_ordered() {
  static_assert(!(Complex<value_t<X>> || ...),
                "complex numbers have no order, which this operation needs: use gable::abs, real or imag");
}

/// Masks count as 0 and 1 in arithmetic.
template <class T>
using Numeric = std::conditional_t<std::is_same_v<T, bool>, std::int32_t, Computing<T>>;

/// Integers and masks sum as int64. The types of 16 bits give float.
template <class A>
using SumType = std::conditional_t<Inexact<value_t<A>>, Computing<value_t<A>>, std::int64_t>;

template <class T, class... X>
using ResultOf = std::conditional_t<(Shaped<X> || ...), Expr<T>, Scalar<T>>;

template <class T, class Out = T, class A>
ResultOf<Out, A> unary(Op op, A&& a) {
  return ResultOf<Out, A>(apply(op, term_as<T>(std::forward<A>(a))));
}

template <class Out = void, class A>
auto inexact_function(Op op, A&& a) {
  using T = Computing<value_t<A>>;
  static_assert(Inexact<T>, "this function takes floating-point numbers: use gable::cast<T>");
  return unary<T, std::conditional_t<std::is_void_v<Out>, T, Out>>(op, std::forward<A>(a));
}

template <class A>
auto real_function(Op op, A&& a) {
  static_assert(!Complex<value_t<A>>, "this function takes real numbers, not complex ones");
  return inexact_function(op, std::forward<A>(a));
}

/// A function that gives the real type of a complex operand.
template <class A>
auto part_function(Op op, A&& a) {
  using T = Numeric<value_t<A>>;
  return unary<T, RealOf<T>>(op, std::forward<A>(a));
}

template <class T, class Out = T, class A, class B>
ResultOf<Out, A, B> binary(Op op, A&& a, B&& b) {
  return ResultOf<Out, A, B>(apply(op, term_as<T>(std::forward<A>(a)), term_as<T>(std::forward<B>(b))));
}

template <class A, class B>
auto arithmetic(Op op, A&& a, B&& b) {
  return binary<Numeric<Common<A, B>>>(op, std::forward<A>(a), std::forward<B>(b));
}

/// An array as a term of type T, but a single real number in a type that holds it whatever its size.
template <class T, class X>
Term comparable(X&& x) {
  using From = value_t<X>;
  if constexpr (Shaped<X> || Complex<T> || std::is_same_v<From, T>) {
    return term_as<T>(std::forward<X>(x));
  } else {
    require_no_truncation<From, T>();
    if constexpr (DeviceScalar<X>) {
      return held_term(x);
    } else {
      const auto number = static_cast<Computing<From>>(static_cast<From>(std::forward<X>(x)));
      if constexpr (std::is_integral_v<From>) {
        const auto whole = static_cast<std::int64_t>(number);
        if (std::is_signed_v<From> || whole >= 0) return constant(whole);
      }
      return constant(static_cast<double>(number));
    }
  }
}

/// A comparison or, with `Out` as the operands' type, the smaller or larger of each pair.
template <class Out = bool, class A, class B>
auto comparison(Op op, A&& a, B&& b) {
  using T = Common<A, B>;
  return ResultOf<Out, A, B>(
      compare(op, dtype_of<T>, comparable<T>(std::forward<A>(a)), comparable<T>(std::forward<B>(b))));
}

template <class A, class B>
auto ordering(Op op, A&& a, B&& b) {
  require_ordered<A, B>();
  return comparison(op, std::forward<A>(a), std::forward<B>(b));
}

/// An unsigned number no wider than T, such as 0x80000000, is a pattern of T's bits. Any other operand stays as it is.
template <class T, class X>
decltype(auto) as_bits(X&& x) {
  if constexpr (std::is_unsigned_v<Plain<X>> && sizeof(X) <= sizeof(T)) {
    return static_cast<T>(x);
  } else {
    return std::forward<X>(x);
  }
}

template <class A, class B>
auto bitwise(Op op, A&& a, B&& b) {
  static_assert(!Inexact<Common<A, B>>, "bitwise operators take integers or bool");
  using T = Common<A, B>;
  return binary<T>(op, as_bits<T>(std::forward<A>(a)), as_bits<T>(std::forward<B>(b)));
}

/// Whether each element is other than zero.
template <class A>
Term truth_of(A&& a) {
  return cast(term_as<Widened<value_t<A>>>(std::forward<A>(a)), DType::boolean);
}

/// What a compound assignment can change. A temporary owner would take the result with it.
template <class A>
concept Updatable = (Writable<A> && Lendable<A>) || (DeviceScalar<A> && !std::is_const_v<std::remove_reference_t<A>>);

template <class A, class B>
A&& update(Op op, A&& a, B&& b) {
  using T = value_t<A>;
  Term value = apply(op, term_of(a), term_as<Computing<T>>(std::forward<B>(b)));
  if constexpr (DeviceScalar<A>) {
    a = Scalar<T>(cast(std::move(value), dtype_of<T>));
  } else {
    assign(operand_of(a), value);
  }
  return std::forward<A>(a);
}

template <class A, class B>
A&& update_bits(Op op, A&& a, B&& b) {
  static_assert(!Inexact<value_t<A>>, "bitwise operators take integers or bool");
  return update(op, std::forward<A>(a), as_bits<value_t<A>>(std::forward<B>(b)));
}

}  // namespace gable::detail
