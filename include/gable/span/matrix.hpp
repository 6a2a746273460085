#pragma once

#include <gable/span/layout.hpp>
#include <gable/span/range.hpp>
#include <gable/span/vector.hpp>

#include <cstdint>

namespace gable {

/// A strided matrix in the memory of `Space`. It owns nothing, and assignment rebinds it. Its iterators go row by row
/// and skip padding. `T` may be const or `ReadOnly`. A failed check throws on the host and stops the kernel on a GPU.
template <class T, class Space, class Index = std::int64_t>
class MatrixSpan : public detail::spans::Range<T, Space, detail::spans::Grid<Index>> {
  using Layout = detail::spans::Grid<Index>;
  using Base = detail::spans::Range<T, Space, Layout>;
  using Element = detail::spans::Element<T>;
  using Subscript = detail::spans::Subscript;
  using Line = detail::spans::Line<Index>;

 public:
  using typename Base::pointer;
  using typename Base::reference;
  using typename Base::value_type;

  MatrixSpan() = default;

  /// Strides count elements, and may be zero or negative. Throws `ArgumentError` if a size is negative, or if `Index`
  /// cannot reach every element.
  GABLE_HOST_DEVICE MatrixSpan(pointer data, std::int64_t rows, std::int64_t cols, std::int64_t row_stride,
                               std::int64_t col_stride)
      : Base(data, {static_cast<Index>(rows), static_cast<Index>(cols), static_cast<Index>(row_stride),
                    static_cast<Index>(col_stride)}) {
    using namespace detail::spans;
    if (check_ranges && (rows < 0 || cols < 0)) {
      refuse<ArgumentError>("MatrixSpan: the shape %lld×%lld has a negative size\n", rows, cols);
    }
    if (Base::narrow && !fits_32_bits(rows, cols, row_stride, col_stride)) {
      refuse<ArgumentError>("MatrixSpan: %lld×%lld elements with strides (%lld, %lld) need 64-bit indices\n", rows,
                            cols, row_stride, col_stride);
    }
  }

  /// Row-major, with no padding.
  GABLE_HOST_DEVICE MatrixSpan(pointer data, std::int64_t rows, std::int64_t cols)
      : MatrixSpan(data, rows, cols, cols, 1) {}

  template <detail::spans::AddsConst<T> U>
  GABLE_HOST_DEVICE MatrixSpan(const MatrixSpan<U, Space, Index>& other) : Base(other.data_, other.layout_) {}

  GABLE_HOST_DEVICE Index rows() const { return this->layout_.rows; }
  GABLE_HOST_DEVICE Index cols() const { return this->layout_.cols; }
  GABLE_HOST_DEVICE Index row_stride() const { return this->layout_.row_stride; }
  GABLE_HOST_DEVICE Index col_stride() const { return this->layout_.col_stride; }

  /// Element (i, j), checked only when `GABLE_BOUNDS_CHECK` is defined.
  GABLE_ELEMENT_ACCESS(reference operator()(Subscript i, Subscript j),
                       Element::get(address<detail::spans::check_elements>(i, j)))
  /// Element (i, j), always checked: `IndexError`.
  GABLE_ELEMENT_ACCESS(reference at(Subscript i, Subscript j), Element::get(address<true>(i, j)))

  /// Row `i`, for `m[i][j]`, checked only when `GABLE_BOUNDS_CHECK` is defined.
  GABLE_HOST_DEVICE VectorSpan<T, Space, Index> operator[](Subscript i) const {
    if constexpr (detail::spans::check_elements) return row(i.value());
    return {Line{cols(), col_stride()}, this->data_ + i.times(row_stride())};
  }

  /// Parts of the matrix. Each throws `IndexError` if the part is not inside.
  GABLE_HOST_DEVICE VectorSpan<T, Space, Index> row(std::int64_t i) const {
    using namespace detail::spans;
    if (check_ranges && !index_within(i, rows())) {
      refuse<IndexError>("MatrixSpan: row %lld is outside a %lld×%lld span\n", i, rows(), cols());
    }
    return {Line{cols(), col_stride()}, this->start(i * row_stride())};
  }

  GABLE_HOST_DEVICE VectorSpan<T, Space, Index> col(std::int64_t j) const {
    using namespace detail::spans;
    if (check_ranges && !index_within(j, cols())) {
      refuse<IndexError>("MatrixSpan: column %lld is outside a %lld×%lld span\n", j, rows(), cols());
    }
    return {Line{rows(), row_stride()}, this->start(j * col_stride())};
  }

  GABLE_HOST_DEVICE MatrixSpan block(std::int64_t i, std::int64_t j, std::int64_t height, std::int64_t width) const {
    using namespace detail::spans;
    if (check_ranges && !(range_within(i, height, rows()) && range_within(j, width, cols()))) {
      refuse<IndexError>("MatrixSpan: the %lld×%lld block at (%lld, %lld) is outside a %lld×%lld span\n", height, width,
                         i, j, rows(), cols());
    }
    return {Layout{static_cast<Index>(height), static_cast<Index>(width), row_stride(), col_stride()},
            this->start(i * row_stride() + j * col_stride())};
  }

  GABLE_HOST_DEVICE VectorSpan<T, Space, Index> diagonal() const {
    const Index count = rows() < cols() ? rows() : cols();
    return {Line{count, count > 1 ? row_stride() + col_stride() : 1}, this->data_};
  }

  /// The transpose. Its iterators go through this span column by column.
  GABLE_HOST_DEVICE MatrixSpan t() const { return {Layout{cols(), rows(), col_stride(), row_stride()}, this->data_}; }

  /// The same elements, loaded by value through the GPU's read-only cache. The kernel must not write that memory.
  GABLE_HOST_DEVICE MatrixSpan<ReadOnly<value_type>, Space, Index> read_only() const {
    return {this->layout_, this->data_};
  }

  /// The same elements with another index type. Throws `ArgumentError` if it cannot reach them all.
  template <class Other>
  GABLE_HOST_DEVICE MatrixSpan<T, Space, Other> with_index() const {
    return {this->data_, rows(), cols(), row_stride(), col_stride()};
  }

  friend GABLE_HOST_DEVICE void swap(MatrixSpan& a, MatrixSpan& b) noexcept { a.swap(b); }

 private:
  template <class, class, class>
  friend class MatrixSpan;

  /// A part of a span that has been checked already.
  GABLE_HOST_DEVICE MatrixSpan(Layout layout, pointer data) : Base(data, layout) {}

  template <bool checked>
  GABLE_HOST_DEVICE pointer address(Subscript i, Subscript j) const {
    using namespace detail::spans;
    if (checked && !(index_within(i.value(), rows()) && index_within(j.value(), cols()))) {
      refuse<IndexError>("MatrixSpan: (%lld, %lld) is outside a %lld×%lld span\n", i.value(), j.value(), rows(),
                         cols());
    }
    return this->data_ + (i.times(row_stride()) + j.times(col_stride()));
  }
};

}  // namespace gable

template <class T, class Space, class Index>
inline constexpr bool std::ranges::enable_borrowed_range<gable::MatrixSpan<T, Space, Index>> = true;
template <class T, class Space, class Index>
inline constexpr bool std::ranges::enable_view<gable::MatrixSpan<T, Space, Index>> = true;
