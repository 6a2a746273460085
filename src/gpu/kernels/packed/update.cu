// P += factor x xᵀ, or with `two_vectors` factor (x yᵀ + y xᵀ). Rows start anywhere, so the matrix is taken as one
// array: a thread takes `depth` aligned packs of 16 bytes and works out their rows. Each byte is read and written once.
#include "gpu/kernels/memory.cuh"
#include "gpu/kernels/packed/arguments.hpp"

namespace gable::detail::gpu {

constexpr int width = 16 / sizeof(T), tile = packed_threads * depth * width;

struct PackedPosition {
  int row, col;

  __device__ explicit PackedPosition(int64_t at) {
    row = static_cast<int>(sqrtf(2 * static_cast<float>(at)));
    while (packed_offset(row) > at) --row;
    while (packed_offset(row + 1) <= at) ++row;
    col = static_cast<int>(at - packed_offset(row));
  }
  __device__ void advance() {
    if (++col <= row) return;
    col = 0;
    ++row;
  }
};

__device__ inline T change_at(const PackedUpdateArguments& args, T factor, int row, int col) {
  const T change = factor * args.x.at<T>(row) * (two_vectors ? args.y : args.x).at<T>(col);
  return two_vectors ? change + factor * args.y.at<T>(row) * args.x.at<T>(col) : change;
}

/// A tile that reaches past either end of the array.
__device__ inline void update_edge(const PackedUpdateArguments& args, T factor, int64_t start) {
  T* p = static_cast<T*>(args.p);
  const auto index = [&](int k) { return start + k * packed_threads + threadIdx.x; };
  T values[depth * width];
#pragma unroll
  for (int k = 0; k < depth * width; ++k) {
    const int64_t at = smaller(larger<int64_t>(index(k), 0), args.size - 1);
    const PackedPosition position(at);
    values[k] = at == index(k) ? p[at] + change_at(args, factor, position.row, position.col) : 0;
  }
#pragma unroll
  for (int k = 0; k < depth * width; ++k) {
    if (index(k) >= 0 && index(k) < args.size) p[index(k)] = values[k];
  }
}

GABLE_KERNEL(update, PackedUpdateArguments, packed_threads) {
  T* p = static_cast<T*>(args.p);
  const T factor = args.factor.as<T>();
  for (int64_t start = int64_t{blockIdx.x} * tile - args.lead; start < args.size; start += int64_t{gridDim.x} * tile) {
    if (start < 0 || start + tile > args.size) {
      update_edge(args, factor, start);
      continue;
    }
    const auto pack_start = [&](int d) { return start + (d * packed_threads + threadIdx.x) * width; };
    Pack<T, width> packs[depth];
#pragma unroll
    for (int d = 0; d < depth; ++d) packs[d] = load_pack<width, Cache::streaming>(p + pack_start(d));
#pragma unroll
    for (int d = 0; d < depth; ++d) {
      PackedPosition at(pack_start(d));
      if (at.col + width <= at.row + 1) {
#pragma unroll
        for (int k = 0; k < width; ++k) packs[d][k] += change_at(args, factor, at.row, at.col + k);
      } else {
#pragma unroll
        for (int k = 0; k < width; ++k) {
          packs[d][k] += change_at(args, factor, at.row, at.col);
          at.advance();
        }
      }
      store_pack<Cache::streaming>(p + pack_start(d), packs[d]);
    }
  }
}

}  // namespace gable::detail::gpu
