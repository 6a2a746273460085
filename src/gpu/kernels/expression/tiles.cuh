#pragma once

// Mixed layouts. A block takes a tile of the last two axes: the inputs that lie across the pass are read down the
// tile's columns into shared memory, and then everything runs along its rows. All of a tile's loads are in flight
// together, and each element moves once.
#include "gpu/kernels/expression/line_totals.cuh"

namespace gable::detail::gpu::fused {

__device__ inline void run_tile(const Arguments& args, Staged& staged, Position corner, Accumulators& totals) {
  constexpr int per_thread = tile_items / block_threads / pack_size;
  const Geometry& g = args.geometry;
  const int height = 1 << g.across;
  const int width = 1 << g.along;
  const int pitch = width + larger(1, 32 >> g.across);  // a warp that reads down the tile meets 32 banks
  const int rows = smaller<Index>(height, static_cast<Index>(g.middle.value) - corner.j);
  const int cols = smaller<Index>(width, static_cast<Index>(g.inner.value) - corner.k);

  Inputs<pack_size> inputs[per_thread];
  const int down = threadIdx.x * pack_size & (height - 1);
  const int first_col = threadIdx.x * pack_size >> g.across;
  const int col_step = block_threads * pack_size >> g.across;
#pragma unroll
  for (int n = 0; n < per_thread; ++n) {
    const int col = first_col + n * col_step;
    if (down < rows && col < cols) inputs[n].load_crossing(args, {corner.i, corner.j + down, corner.k + col});
  }
  const int over = threadIdx.x * pack_size & (width - 1);
  const int first_row = threadIdx.x * pack_size >> g.along;
  const int row_step = block_threads * pack_size >> g.along;
  const int own_rows = over < cols ? rows - first_row : 0;
  const auto place = [&](int n) { return Position{corner.i, corner.j + first_row + n * row_step, corner.k + over}; };
#pragma unroll
  for (int n = 0; n < per_thread; ++n) {
    if (n * row_step < own_rows) inputs[n].load_direct(args, place(n));
  }
#pragma unroll
  for (int n = 0; n < per_thread; ++n) {
#pragma unroll
    for (int v = 0; v < pack_size; ++v) inputs[n].stage(staged, (down + v) * pitch + first_col + n * col_step, v);
  }
  __syncthreads();

#pragma unroll
  for (int n = 0; n < per_thread; ++n) inputs[n].unstage(staged, (first_row + n * row_step) * pitch + over);
#pragma unroll
  for (int n = 0; n < per_thread; ++n) {
    if (n * row_step >= own_rows) continue;
    Outputs<pack_size> outputs;
#pragma unroll
    for (int v = 0; v < pack_size; ++v) compute(args, inputs[n], place(n), v, outputs, totals);
    outputs.store(args, place(n));
  }
}

GABLE_KERNEL(tiles, Arguments, block_threads, least_blocks) {
  __shared__ Staged staged;
  const Geometry& g = args.geometry;
  const Index down = ((static_cast<Index>(g.middle.value) - 1) >> g.across) + 1;
  const Index over = ((static_cast<Index>(g.inner.value) - 1) >> g.along) + 1;
  const Index count = quotient<Index>(quotient<Index>(static_cast<Index>(g.size), g.inner), g.middle) * down * over;
  Accumulators totals;
  for (Index tile = blockIdx.x; tile < count; tile += gridDim.x) {
    if (tile != blockIdx.x) __syncthreads();
    const Index strip = tile / over;
    run_tile(args, staged, {strip / down, strip % down << g.across, tile % over << g.along}, totals);
    totals.fold();
    if constexpr (sizeof(Index) == 4 && reduction_count == 0) break;  // the grid covers it all
  }
  if constexpr (reduction_count > 0) finish_line(args, totals, block_threads, 0, blockIdx.x);
}

}  // namespace gable::detail::gpu::fused
