// Moves T between packed and dense matrices. A block takes a tile of the lower triangle through shared memory, so that
// both sides move whole cache lines in either layout. Each byte is read once and written once.
#include "gpu/kernels/packed/arguments.hpp"

namespace gable::detail::gpu {

constexpr int side = packed_copy_tile;

struct CopyTile {
  int64_t top, left, n;

  /// Calls `body(i, j)` for the positions of the lower triangle, with neighbouring threads along rows or columns.
  template <class Body>
  __device__ void each(bool along_rows, Body body) const {
#pragma unroll
    for (int slow = threadIdx.x / side; slow < side; slow += packed_threads / side) {
      const int fast = threadIdx.x % side;
      const int64_t i = top + (along_rows ? slow : fast), j = left + (along_rows ? fast : slow);
      if (i < n && j <= i) body(i, j);
    }
  }
};

template <class Body>
__device__ inline void for_each_tile(int64_t n, Body body) {
  const int64_t across = ceil_div(n, side);
  for (int64_t index = blockIdx.x; index < across * across; index += gridDim.x) {
    if (index % across > index / across) continue;
    body(CopyTile{index / across * side, index % across * side, n});
    __syncthreads();
  }
}

__device__ inline T& dense(const PackedCopyArguments& args, int64_t i, int64_t j) {
  return static_cast<T*>(args.a)[i * args.row_stride + j * args.col_stride];
}

GABLE_KERNEL(pack, PackedCopyArguments, packed_threads) {
  __shared__ T staged[side][side + 1];
  const T beta = args.beta.as<T>();
  for_each_tile(args.n, [&](const CopyTile& tile) {
    tile.each(args.row_stride != 1, [&](int64_t i, int64_t j) { staged[i % side][j % side] = dense(args, i, j); });
    __syncthreads();
    tile.each(true, [&](int64_t i, int64_t j) {
      T& out = static_cast<T*>(args.p)[packed_offset(i) + j];
      out = beta == 0 ? staged[i % side][j % side] : staged[i % side][j % side] + beta * out;
    });
  });
}

GABLE_KERNEL(unpack, PackedCopyArguments, packed_threads) {
  __shared__ T staged[side][side + 1];
  for_each_tile(args.n, [&](const CopyTile& tile) {
    tile.each(true, [&](int64_t i, int64_t j) {
      staged[i % side][j % side] = i == j && args.unit ? 1 : static_cast<const T*>(args.p)[packed_offset(i) + j];
    });
    __syncthreads();
    tile.each(args.row_stride != 1, [&](int64_t i, int64_t j) { dense(args, i, j) = staged[i % side][j % side]; });
    tile.each(args.row_stride == 1, [&](int64_t i, int64_t j) {
      if (j < i) dense(args, j, i) = args.symmetric ? staged[i % side][j % side] : 0;
    });
  });
}

GABLE_KERNEL(read_diagonal, PackedDiagonalArguments, packed_threads) {
  const int64_t i = int64_t{blockIdx.x} * packed_threads + threadIdx.x;
  if (i < args.n) args.x.at<T>(i) = static_cast<const T*>(args.p)[packed_offset(i) + i];
}

GABLE_KERNEL(add_to_diagonal, PackedDiagonalArguments, packed_threads) {
  const int64_t i = int64_t{blockIdx.x} * packed_threads + threadIdx.x;
  if (i < args.n) static_cast<T*>(args.p)[packed_offset(i) + i] += args.x.at<T>(i);
}

}  // namespace gable::detail::gpu
