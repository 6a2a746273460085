#pragma once

#include <gable/adjoint.hpp>
#include <gable/detail/view_base.hpp>

// Views own nothing. Strides count elements, and may be zero or negative. An index or range outside the view throws
// IndexError. `reshaped` and `flat` never copy: they throw ShapeError where no view has that shape.
namespace gable {

/// `size` elements, `stride` apart. T may be const.
template <class T>
class VectorView : public detail::ViewBase<T, 1> {
 public:
  GABLE_VIEW_MEMBERS(VectorView, 1)

  /// A view of the user's own memory on `device`.
  static VectorView wrap(T* data, std::int64_t size, std::int64_t stride, Device device = default_device()) {
    return VectorView(detail::wrap(detail::describe<T>(1, 1, 1, size), data, 0, 0, stride, device));
  }

  std::int64_t stride() const { return a().col_stride(); }

  Element<T> operator()(std::int64_t i) const { return this->template element<T>(0, 0, i); }
  Element<T> operator[](std::int64_t i) const { return (*this)(i); }

  /// `count` elements from `first` on.
  VectorView segment(std::int64_t first, std::int64_t count) const {
    return VectorView(detail::slice("segment", a(), detail::col_axis, first, count));
  }
  VectorView reversed() const { return VectorView(detail::reversed(a(), detail::col_axis)); }
  /// As a matrix of one row, or of one column.
  MatrixView<T> as_row() const { return MatrixView<T>(detail::with_rank(a(), 2)); }
  MatrixView<T> as_column() const { return MatrixView<T>(detail::transposed(a())); }
  MatrixView<T> reshaped(std::int64_t rows, std::int64_t cols) const {
    return MatrixView<T>(detail::reshaped(a(), 2, 1, rows, cols));
  }
  BatchView<T> reshaped(std::int64_t count, std::int64_t rows, std::int64_t cols) const {
    return BatchView<T>(detail::reshaped(a(), 3, count, rows, cols));
  }
  VectorView flat() const { return *this; }

  /// The elements for host code (`gable::host`) or a kernel (`gable::gpu`). Throws DeviceError for the wrong space.
  template <class Space>
  VectorSpan<T, Space> span(Space /*space*/) const {
    return {this->template data_in<Space>(), a().cols(), stride()};
  }

 private:
  const detail::Operand& a() const { return this->operand_; }
};

/// Element (i, j) is i `row_stride` + j `col_stride` elements from the first. T may be const.
template <class T>
class MatrixView : public detail::ViewBase<T, 2> {
 public:
  GABLE_VIEW_MEMBERS(MatrixView, 2)

  /// A view of the user's own memory on `device`.
  static MatrixView wrap(T* data, std::int64_t rows, std::int64_t cols, std::int64_t row_stride,
                         std::int64_t col_stride, Device device = default_device()) {
    return MatrixView(detail::wrap(detail::describe<T>(2, 1, rows, cols), data, 0, row_stride, col_stride, device));
  }

  std::int64_t rows() const { return a().rows(); }
  std::int64_t cols() const { return a().cols(); }
  std::int64_t row_stride() const { return a().row_stride(); }
  std::int64_t col_stride() const { return a().col_stride(); }

  Element<T> operator()(std::int64_t i, std::int64_t j) const { return this->template element<T>(0, i, j); }

  VectorView<T> row(std::int64_t i) const { return VectorView<T>(detail::select("row", a(), detail::row_axis, i)); }
  VectorView<T> col(std::int64_t j) const { return VectorView<T>(detail::select("col", a(), detail::col_axis, j)); }
  VectorView<T> diagonal() const { return VectorView<T>(detail::diagonal(a())); }
  /// rows × cols elements, of which (i, j) is the first.
  MatrixView block(std::int64_t i, std::int64_t j, std::int64_t rows, std::int64_t cols) const {
    return MatrixView(detail::block(a(), i, j, rows, cols));
  }
  /// The transpose.
  MatrixView t() const { return MatrixView(detail::transposed(a())); }
  /// The conjugate transpose, with no copy: `t()` for real elements, and a read-only ConjugatedView for complex ones.
  auto adjoint() const { return detail::AdjointOf<T, 2>(detail::adjoint(a())); }
  /// The same elements, row by row, in another shape; `flat` as one vector.
  MatrixView reshaped(std::int64_t rows, std::int64_t cols) const {
    return MatrixView(detail::reshaped(a(), 2, 1, rows, cols));
  }
  BatchView<T> reshaped(std::int64_t count, std::int64_t rows, std::int64_t cols) const {
    return BatchView<T>(detail::reshaped(a(), 3, count, rows, cols));
  }
  VectorView<T> flat() const { return VectorView<T>(detail::reshaped(a(), 1, 1, 1, this->size())); }

  /// The elements for host code (`gable::host`) or a kernel (`gable::gpu`). Throws DeviceError for the wrong space.
  template <class Space>
  MatrixSpan<T, Space> span(Space /*space*/) const {
    return {this->template data_in<Space>(), rows(), cols(), row_stride(), col_stride()};
  }

 private:
  const detail::Operand& a() const { return this->operand_; }
};

/// `count` matrices of one shape.
template <class T>
class BatchView : public detail::ViewBase<T, 3> {
 public:
  GABLE_VIEW_MEMBERS(BatchView, 3)

  /// A view of the user's own memory on `device`.
  static BatchView wrap(T* data, std::int64_t count, std::int64_t rows, std::int64_t cols, std::int64_t item_stride,
                        std::int64_t row_stride, std::int64_t col_stride, Device device = default_device()) {
    return BatchView(
        detail::wrap(detail::describe<T>(3, count, rows, cols), data, item_stride, row_stride, col_stride, device));
  }

  std::int64_t count() const { return a().count(); }
  std::int64_t rows() const { return a().rows(); }
  std::int64_t cols() const { return a().cols(); }
  std::int64_t item_stride() const { return a().item_stride(); }
  std::int64_t row_stride() const { return a().row_stride(); }
  std::int64_t col_stride() const { return a().col_stride(); }

  Element<T> operator()(std::int64_t k, std::int64_t i, std::int64_t j) const {
    return this->template element<T>(k, i, j);
  }
  MatrixView<T> operator[](std::int64_t k) const {
    return MatrixView<T>(detail::select("item", a(), detail::item_axis, k));
  }

  /// Row i of each item, as the rows of a matrix; `col` and `diagonal` likewise.
  MatrixView<T> row(std::int64_t i) const { return MatrixView<T>(detail::select("row", a(), detail::row_axis, i)); }
  MatrixView<T> col(std::int64_t j) const { return MatrixView<T>(detail::select("col", a(), detail::col_axis, j)); }
  MatrixView<T> diagonal() const { return MatrixView<T>(detail::diagonal(a())); }
  /// The same block of each item.
  BatchView block(std::int64_t i, std::int64_t j, std::int64_t rows, std::int64_t cols) const {
    return BatchView(detail::block(a(), i, j, rows, cols));
  }
  /// `count` items from `first` on.
  BatchView slice(std::int64_t first, std::int64_t count) const {
    return BatchView(detail::slice("slice", a(), detail::item_axis, first, count));
  }
  /// Each item transposed.
  BatchView t() const { return BatchView(detail::transposed(a())); }
  auto adjoint() const { return detail::AdjointOf<T, 3>(detail::adjoint(a())); }
  MatrixView<T> reshaped(std::int64_t rows, std::int64_t cols) const {
    return MatrixView<T>(detail::reshaped(a(), 2, 1, rows, cols));
  }
  BatchView reshaped(std::int64_t count, std::int64_t rows, std::int64_t cols) const {
    return BatchView(detail::reshaped(a(), 3, count, rows, cols));
  }
  VectorView<T> flat() const { return VectorView<T>(detail::reshaped(a(), 1, 1, 1, this->size())); }

 private:
  const detail::Operand& a() const { return this->operand_; }
};

}  // namespace gable

#undef GABLE_VIEW_MEMBERS
