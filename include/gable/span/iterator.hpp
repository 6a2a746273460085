#pragma once

#include <gable/span/check.hpp>
#include <gable/span/element.hpp>
#include <gable/span/space.hpp>

#include <iterator>
#include <type_traits>

namespace gable::detail::spans {

/// The random-access iterator of every span. It holds no reference to the span, so it may outlive it.
/// It does its own reversing because kernels cannot call `std::reverse_iterator`.
template <class T, class Space, class Layout, bool reversed>
class Iterator {
  using Cursor = typename Layout::Cursor;
  using Index = typename Layout::Index;

 public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = typename Element<T>::Value;
  using difference_type = Index;
  using pointer = typename Element<T>::Pointer;
  using reference = typename Element<T>::Reference;

  Iterator() = default;
  GABLE_HOST_DEVICE Iterator(pointer data, Cursor cursor, Index size) : data_(data), cursor_(cursor), size_(size) {}

  template <AddsConst<T> U>
  GABLE_HOST_DEVICE Iterator(const Iterator<U, Space, Layout, reversed>& other)
      : Iterator(other.data_, other.cursor_, other.size_) {}

  /// The forward iterator one past this element, as for `std::reverse_iterator`.
  GABLE_HOST_DEVICE Iterator<T, Space, Layout, false> base() const
    requires reversed
  {
    return {data_, cursor_, size_};
  }

  GABLE_ELEMENT_ACCESS(reference operator*(), Element<T>::get(address()))
  GABLE_ELEMENT_ACCESS(reference operator[](Index n), Element<T>::get((*this + n).address()))
  GABLE_ELEMENT_ACCESS(pointer operator->(), address())

  GABLE_HOST_DEVICE Iterator& operator++() {
    reversed ? cursor_.previous() : cursor_.next();
    return *this;
  }
  GABLE_HOST_DEVICE Iterator& operator--() {
    reversed ? cursor_.next() : cursor_.previous();
    return *this;
  }
  GABLE_HOST_DEVICE Iterator operator++(int) {
    const Iterator old = *this;
    ++*this;
    return old;
  }
  GABLE_HOST_DEVICE Iterator operator--(int) {
    const Iterator old = *this;
    --*this;
    return old;
  }
  GABLE_HOST_DEVICE Iterator& operator+=(Index n) {
    cursor_.advance(reversed ? -n : n);
    return *this;
  }
  GABLE_HOST_DEVICE Iterator& operator-=(Index n) { return *this += -n; }

  friend GABLE_HOST_DEVICE Iterator operator+(Iterator it, Index n) { return it += n; }
  friend GABLE_HOST_DEVICE Iterator operator+(Index n, Iterator it) { return it += n; }
  friend GABLE_HOST_DEVICE Iterator operator-(Iterator it, Index n) { return it -= n; }
  friend GABLE_HOST_DEVICE Index operator-(const Iterator& a, const Iterator& b) {
    const Index distance = a.cursor_.position() - b.cursor_.position();
    return reversed ? -distance : distance;
  }

  // Spelled out because <=> would bring in host-only functions.
  friend GABLE_HOST_DEVICE bool operator==(const Iterator& a, const Iterator& b) { return a - b == 0; }
  friend GABLE_HOST_DEVICE bool operator<(const Iterator& a, const Iterator& b) { return a - b < 0; }
  friend GABLE_HOST_DEVICE bool operator>(const Iterator& a, const Iterator& b) { return a - b > 0; }
  friend GABLE_HOST_DEVICE bool operator<=(const Iterator& a, const Iterator& b) { return a - b <= 0; }
  friend GABLE_HOST_DEVICE bool operator>=(const Iterator& a, const Iterator& b) { return a - b >= 0; }

 private:
  template <class, class, class, bool>
  friend class Iterator;

  GABLE_HOST_DEVICE pointer address() const {
    Cursor cursor = cursor_;
    if constexpr (reversed) cursor.previous();
    if (check_elements && !index_within(cursor.position(), size_)) {
      refuse<IndexError>("span iterator: position %lld is outside a span of %lld elements\n", cursor.position(), size_);
    }
    return data_ + cursor.offset();
  }

  pointer data_ = nullptr;
  Cursor cursor_;
  Index size_ = 0;
};

}  // namespace gable::detail::spans
