// `solve` or `inverse` of each small item, divided as tile.cuh says: it scales, factors, screens and substitutes in
// registers, by the method of portable/systems.hpp. It reads A once for each `chunk` columns, and B and X once.
//
// Further parameter: chunk.
#include "gpu/kernels/factor/elimination.cuh"
#include "gpu/kernels/factor/sweep.cuh"

namespace gable::detail::gpu {

using Matrices = Tile<n, width>;

/// The largest of some magnitudes, to 20 bits or more: doubles are compared by their high words, which is much quicker.
class Peak {
 public:
  __device__ void add(T x) {
    const Real size = is_complex_number<T> ? taxicab(x) : real_part(x);
    if constexpr (sizeof size == 4) {
      single_ = fmax(single_, fabs(size));
    } else {
      high_ = larger(high_, static_cast<int>(__double_as_longlong(size) >> 32) & 0x7fffffff);
    }
  }
  __device__ Real value() const {
    return sizeof(Real) == 4 ? single_ : __longlong_as_double(static_cast<long long>(high_) << 32);
  }

 private:
  Real single_ = 0;
  int high_ = 0;
};

/// Each lane finds the scales of the columns that have the numbers of its rows. False if a row is too faint.
__device__ __forceinline__ bool read_scaled(const Matrices& tile, T (&a)[slots][n], Real (&col_scales)[slots],
                                            Real (&row_scales)[slots]) {
  Real sums[slots] = {};
  int excess = 0;
#pragma unroll
  for (int s = 0; s < slots; ++s) {
    const int own = smaller(row_of(s), n - 1);
    tile.read_row(own, a[s]);
    Peak col_peak, row_peak;
#pragma unroll
    for (int k = 0; k < n; ++k) {
      col_peak.add(tile.row(k)[own]);
      row_peak.add(a[s][k]);
    }
    col_scales[s] = scale_for(col_peak.value());
    if (row_of(s) < n) excess += exponent_of(col_peak.value()) - exponent_of(row_peak.value());
  }
  excess = reduce_lanes<lanes>(excess);
#pragma unroll
  for (int s = 0; s < slots; ++s) col_scales[s] = scales_columns(excess, n) ? col_scales[s] : 1;
#pragma unroll
  for (int j = 0; j < n; ++j) {
    const Real scale = from_member(col_scales[j / lanes], j % lanes);
#pragma unroll
    for (int s = 0; s < slots; ++s) sums[s] += taxicab(a[s][j] *= scale);
  }
  bool in_range = true;
#pragma unroll
  for (int s = 0; s < slots; ++s) {
    in_range = in_range && sums[s] >= faintest_row<Real>;
    row_scales[s] = scale_for(sums[s]);
#pragma unroll
    for (int j = 0; j < n; ++j) a[s][j] *= row_scales[s];
  }
  return in_range;
}

/// Hands each row's value to the lane that has the row at its position.
__device__ inline void move_to_positions(const Matrices& tile, const int (&position)[slots], Real (&values)[slots]) {
  sync_warp();
#pragma unroll
  for (int s = 0; s < slots; ++s) {
    if (row_of(s) < n) tile.row(position[s])[0] = values[s];
  }
  sync_warp();
#pragma unroll
  for (int s = 0; s < slots; ++s) values[s] = real_part(tile.row(smaller(row_of(s), n - 1))[0]);
}

/// Whether the item passes the screen, as far as this lane can tell. A bad pivot makes the probe infinite or NaN.
__device__ __forceinline__ bool passes_screen(const T (&a)[slots][n], const Divisor<T> (&diagonal)[slots],
                                              const Real (&row_scales)[slots]) {
  T probe[slots] = {}, rest[slots] = {};
#pragma unroll
  for (int k = 0; k < n; ++k) {
    const T pushed = pushed_out(probe[k / lanes], 1), known = from_member(pushed, k % lanes);
#pragma unroll
    for (int s = 0; s < slots; ++s) {
      if (s == k / lanes && row_of(s) == k) probe[s] = pushed;
      if (s >= k / lanes && row_of(s) > k) accumulate(probe[s], -a[s][k], known);
    }
  }
  Real size = 0;
  Peak peak;
#pragma unroll
  for (int k = n - 1; k >= 0; --k) {
    const int holder = k / lanes;
    const T known = from_member(diagonal[holder].into(pushed_out(rest[holder], taxicab(probe[holder]))), k % lanes);
    size += taxicab(known);
#pragma unroll
    for (int s = 0; s < slots; ++s) {
      if (s > holder || row_of(s) > k) continue;
      accumulate(rest[s], -a[s][k], known);
      peak.add(a[s][k]);
    }
  }
  Real least = row_scales[0], most = least;
#pragma unroll
  for (int s = 1; s < slots; ++s) least = fmin(least, row_scales[s]), most = fmax(most, row_scales[s]);
  least = reduce_lanes<lanes>(least, [](Real x, Real y) { return fmin(x, y); });
  return size < largest_inverse(1 / (greedy_margin * epsilon_of<Real>), least, most, n) && peak.value() <= most_growth;
}

/// The greedy probe may be far too high. This takes the whole inverse, and is for the rare warp that it leaves in
/// doubt.
__device__ __forceinline__ bool has_small_inverse(const Systems& systems, const T (&a)[slots][n],
                                                  const Divisor<T> (&diagonal)[slots],
                                                  const Real (&row_scales)[slots]) {
  Real squares = 0;
#pragma unroll 1
  for (int c = 0; c < n; ++c) {
    T x[slots];
#pragma unroll
    for (int s = 0; s < slots; ++s) x[s] = T(row_of(s) == c);
    sweep<true>(Sweep::unit, a, diagonal, x);
    sweep<false>(Sweep::stored, a, diagonal, x);
#pragma unroll
    for (int s = 0; s < slots; ++s) squares += row_of(s) < n ? squared_magnitude(x[s]) : 0;
  }
  Peak peak;
  Systems::Summary own{squares};
#pragma unroll
  for (int s = 0; s < slots; ++s) {
#pragma unroll
    for (int k = s * lanes; k < n; ++k) peak.add(row_of(s) <= k ? a[s][k] : T{});
    own = own + Systems::Summary{0, peak.value(), row_scales[s], row_scales[s]};
  }
  return systems.passes<T>(reduce_lanes<lanes>(own));
}

// Left to itself, the compiler gives these orders just over 128 registers, which costs a quarter of the warps.
constexpr int least_blocks = sizeof(T) == 8 && n > 20 && n <= 26 ? 512 / small_factor_threads : 0;

GABLE_KERNEL(solve_items, SmallSystemArguments, small_factor_threads, least_blocks) {
  const Matrices matrix(args.tiling);
  const Tile<chunk, 1> columns(args.tiling);
  const Share share = own_share(args.tiling, larger<int64_t>(ceil_div(args.systems.cols, chunk), 1));
  const int64_t first = share.first;
  const int items = share.items;
  if (items <= 0) return;

  matrix.fetch(args.a, first, items);
  T a[slots][n];
  Real col_scales[slots], row_scales[slots], sources[slots];
  int position[slots];
  const bool in_range = read_scaled(matrix, a, col_scales, row_scales);
#pragma unroll
  for (int s = 0; s < slots; ++s) {
    position[s] = row_of(s) < n ? unplaced : n;
    sources[s] = static_cast<Real>(row_of(s));
  }
  eliminate(a, position);

  move_to_positions(matrix, position, sources);
  move_to_positions(matrix, position, row_scales);
  sync_warp();
#pragma unroll
  for (int s = 0; s < slots; ++s) {
    if (row_of(s) < n) matrix.write_row(position[s], [&](int j) { return a[s][j]; });
  }
  sync_warp();
  Divisor<T> diagonal[slots];
#pragma unroll
  for (int s = 0; s < slots; ++s) {
    const int i = smaller(row_of(s), n - 1);
    matrix.read_row(i, a[s]);
    diagonal[s] = Divisor<T>(matrix.row(i)[i]);
  }
  sync_warp();

  bool passes = passes_screen(a, diagonal, row_scales);
  if (share.part == 0 && ballot(!passes && own_item() < items) != 0)
    passes = has_small_inverse(args.systems, a, diagonal, row_scales) || passes;
  const int doubters = reduce_lanes<lanes>(passes && in_range ? 0 : 1);
  if (share.part == 0 && member() == 0 && own_item() < items) {
    args.systems.report(first + own_item(), doubters == 0 ? Verdict::solved : Verdict::doubtful);
  }

  const bool identity = args.b.data == nullptr;
  const int64_t left = share.part * chunk;
  const int cols = static_cast<int>(smaller<int64_t>(args.systems.cols - left, chunk));
  if (!identity) columns.fetch(from_column(args.b, left), first, items, false, cols);
#pragma unroll 1
  for (int c = 0; c < cols; ++c) {
    T x[slots];
#pragma unroll
    for (int s = 0; s < slots; ++s) {
      const int source = static_cast<int>(sources[s]);
      x[s] = (identity ? T(source == left + c) : columns.row(source)[c]) * row_scales[s];
    }
    sweep<true>(Sweep::unit, a, diagonal, x);
    sweep<false>(Sweep::stored, a, diagonal, x);
    sync_warp();
#pragma unroll
    for (int s = 0; s < slots; ++s) {
      if (row_of(s) < n) columns.row(row_of(s))[c] = x[s] * col_scales[s];
    }
  }
  columns.flush(from_column(args.x, left), first, items, cols);
}

}  // namespace gable::detail::gpu
