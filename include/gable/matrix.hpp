#pragma once

#include <gable/detail/owner_base.hpp>

// Owners of any trivially copyable type. They move and do not copy: `clone` copies. Each factory takes a last,
// optional Device or Placement. The members that they lend are described at their views, in view.hpp. Move assignment
// and `resize` invalidate an owner's views and spans; `resize` keeps its device, memory and layout, and drops padding.
namespace gable {

/// `size` elements on one device. In an expression it broadcasts as a row.
template <class T>
class Vector : public detail::OwnerBase<T, 1> {
  using Base = detail::OwnerBase<T, 1>;

 public:
  using Base::Base;
  using Base::operator=;

  static Vector uninitialized(std::int64_t size, const Placement& where = {}) {
    return Vector(detail::allocate(Base::shape(1, 1, size), where));
  }
  /// Empty where `uninitialized` would throw MemoryError.
  static std::optional<Vector> try_uninitialized(std::int64_t size, const Placement& where = {}) {
    return Base::if_room(Base::shape(1, 1, size), where);
  }
  static Vector zeros(std::int64_t size, const Placement& where = {}) {
    return Vector(detail::allocate_zeros(Base::shape(1, 1, size), where));
  }
  static Vector full(std::int64_t size, const T& value, const Placement& where = {}) {
    return Base::filled(Base::shape(1, 1, size), value, where);
  }
  /// A copy of a list or of any contiguous range on the host.
  template <detail::HostRange<T> Range = std::initializer_list<T>>
  static Vector from(const Range& elements, const Placement& where = {}) {
    const std::size_t size = std::size(elements);
    return Vector(detail::allocate_from(Base::shape(1, 1, size), where, std::data(elements), size));
  }

  std::int64_t stride() const { return this->operand_.col_stride(); }

  Element<T> operator()(std::int64_t i) { return this->template element<T>(0, 0, i); }
  Element<const T> operator()(std::int64_t i) const { return this->template element<const T>(0, 0, i); }
  Element<T> operator[](std::int64_t i) { return (*this)(i); }
  Element<const T> operator[](std::int64_t i) const { return (*this)(i); }

  GABLE_LENDS(segment);
  GABLE_LENDS(reversed);
  GABLE_LENDS(as_row);
  GABLE_LENDS(as_column);
  GABLE_LENDS(span);

  void resize(std::int64_t size, Resize contents = Resize::keep) {
    this->reallocate(Base::shape(1, 1, size), contents);
  }
};

/// rows × cols elements on one device, row-major unless its Placement says otherwise.
template <class T>
class Matrix : public detail::OwnerBase<T, 2> {
  using Base = detail::OwnerBase<T, 2>;

 public:
  using Base::Base;
  using Base::operator=;

  static Matrix uninitialized(std::int64_t rows, std::int64_t cols, const Placement& where = {}) {
    return Matrix(detail::allocate(Base::shape(1, rows, cols), where));
  }
  /// Empty where `uninitialized` would throw MemoryError.
  static std::optional<Matrix> try_uninitialized(std::int64_t rows, std::int64_t cols, const Placement& where = {}) {
    return Base::if_room(Base::shape(1, rows, cols), where);
  }
  static Matrix zeros(std::int64_t rows, std::int64_t cols, const Placement& where = {}) {
    return Matrix(detail::allocate_zeros(Base::shape(1, rows, cols), where));
  }
  static Matrix full(std::int64_t rows, std::int64_t cols, const T& value, const Placement& where = {}) {
    return Base::filled(Base::shape(1, rows, cols), value, where);
  }
  static Matrix identity(std::int64_t n, const Placement& where = {}) {
    Matrix result = zeros(n, n, where);
    result.diagonal() = T(1);
    return result;
  }
  /// A copy of rows × cols elements on the host, given row by row.
  template <detail::HostRange<T> Range = std::initializer_list<T>>
  static Matrix from(std::int64_t rows, std::int64_t cols, const Range& elements, const Placement& where = {}) {
    return Matrix(detail::allocate_from(Base::shape(1, rows, cols), where, std::data(elements), std::size(elements)));
  }
  /// Throws ShapeError if the rows differ in length.
  static Matrix from_rows(std::initializer_list<std::initializer_list<T>> rows, const Placement& where = {}) {
    const std::size_t cols = std::empty(rows) ? 0 : rows.begin()->size();
    Matrix staged = uninitialized(rows.size(), cols, Device::cpu());
    T* next = staged.data();
    for (const auto& row : rows) {
      detail::require_equal_rows(cols, &row - rows.begin(), row.size());
      for (const T& x : row) *next++ = x;
    }
    return staged.to(where);
  }

  std::int64_t rows() const { return this->operand_.rows(); }
  std::int64_t cols() const { return this->operand_.cols(); }
  std::int64_t row_stride() const { return this->operand_.row_stride(); }
  std::int64_t col_stride() const { return this->operand_.col_stride(); }

  Element<T> operator()(std::int64_t i, std::int64_t j) { return this->template element<T>(0, i, j); }
  Element<const T> operator()(std::int64_t i, std::int64_t j) const { return this->template element<const T>(0, i, j); }

  GABLE_LENDS(row);
  GABLE_LENDS(col);
  GABLE_LENDS(diagonal);
  GABLE_LENDS(block);
  GABLE_LENDS(t);
  GABLE_LENDS(adjoint);
  GABLE_LENDS(span);

  void resize(std::int64_t rows, std::int64_t cols, Resize contents = Resize::keep) {
    this->reallocate(Base::shape(1, rows, cols), contents);
  }
};

/// `count` matrices of one shape, one after another.
template <class T>
class Batch : public detail::OwnerBase<T, 3> {
  using Base = detail::OwnerBase<T, 3>;

 public:
  using Base::Base;
  using Base::operator=;

  static Batch uninitialized(std::int64_t count, std::int64_t rows, std::int64_t cols, const Placement& where = {}) {
    return Batch(detail::allocate(Base::shape(count, rows, cols), where));
  }
  /// Empty where `uninitialized` would throw MemoryError.
  static std::optional<Batch> try_uninitialized(std::int64_t count, std::int64_t rows, std::int64_t cols,
                                                const Placement& where = {}) {
    return Base::if_room(Base::shape(count, rows, cols), where);
  }
  static Batch zeros(std::int64_t count, std::int64_t rows, std::int64_t cols, const Placement& where = {}) {
    return Batch(detail::allocate_zeros(Base::shape(count, rows, cols), where));
  }
  static Batch full(std::int64_t count, std::int64_t rows, std::int64_t cols, const T& value,
                    const Placement& where = {}) {
    return Base::filled(Base::shape(count, rows, cols), value, where);
  }
  static Batch identity(std::int64_t count, std::int64_t n, const Placement& where = {}) {
    Batch result = zeros(count, n, n, where);
    result.diagonal() = T(1);
    return result;
  }
  /// A copy of count × rows × cols elements on the host, given item by item and row by row.
  template <detail::HostRange<T> Range = std::initializer_list<T>>
  static Batch from(std::int64_t count, std::int64_t rows, std::int64_t cols, const Range& elements,
                    const Placement& where = {}) {
    return Batch(
        detail::allocate_from(Base::shape(count, rows, cols), where, std::data(elements), std::size(elements)));
  }

  std::int64_t count() const { return this->operand_.count(); }
  std::int64_t rows() const { return this->operand_.rows(); }
  std::int64_t cols() const { return this->operand_.cols(); }
  std::int64_t item_stride() const { return this->operand_.item_stride(); }
  std::int64_t row_stride() const { return this->operand_.row_stride(); }
  std::int64_t col_stride() const { return this->operand_.col_stride(); }

  Element<T> operator()(std::int64_t k, std::int64_t i, std::int64_t j) { return this->template element<T>(k, i, j); }
  Element<const T> operator()(std::int64_t k, std::int64_t i, std::int64_t j) const {
    return this->template element<const T>(k, i, j);
  }
  MatrixView<T> operator[](std::int64_t k) & { return this->view()[k]; }
  MatrixView<const T> operator[](std::int64_t k) const& { return this->view()[k]; }
  void operator[](std::int64_t) const&& = delete;

  GABLE_LENDS(row);
  GABLE_LENDS(col);
  GABLE_LENDS(diagonal);
  GABLE_LENDS(block);
  GABLE_LENDS(slice);
  GABLE_LENDS(t);
  GABLE_LENDS(adjoint);

  void resize(std::int64_t count, std::int64_t rows, std::int64_t cols, Resize contents = Resize::keep) {
    this->reallocate(Base::shape(count, rows, cols), contents);
  }
};

/// Zeros of the type and shape of `x`, placed as it is.
template <detail::Stored X>
auto zeros_like(const X& x) {
  return detail::OwnerOf<detail::value_t<X>, X::rank>::zeros_like(x);
}

/// Aᵀ as a new Matrix, or each item transposed as a new Batch. `a.t()` is the same with no copy.
template <detail::Stored A>
  requires(A::rank > 1)
auto transpose(const A& a) {
  return a.t().to(a.device());
}

}  // namespace gable

#undef GABLE_LENDS
