#include <gable/stream.hpp>

#include "kernels/launches.hpp"

namespace gable::test {
namespace {

__global__ void tour_kernel(MatrixSpan<int, Gpu> m, VectorSpan<int, Gpu> seen) {
  auto next = seen.begin();
  for (const int x : m.block(1, 1, 2, 2)) *next++ = x;
  const auto column = m.col(3).read_only();
  for (auto it = column.crbegin(); it != column.crend(); ++it) *next++ = *it;
  auto a = m.row(0), b = m.row(2);
  swap(a, b);
  for (const int x : (a + 3 - 1).first(1)) *next++ = x;
  *next++ = m[1][0];
  *next++ = m.t().at(3, 1);
  *next++ = m.back();
  *next++ = m.cbegin()[9];
}

__global__ void weigh_kernel(VectorSpan<ReadOnly<Voxel>, Gpu, std::int32_t> in, VectorSpan<int, Gpu> out) {
  const Voxel v = in[threadIdx.x];
  out[threadIdx.x] = v.x + 10 * v.y + 100 * v.z;
}

__global__ void add_kernel(MatrixSpan<float, Gpu> m, std::int64_t i, std::int64_t j, float x) { m(i, j) += x; }

__global__ void hold_kernel(volatile int* gate, int patience_ms) {
  for (int step = 0; step < 20 * patience_ms && *gate == 0; ++step) __nanosleep(50'000);
  if (*gate == 0) *gate = -1;
}

__global__ void late_fill_kernel(VectorSpan<float, Gpu> v, float x) {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
  for (int step = 0; step < 20; ++step) __nanosleep(50'000);
  for (std::int64_t i = threadIdx.x; i < v.size(); i += blockDim.x) v[i] = x;
}

}  // namespace

void tour(MatrixSpan<int, Gpu> m, VectorSpan<int, Gpu> seen) {
  tour_kernel<<<1, 1, 0, current_stream().native()>>>(m, seen);
}

void weigh(VectorSpan<ReadOnly<Voxel>, Gpu, std::int32_t> in, VectorSpan<int, Gpu> out) {
  weigh_kernel<<<1, in.size(), 0, current_stream().native()>>>(in, out);
}

void add_at(MatrixSpan<float, Gpu> m, std::int64_t i, std::int64_t j, float x) {
  add_kernel<<<1, 1, 0, current_stream().native()>>>(m, i, j, x);
}

void hold(volatile int* gate, int patience_ms) {
  hold_kernel<<<1, 1, 0, current_stream().native()>>>(gate, patience_ms);
}

void fill_after_letting_others_start(VectorSpan<float, Gpu> v, float x) {
  late_fill_kernel<<<1, 256, 0, current_stream().native()>>>(v, x);
}

}  // namespace gable::test
