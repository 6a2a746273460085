#pragma once

#include <gable/detail/traits.hpp>
#include <gable/detail/variables.hpp>

namespace gable {

namespace detail {

/// A term that is a value. It has no move, since a copy costs no more.
class Result : public Lazy {
 public:
  Result(const Result& other) : Lazy(as_value(held_term(other))) {}
  Result& operator=(const Result& other) {
    Term value = as_value(held_term(other));
    if (is_recording()) note_recorded_write(this, Work::from([this, old = term_] { term_ = old; }));
    note_write(this);
    term_ = std::move(value);
    return *this;
  }
  ~Result() { note_end(this); }

  friend const Term& held_term(const Result& a) {
    note_read(&a);
    return a.term_;
  }
  friend const Term& held_term(Result&& a) { return held_term(a); }

 protected:
  explicit Result(Term term) : Lazy(std::move(term)) {}
};

}  // namespace detail

/// One number on a device, such as the result of `sum` or `dot`. It is a value: later writes to arrays do not change
/// it. Arithmetic on it stays on the device, and it can stand in expressions and as any alpha or beta with no wait.
/// Converting, comparing or printing it waits for it.
template <class T>
class Scalar : public detail::Result, public detail::ScalarTag {
  static_assert(detail::Computable<T>,
                "a Scalar holds bool, int32_t, int64_t, or a real or complex floating-point number");

 public:
  using value_type = T;

  /// A number that belongs to no device yet.
  Scalar() : Scalar(T()) {}
  explicit Scalar(T value) : Result(detail::constant(value)) {}
  explicit Scalar(detail::Term term) : Result(detail::as_value(std::move(term))) {}

  /// Waits for it.
  T value() const {
    T result{};
    detail::read_scalar(held_term(*this), &result);
    return result;
  }
  operator T() const { return value(); }

  // clang-format off
  operator float() const requires detail::Half<T> { return value(); }

  // Real numbers compare and print by converting, which std::complex's templates do not do.
  template <detail::HostNumber U>
    requires detail::Complex<T>
  friend bool operator==(const Scalar& a, const U& b) { return a.value() == T(b); }
  friend bool operator==(const Scalar& a, const Scalar& b) requires detail::Complex<T> { return a.value() == b.value(); }
  template <class Traits>
    requires detail::Complex<T>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const Scalar& a) {
    return out << a.value();
  }
  // clang-format on

  Device device() const { return term_.shape().device; }
};

namespace detail {

/// An alpha or a beta: the number `value` + i `imag` on the host, or else `term`.
struct Multiplier {
  double value = 0;
  Term term = {};
  double imag = 0;

  /// Whether the host knows it to be `number`.
  bool is(double number) const { return !term && value == number && imag == 0; }
};

/// Takes any number or Scalar as a factor for arrays of T, without a say in what T is. For the types of 16 bits
/// it is a float.
template <class T>
struct MultiplierOf : Multiplier {
  template <HostScalar X>
  MultiplierOf(X&& x) {  // NOLINT(bugprone-forwarding-reference-overload): only numbers
    require_complex_for<value_t<X>>();
    const auto number = static_cast<value_t<X>>(std::forward<X>(x));
    if constexpr (Complex<value_t<X>>) {
      value = fitted<RealOf<T>>(number.real());
      imag = fitted<RealOf<T>>(number.imag());
    } else {
      value = static_cast<double>(fitted<RealOf<T>>(number));
    }
  }
  template <class U>
  MultiplierOf(const Scalar<U>& x) : Multiplier{0, narrowed(held_term(x), computing_type(dtype_of<T>))} {
    require_complex_for<U>();
  }

 private:
  template <class U>
  static consteval void require_complex_for() {
    static_assert(!Complex<U> || Complex<T>, "this alpha or beta must be real");
  }
};

template <class X>
using MultiplierFor = MultiplierOf<value_t<X>>;

}  // namespace detail
}  // namespace gable
