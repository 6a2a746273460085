#pragma once

#include <gable/span/layout.hpp>
#include <gable/span/range.hpp>

#include <cstdint>

namespace gable {

/// `size` elements, `stride` apart, in the memory of `Space`. It owns nothing, and assignment rebinds it.
/// `T` may be const or `ReadOnly`. A failed check throws on the host and stops the kernel on a GPU.
template <class T, class Space, class Index = std::int64_t>
class VectorSpan : public detail::spans::Range<T, Space, detail::spans::Line<Index>> {
  using Layout = detail::spans::Line<Index>;
  using Base = detail::spans::Range<T, Space, Layout>;
  using Element = detail::spans::Element<T>;
  using Subscript = detail::spans::Subscript;

 public:
  using typename Base::pointer;
  using typename Base::reference;
  using typename Base::value_type;

  VectorSpan() = default;

  /// The stride counts elements, and may be zero or negative. Throws `ArgumentError` if `size` is negative, or if
  /// `Index` cannot reach every element.
  GABLE_HOST_DEVICE VectorSpan(pointer data, std::int64_t size, std::int64_t stride = 1)
      : Base(data, {static_cast<Index>(size), static_cast<Index>(stride)}) {
    using namespace detail::spans;
    if (check_ranges && size < 0) refuse<ArgumentError>("VectorSpan: the size %lld is negative\n", size);
    if (Base::narrow && !fits_32_bits(size, 1, stride, 0)) {
      refuse<ArgumentError>("VectorSpan: %lld elements with stride %lld need 64-bit indices\n", size, stride);
    }
  }

  template <detail::spans::AddsConst<T> U>
  GABLE_HOST_DEVICE VectorSpan(const VectorSpan<U, Space, Index>& other) : Base(other.data_, other.layout_) {}

  GABLE_HOST_DEVICE Index stride() const { return this->layout_.stride; }

  /// Element `i`, checked only when `GABLE_BOUNDS_CHECK` is defined.
  GABLE_ELEMENT_ACCESS(reference operator[](Subscript i), Element::get(address<detail::spans::check_elements>(i)))
  GABLE_ELEMENT_ACCESS(reference operator()(Subscript i), Element::get(address<detail::spans::check_elements>(i)))
  /// Element `i`, always checked: `IndexError`.
  GABLE_ELEMENT_ACCESS(reference at(Subscript i), Element::get(address<true>(i)))

  /// `count` elements from `i` on. Throws `IndexError` if they are not all inside.
  GABLE_HOST_DEVICE VectorSpan segment(std::int64_t i, std::int64_t count) const {
    using namespace detail::spans;
    if (check_ranges && !range_within(i, count, this->size())) {
      refuse<IndexError>("VectorSpan: %lld elements from index %lld are outside a span of %lld\n", count, i,
                         this->size());
    }
    return {Layout{static_cast<Index>(count), stride()}, this->start(i * stride())};
  }

  /// The span truncated to `count` elements.
  GABLE_HOST_DEVICE VectorSpan first(std::int64_t count) const { return segment(0, count); }

  /// Moves the start on by `n` and keeps the end, so the span shrinks. Throws `IndexError` if `n` exceeds the size.
  GABLE_HOST_DEVICE VectorSpan operator+(std::int64_t n) const {
    return n >= 0 ? segment(n, this->size() - n) : VectorSpan(this->start(n * stride()), this->size() - n, stride());
  }
  /// Moves the start back by `n` and keeps the end, so the span grows. The caller knows that those elements exist.
  GABLE_HOST_DEVICE VectorSpan operator-(std::int64_t n) const { return *this + -n; }
  GABLE_HOST_DEVICE VectorSpan& operator+=(std::int64_t n) { return *this = *this + n; }
  GABLE_HOST_DEVICE VectorSpan& operator-=(std::int64_t n) { return *this = *this - n; }

  /// The same elements, loaded by value through the GPU's read-only cache. The kernel must not write that memory.
  GABLE_HOST_DEVICE VectorSpan<ReadOnly<value_type>, Space, Index> read_only() const {
    return {this->layout_, this->data_};
  }

  /// The same elements with another index type. Throws `ArgumentError` if it cannot reach them all.
  template <class Other>
  GABLE_HOST_DEVICE VectorSpan<T, Space, Other> with_index() const {
    return {this->data_, this->size(), stride()};
  }

  friend GABLE_HOST_DEVICE void swap(VectorSpan& a, VectorSpan& b) noexcept { a.swap(b); }

 private:
  template <class, class, class>
  friend class VectorSpan;
  template <class, class, class>
  friend class MatrixSpan;

  /// A part of a span that has been checked already.
  GABLE_HOST_DEVICE VectorSpan(Layout layout, pointer data) : Base(data, layout) {}

  template <bool checked>
  GABLE_HOST_DEVICE pointer address(Subscript i) const {
    using namespace detail::spans;
    if (checked && !index_within(i.value(), this->size())) {
      refuse<IndexError>("VectorSpan: index %lld is outside a span of %lld elements\n", i.value(), this->size());
    }
    return this->data_ + i.times(stride());
  }
};

}  // namespace gable

template <class T, class Space, class Index>
inline constexpr bool std::ranges::enable_borrowed_range<gable::VectorSpan<T, Space, Index>> = true;
template <class T, class Space, class Index>
inline constexpr bool std::ranges::enable_view<gable::VectorSpan<T, Space, Index>> = true;
