#pragma once

#include <gable/span/check.hpp>
#include <gable/span/element.hpp>
#include <gable/span/iterator.hpp>
#include <gable/span/space.hpp>

#include <cstdint>
#include <span>  // the lightest header with enable_borrowed_range and enable_view
#include <type_traits>

namespace gable::detail::spans {

/// What vector and matrix spans share: a pointer and a layout, seen as a sequence of elements.
template <class T, class Space, class Layout>
class Range {
  static_assert(std::is_same_v<Space, Host> || std::is_same_v<Space, Gpu>, "a span's space is Host or Gpu");

 public:
  using index_type = typename Layout::Index;
  using value_type = typename Element<T>::Value;
  using pointer = typename Element<T>::Pointer;
  using reference = typename Element<T>::Reference;
  using iterator = Iterator<T, Space, Layout, false>;
  using const_iterator = Iterator<typename Element<T>::Const, Space, Layout, false>;
  using reverse_iterator = Iterator<T, Space, Layout, true>;
  using const_reverse_iterator = Iterator<typename Element<T>::Const, Space, Layout, true>;

  static_assert(std::is_same_v<index_type, std::int64_t> || std::is_same_v<index_type, std::int32_t>,
                "a span's index type is std::int64_t or std::int32_t");

  Range() = default;
  GABLE_HOST_DEVICE Range(pointer data, Layout layout) : data_(data), layout_(layout) {}

  /// The address of the first element.
  GABLE_HOST_DEVICE pointer data() const { return data_; }
  /// The number of elements, without padding.
  GABLE_HOST_DEVICE index_type size() const { return layout_.size(); }
  GABLE_HOST_DEVICE bool empty() const { return size() == 0; }

  GABLE_ELEMENT_ACCESS(reference front(), Element<T>::get(nonempty_data()))
  GABLE_ELEMENT_ACCESS(reference back(), Element<T>::get(nonempty_data() + layout_.last_offset()))

  GABLE_HOST_DEVICE iterator begin() const { return {data_, layout_.begin(), size()}; }
  GABLE_HOST_DEVICE iterator end() const { return {data_, layout_.end(), size()}; }
  GABLE_HOST_DEVICE const_iterator cbegin() const { return begin(); }
  GABLE_HOST_DEVICE const_iterator cend() const { return end(); }
  GABLE_HOST_DEVICE reverse_iterator rbegin() const { return {data_, layout_.end(), size()}; }
  GABLE_HOST_DEVICE reverse_iterator rend() const { return {data_, layout_.begin(), size()}; }
  GABLE_HOST_DEVICE const_reverse_iterator crbegin() const { return rbegin(); }
  GABLE_HOST_DEVICE const_reverse_iterator crend() const { return rend(); }

  /// Exchanges what the two spans refer to. No element moves.
  GABLE_HOST_DEVICE void swap(Range& other) noexcept {
    const Range old = *this;
    *this = other;
    other = old;
  }

 protected:
  static constexpr bool narrow = std::is_same_v<index_type, std::int32_t>;

  /// Where a part starts. An empty span may have a null pointer, which C++ forbids moving.
  GABLE_HOST_DEVICE pointer start(std::int64_t offset) const {
    return !GABLE_DEVICE_PASS && data_ == nullptr ? data_ : data_ + offset;
  }

  pointer data_ = nullptr;
  Layout layout_;

 private:
  GABLE_HOST_DEVICE pointer nonempty_data() const {
    if (check_elements && empty()) refuse<IndexError>("front, back: the span has %lld elements\n", size());
    return data_;
  }
};

}  // namespace gable::detail::spans
