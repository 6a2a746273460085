#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/device/device_radix_sort.cuh>

#include <bit>

#include "gpu/plain.hpp"

namespace gable::bench::plain {
namespace {

using std::int64_t;

constexpr int threads = 256, items = 4;

template <class Body>
__global__ void each_element(unsigned size, Body body) {
#pragma unroll
  for (int k = 0; k < items; ++k) {
    if (const unsigned i = (blockIdx.x * items + k) * threads + threadIdx.x; i < size) body(i);
  }
}

template <class Body>
void launch_each(int64_t size, const Body& body) {
  each_element<<<(size + threads * items - 1) / (threads * items), threads>>>(size, body);
}

template <int Group, class T, class Combine>
__device__ T reduce_group(T value, Combine combine) {
  if constexpr (Group > 32) {
    __shared__ T result;
    value = cub::BlockReduce<T, Group>().Reduce(value, combine);
    if (threadIdx.x == 0) result = value;
    __syncthreads();
    value = result;
    __syncthreads();
  } else {
    for (int distance = 1; distance < Group; distance *= 2)
      value = combine(value, __shfl_xor_sync(~0U, value, distance));
  }
  return value;
}

/// The running sum up to this thread. That of the whole group goes to `all`.
template <int Group, class T>
__device__ T scan_group(T value, T& all) {
  if constexpr (Group > 32) {
    cub::BlockScan<T, Group, cub::BLOCK_SCAN_WARP_SCANS>().InclusiveSum(value, value, all);
    __syncthreads();
  } else {
    for (int distance = 1; distance < Group; distance *= 2) {
      const T before = __shfl_up_sync(~0U, value, distance);
      if (threadIdx.x % Group >= distance) value += before;
    }
    all = Group == 1 ? value : __shfl_sync(~0U, value, Group - 1);
  }
  return value;
}

template <int Group, class T>
__global__ void __launch_bounds__(Group > threads ? Group : threads)
    each_line(LineJob job, const T* __restrict__ in, T* __restrict__ out, int64_t lines, int length, int pitch,
              int step) {
  const int64_t line = (int64_t{blockIdx.x} * blockDim.x + threadIdx.x) / Group;
  if (line >= lines) return;
  const int rank = threadIdx.x % Group;
  const auto plus = [](T a, T b) { return a + b; };
  in += line * pitch;
  T total = 0, top = -INFINITY;
  if (job == LineJob::sum) {
    for (int k = rank; k < length; k += Group) total += in[k * step];
    total = reduce_group<Group>(total, plus);
    if (rank == 0) out[line] = total;
    return;
  }
  out += line * pitch;
  if (job == LineJob::cumsum) {
    for (int k = rank; k - rank < length; k += Group) {
      T all;
      const T sum = total + scan_group<Group>(k < length ? in[k * step] : T{0}, all);
      if (k < length) out[k * step] = sum;
      total += all;
    }
    return;
  }
  for (int k = rank; k < length; k += Group) top = fmax(top, in[k * step]);
  top = reduce_group<Group>(top, [](T a, T b) { return fmax(a, b); });
  for (int k = rank; k < length; k += Group) total += ::exp(in[k * step] - top);
  const T scale = 1 / reduce_group<Group>(total, plus);
  for (int k = rank; k < length; k += Group) out[k * step] = ::exp(in[k * step] - top) * scale;
}

}  // namespace

template <class T>
void over_lines(LineJob job, int group, const T* in, T* out, int64_t rows, int64_t cols, Per per) {
  const bool by_row = per == Per::row;
  const int64_t lines = by_row ? rows : cols;
  const int block = group > threads ? group : threads;
  const auto kernel = group == 1     ? each_line<1, T>
                      : group == 32  ? each_line<32, T>
                      : group == 256 ? each_line<256, T>
                                     : each_line<1024, T>;
  kernel<<<(lines * group + block - 1) / block, block>>>(job, in, out, lines, by_row ? cols : rows, by_row ? cols : 1,
                                                         by_row ? 1 : cols);
}

template <class T>
void combine(char op, const T* a, const T* b, T* out, int64_t size, int64_t b_size) {
  launch_each(size, [=, repeats = b_size != size, period = static_cast<unsigned>(b_size)] __device__(unsigned i) {
    const T x = __ldg(a + i), y = __ldg(b + (repeats ? i % period : i));
    out[i] = op == '*' ? x * y : x + y;
  });
}

template <class T>
void gather_rows(const T* a, const int64_t* rows, T* out, int64_t count, int64_t cols) {
  launch_each(count * cols, [=, n = static_cast<unsigned>(cols)] __device__(unsigned i) {
    out[i] = __ldg(a + __ldg(rows + i / n) * n + i % n);
  });
}

int64_t scatter_workspace(int64_t count) {
  std::size_t bytes = 0;
  int* const none = nullptr;
  cub::DeviceRadixSort::SortPairs(nullptr, bytes, none, none, none, none, static_cast<int>(count));
  return 16 * count + static_cast<int64_t>(bytes);
}

template <class T>
void scatter_add_rows(const T* values, const int64_t* rows, T* a, int64_t count, int64_t cols, int64_t targets,
                      void* workspace) {
  int *const keys = static_cast<int*>(workspace), *const entries = keys + count;
  int *const sorted = entries + count, *const order = sorted + count;
  launch_each(count, [=] __device__(unsigned i) { keys[i] = __ldg(rows + i), entries[i] = i; });
  std::size_t bytes = scatter_workspace(count) - 16 * count;
  cub::DeviceRadixSort::SortPairs(order + count, bytes, keys, sorted, entries, order, static_cast<int>(count), 0,
                                  std::bit_width(static_cast<std::uint64_t>(targets)));
  launch_each(count * cols, [=, n = static_cast<unsigned>(cols)] __device__(unsigned i) {
    const int key = __ldg(sorted + i / n);
    if (i >= n && __ldg(sorted + i / n - 1) == key) return;
    T sum = 0;
    for (unsigned k = i / n; k < count && __ldg(sorted + k) == key; ++k)
      sum += __ldg(values + int64_t{order[k]} * n + i % n);
    a[int64_t{key} * n + i % n] += sum;
  });
}

void step_solution(int n, const double* rr, const double* pq, const double* p, const double* q, double* x, double* r) {
  launch_each(n, [=] __device__(unsigned i) {
    const double alpha = __ldg(rr) / __ldg(pq), moved = x[i] + alpha * p[i];
    r[i] -= alpha * q[i];
    x[i] = moved;
  });
}

void step_direction(int n, const double* new_rr, const double* rr, const double* r, double* p) {
  launch_each(n, [=] __device__(unsigned i) { p[i] = r[i] + __ldg(new_rr) / __ldg(rr) * p[i]; });
}

#define GABLE_INSTANTIATE(T)                                                   \
  template void over_lines(LineJob, int, const T*, T*, int64_t, int64_t, Per); \
  template void combine(char, const T*, const T*, T*, int64_t, int64_t);       \
  template void gather_rows(const T*, const int64_t*, T*, int64_t, int64_t);   \
  template void scatter_add_rows(const T*, const int64_t*, T*, int64_t, int64_t, int64_t, void*);
GABLE_INSTANTIATE(float)
GABLE_INSTANTIATE(double)

}  // namespace gable::bench::plain
