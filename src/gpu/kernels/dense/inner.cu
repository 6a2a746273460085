// AᵀB for A and B of very many rows, and of exactly m and n columns. The blocks, all resident, take tiles of `depth`
// rows in turn, through a ring of `stages` in shared memory that keeps the next ones on their way. Each input is read
// once. With `gram` it is the Gram matrix of A, or of A and a B of `joined` columns beside it. A block leaves its m × n
// sums, in double, for finish.cu.
//
// Parameters: T, Sum, m, n, gram, joined, tensor, tile_m, tile_n, depth, stages, threads, a_access, b_access.
#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/dense/inner_sums.cuh"

namespace gable::detail::gpu::dense {

using A = Tile<T, 1, depth, m - joined, a_access, threads>;
using B = Tile<T, 1, depth, joined ? joined : n, b_access, threads>;
constexpr bool reads_b = !gram || joined;

template <bool Tensor, bool Joined>
struct SumsFor {
  using type = TensorSums<A, B, gram != 0, tile_m, tile_n, threads>;
};
template <>
struct SumsFor<true, true> {
  using type = TensorSums<JoinedTiles<A, B>, JoinedTiles<A, B>, true, tile_m, tile_n, threads>;
};
template <>
struct SumsFor<false, false> {
  using type = RegisterSums<A, B, Sum, tile_m, tile_n, threads>;
};
using Sums = SumsFor<tensor != 0, joined != 0>::type;

/// Adds up the slices' sums, in a fixed order.
__device__ inline void leave_sums(const Sums& sums, double* partial) {
  constexpr int helpers = Sums::slices >= 32 ? 16 : 1;
  double* const shared = dynamic_shared<double>();
#pragma unroll
  for (int first = 0; first < Sums::count; first += sums_at_once) {
    __syncthreads();
#pragma unroll
    for (int e = 0; e < sums_at_once; ++e) {
      if (first + e < Sums::count) shared[e * threads + threadIdx.x] = sums.total(first + e);
    }
    __syncthreads();
    const int tasks = smaller(sums_at_once, Sums::count - first) * Sums::owners, helper = threadIdx.x % helpers;
#pragma unroll 1
    for (int round = 0; round < tasks; round += threads / helpers) {
      const int task = round + threadIdx.x / helpers, e = task / Sums::owners, owner = task % Sums::owners;
      double total = 0;
      if (task < tasks) {
#pragma unroll 8
        for (int slice = helper; slice < Sums::slices; slice += helpers)
          total += shared[e * threads + slice * Sums::owners + owner];
      }
      total = reduce_lanes<helpers>(total);
      const Cell cell = Sums::cell(owner, first + e);
      if (task < tasks && helper == 0 && cell.i < m && cell.j < n && !(gram && cell.j < cell.i))
        partial[cell.i * n + cell.j] = total;
    }
  }
}

GABLE_KERNEL(sum_inner, InnerArguments, threads) {
  constexpr int b_offset = reads_b ? A::size : 0, stage_size = b_offset + B::size;
  T* const ring = dynamic_shared<T>();
  const int64_t step = int64_t{gridDim.x} * depth, first_row = int64_t{blockIdx.x} * depth;

  const auto fetch = [&](int64_t row, int stage) {
    if (row < args.rows) {
      const int valid_rows = smaller<int64_t>(depth, args.rows - row);
      A(args.a, row * args.a.row_stride, 1, valid_rows).fetch(ring + stage * stage_size);
      if (reads_b) B(args.b, row * args.b.row_stride, 1, valid_rows).fetch(ring + stage * stage_size + b_offset);
    }
    close_copy_group();
  };

#pragma unroll 1
  for (int stage = 0; stage < stages - 1; ++stage) fetch(first_row + stage * step, stage);
  Sums sums;
  int stage = 0;
  for (int64_t row = first_row; row < args.rows; row += step) {
    await_copies<stages - 2>();
    fetch(row + (stages - 1) * step, stage == 0 ? stages - 1 : stage - 1);
    sums.add(ring + stage * stage_size, ring + stage * stage_size + (gram ? 0 : b_offset));
    stage = stage == stages - 1 ? 0 : stage + 1;
  }
  leave_sums(sums, args.partials + int64_t{blockIdx.x} * (m * n));
}

}  // namespace gable::detail::gpu::dense
