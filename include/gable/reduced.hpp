#pragma once

#include <gable/matrix.hpp>
#include <gable/scalar.hpp>

namespace gable {

/// The values of a reduction `Per` row, column or item. In an expression they broadcast the way that they came;
/// elsewhere they are a read-only vector (for the rows or columns of a batch, item by item). Later writes to the
/// operand do not change them.
template <class T>
class Reduced : public detail::Elements<const T, 1>, public detail::Result {
 public:
  explicit Reduced(const detail::Term& leaf) : detail::Elements<const T, 1>(flattened(leaf)), Result(leaf) {}
  Reduced(const Reduced& other) : Reduced(detail::as_value(held_term(other))) {}
  Reduced& operator=(const Reduced& other) {
    if (detail::is_recording()) {
      detail::note_recorded_update(static_cast<Result*>(this), [this, old = *this] { *this = old; });
    }
    Result::operator=(other);
    this->operand_ = flattened(term_);
    return *this;
  }

  Element<const T> operator()(std::int64_t i) const { return this->template element<const T>(0, 0, i); }
  Element<const T> operator[](std::int64_t i) const { return (*this)(i); }

  /// As a plain vector, which broadcasts as a row.
  VectorView<const T> view() const& { return VectorView<const T>(this->operand_); }
  void view() const&& = delete;

 private:
  static detail::Operand flattened(const detail::Term& leaf) {
    const detail::Operand values = detail::stored(leaf);
    return detail::reshaped(values, 1, 1, 1, values.size());
  }
};

/// Where an element is. As a Scalar it counts row by row; `auto [i, j] = argmax(a)` gives its row and column, with
/// the items of a batch stacked.
class Position : public Scalar<std::int64_t> {
 public:
  Position(detail::Term index, std::int64_t cols) : Scalar(std::move(index)), cols_(cols) {}

  std::int64_t row() const { return value() / cols_; }
  std::int64_t col() const { return value() % cols_; }

  template <std::size_t I>
  std::int64_t get() const {
    return I == 0 ? row() : col();
  }

 private:
  std::int64_t cols_;
};

}  // namespace gable

template <>
struct std::tuple_size<gable::Position> : std::integral_constant<std::size_t, 2> {};
template <std::size_t I>
struct std::tuple_element<I, gable::Position> {
  using type = std::int64_t;
};
