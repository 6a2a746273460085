#include <gable/detail/parallel.hpp>

#include <algorithm>

#include "ops/indexing/routines.hpp"
#include "runtime/fail.hpp"

namespace gable::detail {
namespace {

/// Entries, or elements of a line, that are handled together.
constexpr int64_t indexed_block = 512;

struct ThrowOnBadIndex {
  const char* operation;
  void bad_index(int64_t index, int64_t size) const {
    fail<IndexError>("{}: the index {} is out of range for size {}", operation, index, size);
  }
};

/// Calls `task(first entry, last entry, first element, last element)` over boxes of the job, on all threads.
template <class Task>
void for_each_box(const Indexed& job, const Task& task) {
  const int64_t width = smaller(job.width, indexed_block), across = ceil_div(job.width, width);
  const int64_t entries = smaller(job.count, indexed_block);
  parallel_ranges(ceil_div(job.count, entries) * across, ceil_div(32768, entries * width),
                  [&](int64_t box, int64_t end) {
                    for (; box < end; ++box) {
                      const int64_t k = box / across * entries, c = box % across * width;
                      task(k, smaller(k + entries, job.count), c, smaller(c + width, job.width));
                    }
                  });
}

template <class T>
void gather_lines(const Indexed& job, const ThrowOnBadIndex& report) {
  for_each_box(job, [&](int64_t first, int64_t last, int64_t begin, int64_t end) {
    const T* lines[indexed_block];
    for (int64_t k = first, i = 0, j = 0; k < last; ++k) {
      lines[k - first] = job.picks(k, i, j, report) ? static_cast<const T*>(job.array) + job.offset(i, j) : nullptr;
    }
    const auto out = [&](int64_t k, int64_t c) {
      return static_cast<T*>(job.listed) + k * job.listed_pitch + c * job.listed_stride;
    };
    const auto copy = [&](int64_t k, int64_t c) {
      *out(k, c) = lines[k - first] != nullptr ? lines[k - first][c * job.array_stride] : T{};
    };
    if (job.listed_pitch == 1) {
      for (int64_t c = begin; c < end; ++c) {
        for (int64_t k = first; k < last; ++k) copy(k, c);
      }
      return;
    }
    for (int64_t k = first; k < last; ++k) {
      if (job.array_stride == 1 && job.listed_stride == 1 && lines[k - first] != nullptr) {
        std::copy(lines[k - first] + begin, lines[k - first] + end, out(k, begin));
      } else {
        for (int64_t c = begin; c < end; ++c) copy(k, c);
      }
    }
  });
}

/// A run of equal keys belongs to the box in which it starts.
template <class T>
void add_sorted_runs(const Indexed& job, const int64_t* keys, const int64_t* entries) {
  using Sum = typename ScatterSum<T>::type;
  for_each_box(job, [&](int64_t first, int64_t last, int64_t begin, int64_t end) {
    for (int64_t head = first; head < last; ++head) {
      const int64_t key = keys[head];
      if (key == job.no_key() || (head > 0 && keys[head - 1] == key)) continue;
      Sum sums[indexed_block];
      std::fill_n(sums, end - begin, Sum{0});
      for (int64_t n = head; n < job.count && keys[n] == key; ++n) {
        const T* line = static_cast<const T*>(job.listed) + entries[n] * job.listed_pitch;
        for (int64_t c = begin; c < end; ++c) sums[c - begin] += static_cast<Sum>(line[c * job.listed_stride]);
      }
      T* out = static_cast<T*>(job.array) + job.offset_of_key(key);
      for (int64_t c = begin; c < end; ++c) {
        out[c * job.array_stride] = static_cast<T>(static_cast<Sum>(out[c * job.array_stride]) + sums[c - begin]);
      }
    }
  });
}

struct CpuIndexing final : IndexingRoutines {
  void gather(const Call& call, DType type, const Indexed& job) const override {
    const ThrowOnBadIndex report{call.operation()};
    // All indices are checked before anything is written.
    for (int64_t k = 0, i = 0, j = 0; k < job.count; ++k) job.picks(k, i, j, report);
    if (size_of(type) == 16) return gather_lines<complex128>(job, report);
    if (size_of(type) == 2) return gather_lines<std::uint16_t>(job, report);
    if (size_of(type) == 8) return gather_lines<uint64_t>(job, report);
    size_of(type) == 4 ? gather_lines<uint32_t>(job, report) : gather_lines<std::uint8_t>(job, report);
  }

  void find_keys(const Call& call, const Indexed& job, int64_t* keys) const override {
    const ThrowOnBadIndex report{call.operation()};
    for (int64_t k = 0, i = 0, j = 0; k < job.count; ++k) {
      keys[k] = job.picks(k, i, j, report) ? job.key(i, j) : job.no_key();
    }
  }

  void add_runs(const Call& /*call*/, DType type, const Indexed& job, const int64_t* keys,
                const int64_t* entries) const override {
    if (type == DType::float32) return add_sorted_runs<float>(job, keys, entries);
    if (type == DType::float64) return add_sorted_runs<double>(job, keys, entries);
    if (type == DType::complex64) return add_sorted_runs<complex64>(job, keys, entries);
    if (type == DType::complex128) return add_sorted_runs<complex128>(job, keys, entries);
    if (type == DType::float16) return add_sorted_runs<half>(job, keys, entries);
    if (type == DType::bfloat16) return add_sorted_runs<bfloat16>(job, keys, entries);
    type == DType::int32 ? add_sorted_runs<int32_t>(job, keys, entries) : add_sorted_runs<int64_t>(job, keys, entries);
  }
};

const Provide<IndexingRoutines, CpuIndexing> provide_indexing;

}  // namespace
}  // namespace gable::detail
