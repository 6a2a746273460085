#pragma once

#include <gable/detail/term.hpp>

#include <array>
#include <tuple>

#include "expr/node.hpp"

namespace gable::detail::krylov {

/// A lazy vector or scalar of a type known at run time, so that a method reads as it does in a book.
class Formula {
 public:
  Formula() = default;
  Formula(Term term) : term_(std::move(term)) {}
  Formula(const Operand& array) : term_(leaf(array)) {}
  Formula(const Storage& array) : Formula(array.operand) {}
  Formula(DType type, double value) : term_(number(type, value)) {}

  operator const Term&() const { return term_; }
  /// A real constant of this precision.
  Formula like(double value) const { return {real_type(term_->type), value}; }

  /// Waits for a real scalar.
  double value() const {
    double result = 0;
    if (term_->type != DType::float32) {
      read_scalar(cast(term_, DType::float64), &result);
      return result;
    }
    float narrow = 0;
    read_scalar(term_, &narrow);
    return narrow;
  }
  /// The same scalar: on a GPU still lazy, and on the CPU, where there is nothing to wait for, worked out.
  Formula settled() const {
    if (term_->is_constant() || (term_->placed && term_->device.is_gpu())) return *this;
    if (!is_complex(term_->type)) return like(value());
    alignas(16) std::byte bytes[16] = {};
    read_scalar(term_, bytes);
    return constant(term_->type, bytes);
  }

  friend Formula operator+(const Formula& a, const Formula& b) { return apply(Op::add, a, b); }
  friend Formula operator-(const Formula& a, const Formula& b) { return apply(Op::subtract, a, b); }
  friend Formula operator*(const Formula& a, const Formula& b) { return apply(Op::multiply, a, b); }
  friend Formula operator/(const Formula& a, const Formula& b) { return apply(Op::divide, a, b); }
  friend Formula operator>(const Formula& a, double b) { return apply(Op::less, a.like(b), a); }
  friend Formula operator&(const Formula& a, const Formula& b) { return apply(Op::logical_and, a, b); }
  friend Formula abs(const Formula& a) { return apply(Op::abs, a); }
  friend Formula real(const Formula& a) { return apply(Op::real, a); }
  /// An element's share of aᴴb, and of its real part.
  friend Formula inner(const Formula& a, const Formula& b) { return Formula(apply(Op::conj, a)) * b; }
  friend Formula real_inner(const Formula& a, const Formula& b) {
    if (!is_complex(a.term_->type)) return a * b;
    return real(a) * real(b) + Formula(apply(Op::imag, a)) * apply(Op::imag, b);
  }
  friend Formula squared(const Formula& a) { return real_inner(a, a); }
  friend Formula sqrt(const Formula& a) { return apply(Op::sqrt, a); }
  friend Formula sign(const Formula& a) { return apply(Op::sign, a); }
  /// A condition that is `settled` and holds costs the CPU no pass over the elements.
  friend Formula either(const Formula& condition, const Formula& a, const Formula& b) {
    return condition.term_->is_constant() && condition.value() != 0 ? a : Formula(where(condition, a, b));
  }
  /// a / b, or 0 where b is 0.
  friend Formula ratio(const Formula& a, const Formula& b) { return either(abs(b) > 0, a / b, a.like(0)); }

 private:
  Term term_;
};

/// One that is yet to be written, through `stored`.
inline Formula allocated_scalar(DType type, Device device) {
  const Form form{.type = type};
  return Term(make_leaf(form, allocate(natural_shape(form), device)));
}

inline Formula reduced(Reducer reducer, const Formula& x) { return reduce(reducer, x, all_axes); }

/// The assignments and the sums in one pass, all from the values before it.
template <class... Summands>
auto fused(std::initializer_list<Assignment> assignments, const Summands&... summands) {
  std::array<Term, sizeof...(Summands)> sums;
  assign_and_sum(assignments, {static_cast<const Term&>(summands)...}, sums.data());
  return std::apply([](auto&... sum) { return std::array<Formula, sizeof...(Summands)>{Formula(sum)...}; }, sums);
}

}  // namespace gable::detail::krylov
