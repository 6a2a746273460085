#include <gable/detail/parallel.hpp>

#include <algorithm>
#include <vector>

#include "cpu/field_type.hpp"
#include "families/indexing.hpp"
#include "families/steps.hpp"
#include "runtime/fail.hpp"

namespace gable::detail {
namespace {

/// Entries, or elements of a line, that are handled together.
constexpr int64_t indexed_block = 512;

struct ThrowOnBadIndex {
  const char* operation;
  void bad_index(int64_t index, int64_t size) const { fail({operation, Fault::bad_index, index, 0, size}); }
  void bad_range(int64_t first, int64_t end, int64_t size) const {
    fail({operation, Fault::bad_range, first, end, size});
  }
};

/// Calls `task(first entry, last entry, first element, last element)` over boxes of the job, on all threads.
template <class Task>
void for_each_box(const Indexed& job, int64_t entries, int64_t width, const Task& task) {
  const int64_t across = ceil_div(job.width, width);
  parallel_ranges(ceil_div(job.count, entries) * across, ceil_div(32768, entries * width),
                  [&](int64_t box, int64_t end) {
                    for (; box < end; ++box) {
                      const int64_t k = box / across * entries, c = box % across * width;
                      task(k, smaller(k + entries, job.count), c, smaller(c + width, job.width));
                    }
                  });
}

/// With `Adds`, it adds `factor` times the lines.
template <class T, bool Adds = false>
void gather_lines(const Indexed& whole, const ThrowOnBadIndex& report, T factor = {}) {
  // Columns are picked from a row at a time, which is then read once, and stays in the cache.
  const bool by_elements = whole.listed_pitch == 1;
  const int64_t width = smaller(whole.width, by_elements ? 32 : 16 * indexed_block);
  const int64_t entries = smaller(whole.count, by_elements ? 8 * indexed_block : indexed_block);
  for_each_box(whole, entries, width, [&](int64_t first, int64_t last, int64_t begin, int64_t end) {
    const Indexed job = whole;  // which no store can change
    constexpr int64_t none = INT64_MIN;
    int64_t offsets[8 * indexed_block];
    bool all_pick = true;
    for (int64_t k = first, i = 0, j = 0; k < last; ++k) {
      offsets[k - first] = job.picks(k, i, j, report) ? job.offset(i, j) : none;
      all_pick &= offsets[k - first] != none;
    }
    const T* const array = static_cast<const T*>(job.array);  // null if it is empty
    const auto put = [factor, array](T& to, int64_t from, int64_t offset) {
      if constexpr (Adds) {
        if (offset != none) to += factor * array[from + offset];
      } else {
        to = offset != none ? array[from + offset] : T{};
      }
    };
    T* const listed = static_cast<T*>(job.listed);
    for (int64_t c = begin; by_elements && c < end; ++c) {
      const int64_t from = c * job.array_stride;
      T* const to = listed + c * job.listed_stride + first;
      if (Adds || !all_pick) {
        for (int64_t k = 0; k < last - first; ++k) put(to[k], from, offsets[k]);
      } else {
#pragma GCC unroll 4
        for (int64_t k = 0; k < last - first; ++k) to[k] = array[from + offsets[k]];
      }
    }
    for (int64_t k = first; !by_elements && k < last; ++k) {
      const int64_t offset = offsets[k - first];
      T* const to = listed + k * job.listed_pitch;
      if (job.array_stride != 1 || job.listed_stride != 1 || offset == none) {
        for (int64_t c = begin; c < end; ++c) put(to[c * job.listed_stride], c * job.array_stride, offset);
      } else if constexpr (Adds) {
        for (int64_t c = begin; c < end; ++c) to[c] += factor * array[offset + c];
      } else {
        std::copy(array + offset + begin, array + offset + end, to + begin);
      }
    }
  });
}

/// A run of equal keys belongs to the box in which it starts.
template <class T, class Listed = T>
void add_sorted_runs(const Indexed& job, steps::Indices keys, steps::Indices entries) {
  using Sum = sum_t<T>;
  for_each_box(job, smaller(job.count, indexed_block), smaller(job.width, indexed_block),
               [&](int64_t first, int64_t last, int64_t begin, int64_t end) {
                 for (int64_t head = first; head < last; ++head) {
                   const int64_t key = keys[head];
                   if (key == job.no_key() || (head > 0 && keys[head - 1] == key)) continue;
                   Sum sums[indexed_block];
                   std::fill_n(sums, end - begin, Sum{0});
                   for (int64_t n = head; n < job.count && keys[n] == key; ++n) {
                     const Listed* line = static_cast<const Listed*>(job.listed) +
                                          (entries.data != nullptr ? entries[n] : n) * job.listed_pitch;
                     for (int64_t c = begin; c < end; ++c)
                       sums[c - begin] += static_cast<Sum>(line[c * job.listed_stride]);
                   }
                   T* out = static_cast<T*>(job.array) + job.offset_of_key(key);
                   for (int64_t c = begin; c < end; ++c) {
                     out[c * job.array_stride] =
                         static_cast<T>(static_cast<Sum>(out[c * job.array_stride]) + sums[c - begin]);
                   }
                 }
               });
}

/// Sums a part of up to `indexed_block` adjacent lines at a time, so that memory is read in order.
template <class T>
void sum_across_lines(const RangeSums& job, const RangeSums::Part& part, int64_t first_line) {
  const int64_t width = smaller(indexed_block, job.lines - first_line);
  RunningSum<T> totals[indexed_block];
  for (int64_t done = 0; done < part.length; done += plain_run) {
    sum_t<T> runs[indexed_block];
    std::fill_n(runs, width, 0);
    for (int64_t i = done; i < smaller(done + plain_run, part.length); ++i) {
      const T* x = job.elements<T>(part, first_line) + i * job.first.axis_stride;
      for (int64_t j = 0; j < width; ++j) runs[j] += static_cast<computing_t<T>>(x[j * job.line_stride]);
    }
    for (int64_t j = 0; j < width; ++j) totals[j].add(runs[j]);
  }
  for (int64_t j = 0; j < width; ++j) job.store<T>(part, first_line + j, totals[j].value);
}

template <class T>
void sum_parts(const RangeSums& job, const ThrowOnBadIndex& report) {
  std::vector<RangeSums::Part> parts(job.count * job.parts);
  int64_t elements = 0;
  for (int64_t index = 0; index < std::ssize(parts); ++index)
    elements += (parts[index] = job.part(index, report)).length + 1;
  const bool across = job.lines_are_adjacent();
  const int64_t width = across ? smaller(job.lines, indexed_block) : 1;
  const int64_t grain = ceil_div(32768, width * (elements / std::ssize(parts)));
  parallel_ranges(ceil_div(job.lines, width) * std::ssize(parts), grain, [&](int64_t first, int64_t last) {
    for (int64_t left = last - first, line = first / std::ssize(parts) * width, index = first % std::ssize(parts);
         left > 0; --left) {
      const RangeSums::Part& part = parts[index];
      if (across) {
        sum_across_lines<T>(job, part, line);
      } else {
        job.store<T>(part, line, sum_of(job.elements<T>(part, line), part.length, job.first.axis_stride));
      }
      if (++index == std::ssize(parts)) index = 0, line += width;
    }
  });
}

struct CpuIndexing final : IndexingRoutines {
  void gather(const Call& call, DType type, const Indexed& job, const Coefficient* factor) const override {
    const ThrowOnBadIndex report{call.operation()};
    // All indices are checked before anything is written.
    for (int64_t k = 0, i = 0, j = 0; k < job.count; ++k) job.picks(k, i, j, report);
    if (factor != nullptr)
      return with_field_type(type, [&]<class T>(T) { gather_lines<T, true>(job, report, factor->as<T>()); });
    if (size_of(type) == 16) return gather_lines<complex128>(job, report);
    if (size_of(type) == 2) return gather_lines<std::uint16_t>(job, report);
    if (size_of(type) == 8) return gather_lines<uint64_t>(job, report);
    size_of(type) == 4 ? gather_lines<uint32_t>(job, report) : gather_lines<std::uint8_t>(job, report);
  }

  void find_keys(const Call& call, const Indexed& job, const Operand& keys) const override {
    const ThrowOnBadIndex report{call.operation()};
    for (int64_t k = 0, i = 0, j = 0; k < job.count; ++k) {
      indices_of(keys).set(k, job.picks(k, i, j, report) ? job.key(i, j) : job.no_key());
    }
  }

  void add_runs(const Call& /*call*/, DType type, DType listed_type, const Indexed& job, const Operand& sorted,
                const Operand& order) const override {
    const steps::Indices keys = indices_of(sorted), entries = indices_of(order);
    if (type != listed_type && type == DType::float16) return add_sorted_runs<half, float>(job, keys, entries);
    if (type != listed_type) return add_sorted_runs<bfloat16, float>(job, keys, entries);
    if (type == DType::float32) return add_sorted_runs<float>(job, keys, entries);
    if (type == DType::float64) return add_sorted_runs<double>(job, keys, entries);
    if (type == DType::complex64) return add_sorted_runs<complex64>(job, keys, entries);
    if (type == DType::complex128) return add_sorted_runs<complex128>(job, keys, entries);
    if (type == DType::float16) return add_sorted_runs<half>(job, keys, entries);
    if (type == DType::bfloat16) return add_sorted_runs<bfloat16>(job, keys, entries);
    type == DType::int32 ? add_sorted_runs<int32_t>(job, keys, entries) : add_sorted_runs<int64_t>(job, keys, entries);
  }

  int64_t busy_tasks(const Call& /*call*/) const override { return 16384; }

  void sum_ranges(const Call& call, DType type, const RangeSums& job) const override {
    const ThrowOnBadIndex report{call.operation()};
    if (type == DType::float32) return sum_parts<float>(job, report);
    if (type == DType::float64) return sum_parts<double>(job, report);
    if (type == DType::float16) return sum_parts<half>(job, report);
    if (type == DType::bfloat16) return sum_parts<bfloat16>(job, report);
    if (type == DType::boolean) return sum_parts<bool>(job, report);
    type == DType::int32 ? sum_parts<int32_t>(job, report) : sum_parts<int64_t>(job, report);
  }
};

const Provide<IndexingRoutines, CpuIndexing> provide_indexing;

}  // namespace
}  // namespace gable::detail
