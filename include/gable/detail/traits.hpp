#pragma once

#include <gable/detail/term.hpp>

namespace gable {
template <class T>
class Element;
template <class T>
class VectorView;
template <class T>
class MatrixView;
template <class T>
class BatchView;
}  // namespace gable

// The bases that tell Gable's types apart, and how each becomes an untyped operand or term.
namespace gable::detail {

/// Anything with elements in memory.
class Array {
 public:
  /// The number of elements.
  std::int64_t size() const { return operand_.size(); }
  bool empty() const { return operand_.empty(); }
  Device device() const { return operand_.device; }
  Memory memory() const { return operand_.memory; }

  friend const Operand& operand_of(const Array& a) { return a.operand_; }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const Array& a) {
    return out << to_text(a.operand_, static_cast<int>(out.precision()));
  }

 protected:
  explicit Array(const Operand& operand) : operand_(operand) {}
  Operand operand_;
};

/// Anything that holds a term.
class Lazy {
 public:
  friend const Term& held_term(const Lazy& a) { return a.term_; }
  friend Term&& held_term(Lazy&& a) { return std::move(a.term_); }

 protected:
  explicit Lazy(Term term) : term_(std::move(term)) {}
  Term term_;
};

struct OwnerTag {};
struct ScalarTag {};
struct ConjugatedTag {};

template <class T, int Rank>
using ViewOf = std::conditional_t<Rank == 1, VectorView<T>, std::conditional_t<Rank == 2, MatrixView<T>, BatchView<T>>>;

template <class X>
using Plain = std::remove_cvref_t<X>;

template <class X>
inline constexpr bool is_element = false;
template <class T>
inline constexpr bool is_element<Element<T>> = true;

template <class X>
concept Stored = std::is_base_of_v<Array, Plain<X>>;
template <class X>
concept Owning = std::is_base_of_v<OwnerTag, Plain<X>>;
template <class X>
concept DeviceScalar = std::is_base_of_v<ScalarTag, Plain<X>>;
/// What `adjoint()` gives for complex elements. It has `operand_of`, but only routines that ask for it take it.
template <class X>
concept Conjugated = std::is_base_of_v<ConjugatedTag, Plain<X>>;
template <class X>
concept HostNumber = std::is_arithmetic_v<X> || Half<X> || Complex<X>;
/// A number on the host, or an element proxy as a temporary.
template <class X>
concept HostScalar = HostNumber<Plain<X>> || is_element<X>;
/// An array, or an expression of arrays.
template <class X>
concept Shaped = Stored<X> || Conjugated<X> || (std::is_base_of_v<Lazy, Plain<X>> && !DeviceScalar<X>);
/// Anything that can stand in an expression.
template <class X>
concept Value = Shaped<X> || DeviceScalar<X> || HostScalar<X>;

template <class X, int Rank>
concept OfRank = Stored<X> && Plain<X>::rank == Rank;
template <class X>
concept VectorLike = OfRank<X, 1>;
template <class X>
concept MatrixLike = OfRank<X, 2>;
template <class X>
concept BatchLike = OfRank<X, 3>;

/// A view of mutable elements, or an owner that is not const.
template <class X>
concept Writable = Stored<X> && !std::is_const_v<typename Plain<X>::element_type> &&
                   !(Owning<X> && std::is_const_v<std::remove_reference_t<X>>);

/// An array whose memory outlives the statement, and the type of the elements that it lends.
template <class X>
concept Lendable = Stored<X> && (std::is_lvalue_reference_v<X> || !Owning<X>);
template <class X>
using lent_t = std::conditional_t<Writable<X>, typename Plain<X>::value_type, const typename Plain<X>::value_type>;

template <class X>
struct ValueType {};
template <class X>
  requires(!HostNumber<X>) && requires { typename X::value_type; }
struct ValueType<X> {
  using type = typename X::value_type;
};
template <HostNumber X>
struct ValueType<X> {
  using type = X;
};
template <class X>
using value_t = typename ValueType<Plain<X>>::type;

template <class T>
concept Real = is_real(dtype_of<T>);
template <class T>
concept Integer = is_integer(dtype_of<T>);
template <class T>
concept Inexact = is_inexact(dtype_of<T>);
template <class T>
concept Computable = is_computable(dtype_of<T>);

/// Refuses a single number that a T could hold only in part.
template <class From, class T>
consteval void require_no_truncation() {
  static_assert(!(std::is_floating_point_v<From> || Inexact<From>) || Inexact<T>,
                "a floating-point number would be truncated: cast the array, or the number");
  static_assert(!Complex<From> || Complex<T>, "a complex number does not fit a real type: take its real part");
}

/// A real number as a T. Throws ArgumentError if it would wrap around, or become infinite.
template <class T, class From>
T fitted(From x) {
  if constexpr (!std::is_same_v<From, T>) require_fit(static_cast<Computing<From>>(x), dtype_of<T>);
  return static_cast<T>(x);
}

/// A number as a term of type T. A real one is still known as such, so that it multiplies each complex part exactly.
template <class T, class From>
Term constant_as(From x) {
  if constexpr (Complex<From> && Complex<T>) {
    return constant(T(fitted<RealOf<T>>(x.real()), fitted<RealOf<T>>(x.imag())));
  } else if constexpr (Complex<T>) {
    return cast(constant(fitted<RealOf<T>>(x)), dtype_of<T>);
  } else {
    return constant(fitted<T>(x));
  }
}

/// `x` as a term of type T, which keeps the storage under `x` alive. A temporary owner moves into the term.
template <class T, Value X>
Term term_as(X&& x) {
  using From = value_t<X>;
  static_assert(Computable<T>, "expressions take bool, int32_t, int64_t, and real and complex floating-point numbers");
  if constexpr (Shaped<X>) {
    static_assert(stands_for(dtype_of<From>, dtype_of<T>) || std::is_same_v<From, bool>,
                  "arrays of different element types do not mix: use gable::cast<T>");
  } else {
    require_no_truncation<From, T>();
  }
  if constexpr (HostScalar<X>) {
    return constant_as<T>(static_cast<From>(std::forward<X>(x)));
  } else if constexpr (DeviceScalar<X>) {
    return narrowed(held_term(x), dtype_of<T>);
  } else if constexpr (std::is_base_of_v<Lazy, Plain<X>>) {
    return cast(held_term(std::forward<X>(x)), dtype_of<T>);
  } else if constexpr (Owning<X> && !std::is_lvalue_reference_v<X>) {
    return cast(leaf(storage_of(std::forward<X>(x))), dtype_of<T>);
  } else {
    return cast(leaf(Storage{operand_of(x), Buffer::under(operand_of(x))}), dtype_of<T>);
  }
}

template <Value X>
Term term_of(X&& x) {
  return term_as<value_t<X>>(std::forward<X>(x));
}

/// Room for a T, which need not have a default constructor.
template <class T>
struct BytesOf {
  unsigned char bytes[sizeof(T)] = {};
  T value() const { return __builtin_bit_cast(T, *this); }
};

/// The elements of `a`, row by row.
template <class T>
std::vector<T> to_std_vector(const Operand& a) {
  if constexpr (std::is_same_v<T, bool>) {
    std::vector<char> bytes(static_cast<std::size_t>(a.size()));
    download(a, bytes.data());
    return {bytes.begin(), bytes.end()};
  } else {
    std::vector<T> elements(static_cast<std::size_t>(a.size()), BytesOf<T>().value());
    download(a, elements.data());
    return elements;
  }
}

}  // namespace gable::detail
