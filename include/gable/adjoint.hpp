#pragma once

#include <gable/detail/traits.hpp>

namespace gable {

/// A complex matrix or batch whose elements read as their conjugates, as `adjoint()` gives it. It owns nothing, cannot
/// be written, and stands in expressions and products.
template <class T, int Rank>
class ConjugatedView : public detail::ConjugatedTag {
 public:
  using element_type = const T;
  using value_type = T;
  static constexpr int rank = Rank;

  explicit ConjugatedView(const detail::Operand& operand) : operand_(operand) {}

  std::int64_t count() const { return operand_.count(); }
  std::int64_t rows() const { return operand_.rows(); }
  std::int64_t cols() const { return operand_.cols(); }
  std::int64_t size() const { return operand_.size(); }
  Device device() const { return operand_.device; }

  ConjugatedView t() const { return ConjugatedView(detail::transposed(operand_)); }
  /// A plain read-only view again.
  auto adjoint() const { return detail::ViewOf<const T, Rank>(detail::adjoint(operand_)); }

  /// The elements, row by row.
  std::vector<T> to_vector() const { return detail::to_std_vector<T>(operand_); }

  friend const detail::Operand& operand_of(const ConjugatedView& a) { return a.operand_; }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const ConjugatedView& a) {
    return out << detail::to_text(a.operand_, static_cast<int>(out.precision()));
  }

 private:
  detail::Operand operand_;
};

namespace detail {

/// What `adjoint()` gives for a view of T.
template <class T, int Rank>
using AdjointOf = std::conditional_t<Complex<T>, ConjugatedView<std::remove_const_t<T>, Rank>, ViewOf<T, Rank>>;

}  // namespace detail
}  // namespace gable
