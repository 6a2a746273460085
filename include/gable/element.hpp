#pragma once

#include <gable/detail/traits.hpp>

namespace gable {

/// One element of an array on any device, as `a(i, j)` gives it. A read waits for the device; a write does not.
/// It works only as a temporary, so `auto t = a(0, 0)` cannot pass for a saved value: write `float t = a(0, 0)`.
template <class T>
class Element {
 public:
  using value_type = std::remove_const_t<T>;

  Element(T* pointer, Device device, Memory memory = Memory::device)
      : pointer_(pointer), device_(device), memory_(memory) {}
  Element(const Element&) = delete;

  value_type value() && {
    value_type result{};
    detail::download(operand(), &result);
    return result;
  }
  operator value_type() && { return std::move(*this).value(); }

  Element operator=(const value_type& x) && requires(!std::is_const_v<T>) {
    detail::fill(operand(), &x);
    return again();
  } Element operator=(Element&& other) && {
    return copy(other);
  }  // NOLINT(performance-noexcept-move-constructor)
  Element operator=(Element<const T>&& other) && requires(!std::is_const_v<T>) { return copy(other); }

      Element operator+=(const value_type& x) && {
    return update(detail::Op::add, x);
  }
  Element operator-=(const value_type& x) && { return update(detail::Op::subtract, x); }
  Element operator*=(const value_type& x) && { return update(detail::Op::multiply, x); }
  Element operator/=(const value_type& x) && { return update(detail::Op::divide, x); }

 private:
  template <class>
  friend class Element;

  detail::Operand operand() const {
    detail::Operand one = detail::describe<T>(1, 1, 1, 1);
    one.data = const_cast<value_type*>(pointer_);
    one.device = device_;
    one.memory = memory_;
    return one;
  }
  Element again() const { return {pointer_, device_, memory_}; }

  template <class U>
  Element copy(const Element<U>& other) const {
    static_assert(!std::is_const_v<T>, "this element is read-only");
    detail::transfer("element copy", operand(), other.operand());
    return again();
  }
  Element update(detail::Op op, const value_type& x) const {
    static_assert(!std::is_const_v<T>, "this element is read-only");
    detail::assign(operand(), detail::apply(op, detail::leaf(operand()), detail::term_of(x)));
    return again();
  }

  T* pointer_;
  Device device_;
  Memory memory_;
};

}  // namespace gable
