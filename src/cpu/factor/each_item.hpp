#pragma once

#include <gable/detail/parallel.hpp>

#include "cpu/field_type.hpp"
#include "families/factor.hpp"

namespace gable::detail {

/// The CPU's team for the portable code that shares an item among threads.
struct OneThread {
  static constexpr int rank = 0, size = 1, lanes = 1;
  static void sync() {}
  template <class Value, class Combine>
  static Value reduce(Value value, Combine /*combine*/) {
    return value;
  }
};

template <class T>
using SmallMatrix = T[largest_small_order][largest_small_order + 1];

template <class T>
struct ItemElements {
  ItemElements(const Operand& a, std::int64_t item)
      : data(static_cast<T*>(a.data) + item * a.item_stride()),
        row(a.row_stride()),
        col(a.col_stride()),
        conjugated(a.conjugated) {}
  T& operator()(std::int64_t i, std::int64_t j) const { return data[i * row + j * col]; }
  T value(std::int64_t i, std::int64_t j) const { return conj_if(conjugated, (*this)(i, j)); }

  T* data;
  std::int64_t row, col;
  bool conjugated;
};

/// Calls `work(T(), item)` for `count` items, on all threads. One item takes about `terms` multiplications.
template <class Work>
void for_each_item(DType type, std::int64_t count, std::int64_t terms, const Work& work) {
  parallel_ranges(count, ceil_div(std::int64_t{1} << 17, terms), [&](std::int64_t first, std::int64_t last) {
    with_field_type(type, [&](auto zero) {
      for (std::int64_t item = first; item < last; ++item) work(zero, item);
    });
  });
}

}  // namespace gable::detail
