// One panel of a large Cholesky factorization: `panel` columns, from their diagonal square down. Every block factors
// that square for itself, which spares a launch and any wait between blocks, and solves `panel_rows` rows below it. It
// reads and writes those rows once, and works in shared memory on strips of 32 columns, from left to right.
//
// Other blocks may still be reading the square, so its factor goes to `squares`; no later step needs it, and
// `place_squares` puts them all where they belong. Rows and columns past the matrix's end hold anything, and reach no
// result. A bad pivot leaves NaN on the diagonal.
#include "gpu/kernels/async_copy.cuh"
#include "gpu/kernels/factor/arguments.hpp"

namespace gable::detail::gpu {

constexpr int strip = 32;
constexpr int pitch = panel + panel_rows;  // of the columns in shared memory
constexpr int threads = panel_threads(panel);
constexpr int width = 16 / sizeof(T);

/// Takes the `done` finished columns out of the next strip. A thread has 4 × 4 elements.
__device__ inline void update_strip(T* s, int done) {
  const int row = done + threadIdx.x / 64 * strip + threadIdx.x % 8 * 4, col = done + threadIdx.x / 8 % 8 * 4;
  if (row >= pitch) return;
  Pack<T, 4> sums[4];
#pragma unroll
  for (int j = 0; j < 4; ++j) sums[j] = load_pack<4>(s + (col + j) * pitch + row);
#pragma unroll 8
  for (int k = 0; k < done; ++k) {
    const Pack<T, 4> left = load_pack<4>(s + k * pitch + row), right = load_pack<4>(s + k * pitch + col);
#pragma unroll
    for (int e = 0; e < 16; ++e) sums[e / 4][e % 4] -= left[e % 4] * right[e / 4];
  }
#pragma unroll
  for (int j = 0; j < 4; ++j) store_pack(s + (col + j) * pitch + row, sums[j]);
}

/// Factors the strip's own square, by one warp with a row in each lane. All else waits for this, so each lane keeps
/// its own pivot up to date and only one shuffle lies between a pivot and the next.
__device__ inline void factor_corner(T* corner, T* reciprocals) {
  const int i = lane_id() % strip;
  T a[strip];
#pragma unroll
  for (int j = 0; j < strip; ++j) a[j] = corner[j * pitch + i];
  T pivot = corner[i * pitch + i];
#pragma unroll
  for (int k = 0; k < strip; ++k) {
    const T reciprocal = shuffle(rsqrt(pivot), k, strip);
    a[k] = (i == k ? pivot : a[k]) * reciprocal;
    pivot -= a[k] * a[k];
    if (lane_id() < strip) corner[k * pitch + i] = a[k];
    if (lane_id() == 0) reciprocals[k] = reciprocal;
#pragma unroll
    for (int j = k + 1; j < strip; ++j) a[j] -= a[k] * shuffle(a[k], j, strip);
  }
}

/// row = row L⁻ᵀ, for the strip's factored square L.
__device__ inline void solve_row(const T* corner, const T* reciprocals, T* row) {
  T x[strip];
#pragma unroll
  for (int j = 0; j < strip; ++j) x[j] = row[j * pitch];
#pragma unroll
  for (int k = 0; k < strip; ++k) {
    x[k] *= reciprocals[k];
#pragma unroll
    for (int first = (k + 1) / width * width; first < strip; first += width) {
      const Pack<T, width> l = load_pack<width>(corner + k * pitch + first);
#pragma unroll
      for (int e = 0; e < width; ++e) {
        if (first + e > k) x[first + e] -= x[k] * l[e];
      }
    }
  }
#pragma unroll
  for (int j = 0; j < strip; ++j) row[j * pitch] = x[j];
}

GABLE_KERNEL(factor_panel, PanelArguments, threads, 1) {
  __shared__ T reciprocals[strip];
  T* s = dynamic_shared<T>();
  T* a = static_cast<T*>(args.a) + args.first * (args.lead + 1);
  const int64_t rows = args.n - args.first, own = int64_t{blockIdx.x} * panel_rows;
  const int cols = static_cast<int>(smaller<int64_t>(rows, panel));

  for (unsigned e = threadIdx.x * width; e < cols * pitch; e += threads * width) {
    const unsigned j = e / pitch, i = e % pitch;
    const int64_t row = i < panel ? i : own + i;
    if (row < rows && i >= j / strip * strip) start_copy<width>(s + e, a + j * args.lead + row);
  }
  close_copy_group();
  await_own_copies();
  __syncthreads();

#pragma unroll 1
  for (int done = 0; done < cols; done += strip) {
    T* corner = s + done * (pitch + 1);
    if (done > 0) {
      update_strip(s, done);
      __syncthreads();
    }
    if (warp_id() == 0) factor_corner(corner, reciprocals);
    __syncthreads();
    if (done + strip + threadIdx.x < pitch) solve_row(corner, reciprocals, corner + strip + threadIdx.x);
    __syncthreads();
  }

  for (unsigned e = threadIdx.x * width; e < cols * panel_rows; e += threads * width) {
    const unsigned j = e / panel_rows, i = panel + e % panel_rows;
    if (own + i < rows) store_pack(a + j * args.lead + own + i, load_pack<width>(s + j * pitch + i));
  }
  T* square = static_cast<T*>(args.squares) + args.first * panel;
  for (unsigned e = blockIdx.x * threads + threadIdx.x; e < cols * panel; e += gridDim.x * threads) {
    square[e] = s[e / panel * pitch + e % panel];
  }
}

// A block has one column. It also clears the band above the diagonal.
GABLE_KERNEL(place_squares, PanelArguments, threads) {
  const int64_t j = blockIdx.x, top = j / panel * panel;
  T* column = static_cast<T*>(args.a) + j * args.lead;
  for (int64_t i = larger<int64_t>(j - args.band, 0) + threadIdx.x; i < smaller(top + panel, args.n); i += threads) {
    column[i] = i < j ? 0 : static_cast<const T*>(args.squares)[j * panel + i - top];
  }
}

}  // namespace gable::detail::gpu
