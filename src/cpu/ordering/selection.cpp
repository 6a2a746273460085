// A thread sorts a line's keys with Highway's quicksort, or selects from a part of one.
#include <hwy/contrib/sort/vqsort.h>
#include <gable/detail/parallel.hpp>

#include <algorithm>
#include <vector>

#include "cpu/field_type.hpp"
#include "families/ordering.hpp"

namespace gable::detail {
namespace {

constexpr std::int64_t elements_for_a_task = 1 << 15;

/// Below a few vectors, the setting up of that quicksort takes longer than another's sorting.
template <class Item>
void sort_items(const hwy::Sorter& sorter, std::vector<Item>& items) {
  if (items.size() <= 8) return std::sort(items.begin(), items.end());
  sorter(items.data(), items.size(), hwy::SortAscending());
}

template <class T>
void sort_keys_alone(const LineOrder job, std::int64_t first, std::int64_t last) {
  const hwy::Sorter sorter;
  std::vector<OrderKey<T>> keys(job.length);
  for (std::int64_t line = first; line < last; ++line) {
    OrderKey<T> changed = 0;
    for (std::int64_t i = 0; i < job.length; ++i) {
      const T x = job.given.at<T>(line, i);
      keys[i] = order_key(x, job.descending);
      changed |= canonical_bits(x) ^ bits_of(x);
    }
    sort_items(sorter, keys);
    for (std::int64_t i = 0; i < job.length; ++i) job.values.at<T>(line, i) = number_of_key<T>(keys[i], job.descending);
    if (changed != 0) job.restore_ties<T>(line);
  }
}

template <class T>
void sort_with_positions(const LineOrder job, std::int64_t first, std::int64_t last) {
  const hwy::Sorter sorter;
  std::vector<std::conditional_t<sizeof(T) == 4, std::uint64_t, hwy::uint128_t>> items(job.length);
  for (std::int64_t line = first; line < last; ++line) {
    for (std::uint64_t i = 0; i < items.size(); ++i) {
      const std::uint64_t key = order_key(job.given.at<T>(line, static_cast<std::int64_t>(i)), job.descending);
      if constexpr (sizeof(T) == 4) {
        items[i] = key << 32 | i;
      } else {
        items[i] = {.lo = i, .hi = key};
      }
    }
    sort_items(sorter, items);
    for (std::int64_t i = 0; i < job.keep; ++i) {
      if constexpr (sizeof(T) == 4) {
        job.write<T>(line, i, static_cast<std::uint32_t>(items[i]));
      } else {
        job.write<T>(line, i, static_cast<std::int64_t>(items[i].lo));
      }
    }
  }
}

/// It gathers what beats the last of the best so far, and cuts them back when it has twice as many as it needs.
template <class T>
void select_from_parts(const LineOrder job, std::int64_t part_length, std::int64_t first, std::int64_t last) {
  const std::int64_t parts = job.length / part_length;
  std::vector<std::pair<OrderKey<T>, std::int64_t>> best(2 * job.keep + 8);
  for (std::int64_t task = first; task < last; ++task) {
    const std::int64_t line = task / parts, part = task % parts;
    const std::int64_t end = part + 1 == parts ? job.length : (part + 1) * part_length;
    const T* const x = &job.given.at<T>(line, 0);
    std::int64_t i = part * part_length, count = 0;
    for (; count < job.keep; ++i) best[count++] = {order_key(x[i], job.descending), i};
    while (i < end) {
      std::nth_element(best.begin(), best.begin() + job.keep - 1, best.begin() + count);
      const OrderKey<T> limit = best[job.keep - 1].first;
      const T bar = x[best[job.keep - 1].second];
      for (count = job.keep; i < end && count < std::ssize(best); ++i) {
        if (job.descending ? x[i] <= bar : x[i] >= bar) continue;
        if (const OrderKey<T> key = order_key(x[i], job.descending); key < limit) best[count++] = {key, i};
      }
    }
    std::sort(best.begin(), best.begin() + count);
    for (std::int64_t j = 0; j < job.keep; ++j) job.write<T>(line, part * job.keep + j, best[j].second);
  }
}

struct CpuSelection final : SelectionRoutines {
  /// The radix sort shares one line among the threads, and does about four times the work.
  bool sorts_whole(const Call& /*call*/, DType /*type*/, const LineOrder& job) const override {
    return job.length <= 1 << 18 || (job.length <= INT32_MAX && 4 * job.lines >= thread_count());
  }

  void sort(const Call& /*call*/, DType type, const LineOrder& job) const override {
    with_ordered_type(type, [&]<class T>(T) {
      parallel_ranges(job.lines, ceil_div(elements_for_a_task, job.length), [&](std::int64_t first, std::int64_t last) {
        job.indices.data == nullptr ? sort_keys_alone<T>(job, first, last) : sort_with_positions<T>(job, first, last);
      });
    });
  }

  std::int64_t part_length(const Call& /*call*/, DType /*type*/, const LineOrder& job) const override {
    if (job.keep * 32 > job.length && job.keep > 1) return 0;
    return job.lines >= 64 ? job.length : std::min(job.length, std::max<std::int64_t>(1 << 18, 256 * job.keep));
  }

  void select(const Call& /*call*/, DType type, const LineOrder& job, std::int64_t part_length) const override {
    with_ordered_type(type, [&]<class T>(T) {
      parallel_ranges(
          job.lines * (job.length / part_length), ceil_div(elements_for_a_task, part_length),
          [&](std::int64_t first, std::int64_t last) { select_from_parts<T>(job, part_length, first, last); });
    });
  }
};

const Provide<SelectionRoutines, CpuSelection> provide_cpu_selection;

}  // namespace
}  // namespace gable::detail
