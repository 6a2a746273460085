#pragma once

#include <gable/detail/element.hpp>
#include <gable/detail/traits.hpp>

// NOLINTBEGIN(bugprone-macro-parentheses)
#define GABLE_COMPOUND_ASSIGNMENT(op)                                                                        \
  template <class X>                                                                                         \
    requires(writable && (requires(value_type value, X&& x) { value op std::forward<X>(x); } ||              \
                          (computes_with<X> && requires(detail::RealOf<value_type> value) { value op 1; }))) \
  Element operator op(X&& x)&& {                                                                             \
    if constexpr (detail::Number<T> || computes_with<X>) {                                                   \
      return update(#op[0], std::forward<X>(x));                                                             \
    } else {                                                                                                 \
      value_type value = again().value();                                                                    \
      value op std::forward<X>(x);                                                                           \
      return again() = value;                                                                                \
    }                                                                                                        \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace gable {

/// One element of an array on any device, as `a(i, j)` gives it. A read waits for the device; a write does not.
/// It works only as a temporary, so `auto t = a(0, 0)` cannot pass for a saved value: write `float t = a(0, 0)`.
template <class T>
class Element {
  static constexpr bool writable = !std::is_const_v<T>;
  static constexpr bool compares_itself = std::is_class_v<T> && !detail::Half<T>;
  template <class X>
  static constexpr bool computes_with = detail::ClassNumber<T> && (detail::HostScalar<X> || detail::DeviceScalar<X>);

 public:
  using value_type = std::remove_const_t<T>;

  /// The element at a pointer of the user's own.
  explicit Element(T* pointer) : Element(pointer, default_device()) {}
  Element(T* pointer, Device device, Memory memory = Memory::device)
      : cell_(detail::cell_at<value_type>(pointer, device, memory)) {}
  Element(const Element&) = delete;

  value_type value() && {
    detail::BytesOf<value_type> bytes;
    detail::read_cell(cell_, &bytes);
    return bytes.value();
  }
  operator value_type() && { return again().value(); }

  // clang-format off
  operator float() && requires detail::Half<T> { return again().value(); }

  /// Takes a value, another element or a Scalar. The result is this element again, so assignments chain.
  Element operator=(const value_type& x) && requires writable { return apply('=', detail::cell_at(&x)); }
  // NOLINTNEXTLINE(performance-noexcept-move-constructor)
  Element operator=(Element&& other) && requires writable { return apply('=', other.cell_); }
  template <class U>
    requires(writable && (std::is_same_v<U, const T> || (detail::Number<T> && detail::Number<U>)))
  Element operator=(Element<U>&& other) && { return apply('=', other.cell_); }
  template <detail::Computable U>
    requires(writable && !std::is_same_v<const U, const T> && (detail::ClassNumber<T> || (detail::Number<T> && detail::Half<U>)))
  Element operator=(Element<U>&& other) && { return update('=', other.again().value()); }
  template <detail::DeviceScalar X>
    requires(writable && (detail::Number<T> || detail::ClassNumber<T>))
  Element operator=(const X& x) && { return update('=', x); }

  /// Numbers are updated on the device, under C++'s conversions; integers wrap around, and dividing one by zero gives
  /// 0. A type with operators of its own is read, updated on the host and written back.
  GABLE_COMPOUND_ASSIGNMENT(+=)
  GABLE_COMPOUND_ASSIGNMENT(-=)
  GABLE_COMPOUND_ASSIGNMENT(*=)
  GABLE_COMPOUND_ASSIGNMENT(/=)
  GABLE_COMPOUND_ASSIGNMENT(%=)
  GABLE_COMPOUND_ASSIGNMENT(&=)
  GABLE_COMPOUND_ASSIGNMENT(|=)
  GABLE_COMPOUND_ASSIGNMENT(^=)
  GABLE_COMPOUND_ASSIGNMENT(<<=)
  GABLE_COMPOUND_ASSIGNMENT(>>=)

  /// The postfix forms give nothing, since the old value would cost a wait.
  Element operator++() && requires writable { return again() += 1; }
  Element operator--() && requires writable { return again() -= 1; }
  void operator++(int) && requires writable { again() += 1; }
  void operator--(int) && requires writable { again() -= 1; }

  /// Exchanges the two values.
  friend void swap(Element&& a, Element&& b) requires writable {  // NOLINT(performance-noexcept-swap)
    detail::swap_cells(a.cell_, b.cell_);
  }

  /// Numbers compare by converting. These serve types with comparisons of their own.
  friend bool operator==(Element&& a, const value_type& b) requires compares_itself { return a.again().value() == b; }
  friend auto operator<=>(Element&& a, const value_type& b) requires(compares_itself && requires { b <=> b; }) {
    return a.again().value() <=> b;
  }
  template <class U>
    requires compares_itself
  bool operator==(Element<U>&& b) && { return again().value() == b.again().value(); }
  template <class U>
    requires compares_itself
  auto operator<=>(Element<U>&& b) && { return again().value() <=> b.again().value(); }
  // clang-format on

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, Element&& element) {
    return out << element.again().value();
  }

 private:
  template <class>
  friend class Element;

  Element again() const { return {static_cast<T*>(cell_.data), cell_.device, cell_.memory}; }

  Element apply(char op, const auto& value) const {
    detail::update_cell(cell_, op, value);
    return again();
  }

  template <class X>
  Element update(char op, X&& x) const {
    if constexpr (detail::ClassNumber<T>) {
      detail::update_cell(cell_, detail::dtype_of<T>, op, detail::term_as<detail::Computing<T>>(std::forward<X>(x)));
      return again();
    } else if constexpr (detail::is_element<X>) {
      if constexpr (detail::Half<typename X::value_type>) return update(op, x.again().value());
      return apply(op, x.cell_);
    } else if constexpr (detail::DeviceScalar<X>) {
      static_assert(!detail::Complex<typename detail::Plain<X>::value_type>,
                    "a complex number does not fit a real type");
      return apply(op, held_term(x));
    } else {
      using Given = detail::Computing<detail::Plain<X>>;
      const std::conditional_t<detail::Number<Given>, Given, value_type> number = x;
      return apply(op, detail::cell_at(&number));
    }
  }

  detail::Cell cell_;
};

}  // namespace gable

#undef GABLE_COMPOUND_ASSIGNMENT
