#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/dense/double_cores.cuh"
#include "gpu/kernels/memory.cuh"
#include "gpu/kernels/nearest/arguments.hpp"

// Fine scores of floats: |q|² + |p|² − 2 q·p from a common origin, on the tensor cores that take doubles. The rows of
// one side are packed first. A warp then streams 32 rows of the other past a tile of them, which it reads through the
// caches with no barrier.
//
// Parameters: `squares`, the even number of eights of rows in a tile; the `width` of a load; and `group`. If that is 0,
// the queries are streamed, and each score is stored as a double. Otherwise the points are, and the least score of each
// group of them is stored as a float.
namespace gable::detail::gpu {

constexpr int lane_rows = fine_rows / 8, steps = fine_chunk / 4;

__device__ inline int64_t own_task() { return int64_t{blockIdx.x} * (nearest_threads / 32) + warp_id(); }

/// A lane's coordinates of a chunk, one for each step of the product.
using Chunk = Pack<float, steps>;

/// L2 fetches 256 bytes for it, since DRAM is slow to give 64 from each of many rows.
__device__ inline Chunk load_chunk(const float* from) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  Chunk chunk;
  asm volatile("ld.global.L2::256B.v4.f32 {%0, %1, %2, %3}, [%4];"
               : "=f"(chunk[0]), "=f"(chunk[1]), "=f"(chunk[2]), "=f"(chunk[3])
               : "l"(from));
  return chunk;
#else
  return load_pack<steps>(from);
#endif
}

__device__ inline Chunk read_chunk(const float* row, int first, int dims) {
  Chunk chunk = {};
  const int own = first + lane_id() % 4 * width;
  if constexpr (width == steps) return own < dims ? load_chunk(row + own) : chunk;
#pragma unroll
  for (int step = 0; step < steps; ++step) chunk[step] = 4 * step < dims - own ? (row + own)[4 * step] : 0;
  return chunk;
}

/// Where a lane finds its coordinates of the first 16 rows of a tile. The rest follow, and then those of the next step.
__device__ inline double* packed_tile(const FineScoring& args, int64_t tile) {
  return args.packed + tile * round_up(args.dims, fine_chunk) * 8 * squares + 2 * lane_id();
}

// A warp takes 8 rows. One that is past the end is infinitely far.
GABLE_KERNEL(pack, FineScoring, nearest_threads) {
  constexpr int ahead = 4;
  if (own_task() >= args.tiles * squares) return;
  const int row = 8 * own_task() + lane_id() / 4, square = own_task() % squares;
  const float* const from = row < args.packed_count ? args.unpacked + int64_t{row} * args.dims : args.origin;
  double* to = packed_tile(args, own_task() / squares) + square / 2 * 64 + square % 2;
  double sum = 0;
#pragma unroll 1
  for (int first = 0; first < args.dims; first += ahead * fine_chunk) {
    Chunk own[ahead], origin[ahead];
#pragma unroll
    for (int c = 0; c < ahead; ++c) {
      own[c] = read_chunk(from, first + c * fine_chunk, args.dims);
      origin[c] = read_chunk(args.origin, first + c * fine_chunk, args.dims);
    }
#pragma unroll
    for (int e = 0; e < ahead * steps; ++e, to += 32 * squares) {
      const double x = double{own[e / steps][e % steps]} - origin[e / steps][e % steps];
      if (first + e / steps * fine_chunk < args.dims) *to = -2 * x;
      sum += x * x;
    }
  }
  sum = reduce_lanes<4>(sum);
  if (lane_id() % 4 != 0) return;
  args.packed_squares[row] = row < args.packed_count ? sum : op::highest<double>();
  if (group > 0) static_cast<float*>(args.query_squares)[row] = static_cast<float>(sum);
}

/// A lane has consecutive streamed rows, and two neighbouring packed rows of each square.
struct FineScores {
  double sums[lane_rows][squares][2], streamed_squares[lane_rows];
  int64_t first_streamed;
  int first_packed;

  __device__ double at(int m, int n, int e) const { return sums[m][n][e] + streamed_squares[m]; }

  __device__ __forceinline__ void add_step(const Chunk (&own)[lane_rows], const Chunk& origin, const double* packed,
                                           int step) {
    double a[lane_rows], b[squares];
#pragma unroll
    for (int n = 0; n < squares; n += 2) {
      const Pack<double, 2> pair = load_pack<2>(packed + 32 * (step * squares + n));
      b[n] = pair[0], b[n + 1] = pair[1];
    }
#pragma unroll
    for (int m = 0; m < lane_rows; ++m) {
      a[m] = double{own[m][step]} - origin[step];
      streamed_squares[m] += a[m] * a[m];
    }
    dense::multiply_squares(sums, a, b);
  }

  __device__ __forceinline__ void store_all(const FineScoring& args) const {
#pragma unroll
    for (int m = 0; m < lane_rows; ++m) {
      const int64_t i = first_streamed + m;
      if (i >= args.streamed_count) break;
      if (first_packed == 0) static_cast<double*>(args.query_squares)[i] = streamed_squares[m];
      double* const to = static_cast<double*>(args.scores) + i * args.groups + first_packed;
#pragma unroll
      for (int n = 0; n < squares; ++n) {
        if (first_packed + 8 * n < args.groups) store_pack(to + 8 * n, Pack<double, 2>{{at(m, n, 0), at(m, n, 1)}});
      }
    }
  }

  template <int Group>
  __device__ __forceinline__ void store_least(const FineScoring& args) const {
#pragma unroll
    for (int e = 0; e < 2 * squares; ++e) {
      const int64_t i = first_packed + e / 2 * 8 + e % 2;
#pragma unroll
      for (int m = 0; m < lane_rows; m += Group) {
        float least = op::highest<float>();
#pragma unroll
        for (int r = m; r < smaller(m + Group, lane_rows); ++r)
          least = fminf(least, static_cast<float>(at(r, e / 2, e % 2)));
#pragma unroll
        for (int rows = lane_rows; rows < Group; rows *= 2)
          least = fminf(least, shuffle_xor(least, rows / lane_rows * 4));
        const int64_t point = first_streamed + m;
        if (i < args.packed_count && point < args.streamed_count && point % Group == 0)
          static_cast<float*>(args.scores)[i * args.groups + point / Group] = least;
      }
    }
  }
};

GABLE_KERNEL(score, FineScoring, nearest_threads, squares > 4 ? 2 : squares > 2 ? 3 : 4) {
  const unsigned task = own_task(), tile = task % args.tiles;
  if (int64_t{task / args.tiles} * fine_rows >= args.streamed_count) return;
  FineScores scores;
  scores.first_streamed = int64_t{task / args.tiles} * fine_rows + lane_id() / 4 * lane_rows;
  scores.first_packed = 8 * squares * tile + lane_id() % 4 * 2;

  // The next chunk is read while this one is multiplied. A row past the end repeats the last.
  const float* rows[lane_rows];
  Chunk own[lane_rows], origin = read_chunk(args.origin, 0, args.dims);
#pragma unroll
  for (int m = 0; m < lane_rows; ++m) {
    rows[m] = args.streamed + smaller(scores.first_streamed + m, args.streamed_count - 1) * args.dims;
    own[m] = read_chunk(rows[m], 0, args.dims);
    scores.streamed_squares[m] = 0;
  }
#pragma unroll
  for (int n = 0; n < squares; ++n) {
    const Pack<double, 2> start = load_pack<2>(args.packed_squares + scores.first_packed + 8 * n);
    for (auto& row : scores.sums) row[n][0] = start[0], row[n][1] = start[1];
  }
  const double* packed = packed_tile(args, tile);
  int first = 0;
#pragma unroll 1
  for (; first + (width == 1 ? fine_chunk - 4 : 0) < args.dims; packed += 32 * steps * squares) {
    first += fine_chunk;
    Chunk next[lane_rows];
#pragma unroll
    for (int m = 0; m < lane_rows; ++m) next[m] = read_chunk(rows[m], first, args.dims);
#pragma unroll
    for (int step = 0; step < steps; ++step) scores.add_step(own, origin, packed, step);
    origin = read_chunk(args.origin, first, args.dims);
#pragma unroll
    for (int m = 0; m < lane_rows; ++m) own[m] = next[m];
  }
#pragma unroll
  for (int step = 0; step < (width == 1 ? steps - 1 : 0); ++step) {
    if (first + 4 * step < args.dims) scores.add_step(own, origin, packed, step);
  }

  for (double& square : scores.streamed_squares) square = reduce_lanes<4>(square);
  group == 0 ? scores.store_all(args) : scores.store_least<larger<int>(group, 1)>(args);
}

}  // namespace gable::detail::gpu
