// X W for an X of very many rows and exactly n columns, on the tensor cores that take doubles. The blocks, all
// resident, keep W in shared memory and take tiles of `height` rows through a ring of `stages`. A warp changes 16 rows
// of a tile at a time, in place. X is read once and the result is written once. The last rows come first, since the
// Gram matrix's pass has left them in the cache.
//
// A product with the inverse of R loses as many digits as R's condition number has. With `corrected`, one step of
// refinement wins them back, for a condition number of up to 1e8.
//
// Parameters: T, n, height, stages, threads, x_access, out_access, triangular, corrected.
#include "gpu/kernels/dense/double_cores.cuh"
#include "gpu/kernels/dense/tile.cuh"
#include "gpu/kernels/tall/arguments.hpp"

namespace gable::detail::gpu::dense {

using Input = Tile<T, 1, height, n, x_access, threads>;
using Result = Tile<T, 1, height, n, out_access, threads>;
static_assert(Input::line_pitch == Result::line_pitch && height % (threads / 2) == 0);

constexpr int bands = ceil_div(n, 8), squares = kept_squares(bands, triangular);
constexpr int run = !Input::columnwise && n % 2 == 0 ? 2 : 1;

/// Of a square of 8 × 8, lane 4g + t has rows 2t and 2t + 1 of column g. With the terms in that order, one product's
/// sums lie as the next one's left factor must.
using Square = Pack<double, 2>[32];
/// Of 16 rows, lane 4g + t has columns 2t and 2t + 1 of each band of 8, in rows g and g + 8.
using Rows = double[2][bands][2];

__device__ constexpr int square_at(int down, int across) {
  return triangular ? across * (across + 1) / 2 + down : across * bands + down;
}

__device__ inline void keep_matrix(const double* from, double sign, Square* to) {
#pragma unroll 4
  for (int e = threadIdx.x; e < 64 * bands * bands; e += threads) {
    const int i = e / (8 * bands), j = e % (8 * bands);
    if (triangular && i / 8 > j / 8) continue;
    to[square_at(i / 8, j / 8)][j % 8 * 4 + i % 8 / 2][i % 2] = i < n && j < n ? sign * from[i * n + j] : 0;
  }
}

__device__ __forceinline__ void add_product(Rows& sums, const Rows& x, const Square* w) {
#pragma unroll
  for (int down = 0; down < bands; ++down) {
#pragma unroll
    for (int across = triangular ? down : 0; across < bands; ++across) {
      const Pack<double, 2> pair = w[square_at(down, across)][lane_id()];
#pragma unroll
      for (int e = 0; e < 2; ++e)
        multiply_16x8(sums[0][across], sums[1][across], x[0][down][e], x[1][down][e], pair[e]);
    }
  }
}

/// Calls `visit` with the places of each of this lane's runs, in the tile and in `held`.
template <class Visit>
__device__ __forceinline__ void for_each_run(T* rows, Rows& held, const Visit& visit) {
#pragma unroll
  for (int e = 0; e < 4 * bands; e += run) {
    const int half = e / (2 * bands), band = e / 2 % bands;
    const int row = 8 * half + lane_id() / 4, col = 8 * band + lane_id() % 4 * 2 + e % 2;
    if (8 * band + 8 <= n || col < n) visit(rows + Input::place(row, col), &held[half][band][e % 2]);
  }
}

__device__ inline void transform_rows(T* rows, const Square* w) {
  Rows x = {}, y = {};
  for_each_run(rows, x, [](const T* from, double* to) {
    const Pack<T, run> pack = load_pack<run>(from);
#pragma unroll
    for (int e = 0; e < run; ++e) to[e] = pack[e];
  });
  add_product(y, x, w);
  if constexpr (corrected) {
    add_product(x, y, w + squares);
    sync_warp();  // or else the compiler keeps all of W in registers from the first product
    add_product(y, x, w);
  }
  for_each_run(rows, y, [](T* to, const double* from) {
    Pack<T, run> pack;
#pragma unroll
    for (int e = 0; e < run; ++e) pack[e] = static_cast<T>(from[e]);
    store_pack(to, pack);
  });
}

GABLE_KERNEL(transform, TransformArguments, threads) {
  T* const ring = dynamic_shared<T>();
  Square* const w = reinterpret_cast<Square*>(ring + stages * Input::size);
  const int64_t step = int64_t{gridDim.x} * height, last_row = (ceil_div(args.rows, height) - 1 - blockIdx.x) * height;
  const auto valid_rows = [&](int64_t row) { return static_cast<int>(smaller<int64_t>(height, args.rows - row)); };
  const auto fetch = [&](int64_t row, int stage) {
    if (row >= 0) Input(args.x, row * args.x.row_stride, 1, valid_rows(row)).fetch(ring + stage * Input::size);
    close_copy_group();
  };

#pragma unroll 1
  for (int stage = 0; stage < stages - 1; ++stage) fetch(last_row - stage * step, stage);
  keep_matrix(args.w, 1, w);
  if constexpr (corrected) keep_matrix(args.r, -1, w + squares);
  int stage = 0;
  for (int64_t row = last_row; row >= 0; row -= step) {
    await_copies<stages - 2>();
    fetch(row - (stages - 1) * step, stage == 0 ? stages - 1 : stage - 1);
    T* const tile = ring + stage * Input::size;
#pragma unroll 1
    for (int first = 16 * warp_id(); first < height; first += threads / 2)
      transform_rows(tile + Input::place(first, 0), w);
    __syncthreads();
    Result(args.out, row * args.out.row_stride, 1, valid_rows(row)).write(tile);
    stage = stage == stages - 1 ? 0 : stage + 1;
  }
}

}  // namespace gable::detail::gpu::dense
