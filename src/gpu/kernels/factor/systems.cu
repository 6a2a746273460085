// The steps of `solve` and `inverse` around LAPACK's LU, as portable/systems.hpp has them. Together they read A four
// times and write it once, and read U once.
//
// Parameter: T.
#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/factor/arguments.hpp"

namespace gable::detail::gpu {

using Wide = wide_t<T>;

/// Calls `work(item, first)` for this block's bands of `scaled_lines` rows or columns.
template <class Work>
__device__ inline void for_each_band(const LargeSystems& s, Work work) {
  const int64_t bands = ceil_div(s.n, scaled_lines);
  for (int64_t band = blockIdx.x; band < s.count * bands; band += gridDim.x)
    work(band / bands, band % bands * scaled_lines);
}

/// Calls `work(item, i, j)` for this thread's elements of n × `cols` matrices.
template <class Work>
__device__ inline void for_each_element(const LargeSystems& s, int64_t cols, Work work) {
  const int64_t size = s.count * s.n * cols, step = int64_t{gridDim.x} * system_threads;
  for (int64_t e = int64_t{blockIdx.x} * system_threads + threadIdx.x; e < size; e += step) {
    // Dividing in 32 bits is several times faster.
    const int64_t line = size >> 32 == 0 ? static_cast<uint32_t>(e) / static_cast<uint32_t>(cols) : e / cols;
    const int64_t item = size >> 32 == 0 ? static_cast<uint32_t>(line) / static_cast<uint32_t>(s.n) : line / s.n;
    work(item, line - item * s.n, e - line * cols);
  }
}

/// A thread's line of a band and its share of that, such that neighbouring threads read neighbouring memory.
struct Place {
  __device__ Place(int64_t step_along, int64_t step_across) {
    const bool along = larger(step_along, -step_along) < larger(step_across, -step_across);
    line = along ? threadIdx.x / line_threads : threadIdx.x % scaled_lines;
    part = along ? threadIdx.x % line_threads : threadIdx.x / scaled_lines;
  }

  int line, part;
};

using Parts = double[line_threads][scaled_lines + 1];

/// Of a band of the lines of `a` that are `apart` elements apart, and have their own elements `along` apart.
__device__ inline void find_band_peaks(const T* a, int64_t n, int64_t apart, int64_t along, int64_t first,
                                       double* peaks) {
  __shared__ Parts parts;
  const Place at(along, apart);
  const T* line = a + (first + at.line) * apart;
  const int64_t length = first + at.line < n ? n : 0;
  real_t<T> most = 0;
#pragma unroll 8
  for (int64_t i = at.part; i < length; i += line_threads) most = larger(most, taxicab(line[i * along]));
  parts[at.part][at.line] = most;
  __syncthreads();
  if (threadIdx.x < scaled_lines && first + threadIdx.x < n) {
    double peak = 0;
    for (int part = 0; part < line_threads; ++part) peak = larger(peak, parts[part][threadIdx.x]);
    peaks[first + threadIdx.x] = peak;
  }
  __syncthreads();
}

GABLE_KERNEL(find_peaks, LargeSystems, system_threads) {
  for_each_band(args, [&](int64_t item, int64_t first) {
    const T* a = &args.a.at<T>(item, 0, 0);
    const int64_t start = item * args.n, own = first + threadIdx.x;
    find_band_peaks(a, args.n, args.a.col, args.a.row, first, args.weights + start);
    find_band_peaks(a, args.n, args.a.row, args.a.col, first, args.peaks + start);
    if (args.given_scales && threadIdx.x < scaled_lines && own < args.n)
      args.weights[start + own] = 1 / args.col_scales[start + own];
  });
}

// A block sums its rows, and then writes them, scaled, through a tile that turns them to the factors' layout.
GABLE_KERNEL(scale_rows, LargeSystems, system_threads) {
  constexpr int tile_cols = 64, own_cols = tile_cols / line_threads;
  __shared__ Parts parts;
  __shared__ T tile[tile_cols][scaled_lines + 1];
  const Place at(args.a.col, args.a.row), to(args.factors.col, args.factors.row);
  for_each_band(args, [&](int64_t item, int64_t first) {
    int64_t excess = 0;
#pragma unroll 4
    for (int64_t i = threadIdx.x; i < args.n; i += system_threads) excess += args.excess(item, i);
    excess = reduce_threads<system_threads>(excess);
    if (const int64_t j = first + threadIdx.x; threadIdx.x < scaled_lines && j < args.n) {
      args.col_scales[item * args.n + j] = args.col_scale(item, j, excess);
    }
    const auto scaled = [&](int64_t j) {
      return static_cast<Wide>(args.a.at<T>(item, first + at.line, j)) * args.col_scale(item, j, excess);
    };
    const int64_t cols = first + at.line < args.n ? args.n : 0;
    double sum = 0;
#pragma unroll 8
    for (int64_t j = at.part; j < cols; j += line_threads) sum += taxicab(scaled(j));
    parts[at.part][at.line] = sum;
    __syncthreads();
    sum = 0;
    for (int part = 0; part < line_threads; ++part) sum += parts[part][at.line];
    const double scale = row_scale_for(sum);
    if (at.part == 0 && cols > 0) args.row_scales[item * args.n + first + at.line] = scale;

    for (int64_t left = 0; left < args.n; left += tile_cols) {
#pragma unroll
      for (int e = 0; e < own_cols; ++e) {
        const int j = e * line_threads + at.part;
        if (left + j < cols) tile[j][at.line] = static_cast<T>(scaled(left + j) * scale);
      }
      __syncthreads();
#pragma unroll
      for (int e = 0; e < own_cols; ++e) {
        const int j = e * line_threads + to.part;
        if (left + j < args.n && first + to.line < args.n)
          args.factors.at<T>(item, first + to.line, left + j) = tile[j][to.line];
      }
      __syncthreads();
    }
  });
}

GABLE_KERNEL(start, LargeSystems, system_threads) {
  for_each_element(args, args.width, [&](int64_t item, int64_t i, int64_t j) {
    const int64_t source = args.permutation[item * args.n + i];
    T& element = args.y.at<T>(item, i, j);
    if (args.b.data == nullptr || j >= args.cols) {
      element = args.b.data != nullptr ? args.probe(i, j) : source == j ? 1 : 0;
    } else {
      element =
          static_cast<T>(static_cast<Wide>(args.b.at<T>(item, source, j)) * args.row_scales[item * args.n + source]);
    }
  });
}

// A few lanes take a row of the probes, and the column of U with that number.
GABLE_KERNEL(measure, LargeSystems, system_threads) {
  const int part = threadIdx.x % line_threads;
  for_each_band(args, [&](int64_t item, int64_t first) {
    const int64_t i = first + threadIdx.x / line_threads;
    const int64_t width = i < args.n ? args.width : 0, height = i < args.n ? i + 1 : 0;
    double squares = 0;
    real_t<T> peak = 0;
#pragma unroll 4
    for (int64_t j = args.first_probe() + part; j < width; j += line_threads) {
      squares += squared_magnitude(static_cast<Wide>(args.y.at<T>(item, i, j)));
    }
#pragma unroll 8
    for (int64_t k = part; k < height; k += line_threads) peak = larger(peak, taxicab(args.factors.at<T>(item, k, i)));
    squares = reduce_lanes<line_threads>(squares);
    peak = reduce_lanes<line_threads>(peak, [](real_t<T> a, real_t<T> b) { return larger(a, b); });
    if (part != 0 || i >= args.n) return;
    args.weights[item * args.n + i] = args.weight_of(squares);
    args.peaks[item * args.n + i] = peak;
  });
}

// A warp screens each item, and all threads write X.
GABLE_KERNEL(finish, LargeSystems, system_threads) {
  constexpr int warps = system_threads / warp_size;
  for (int64_t item = int64_t{blockIdx.x} * warps + warp_id(); item < args.count; item += int64_t{gridDim.x} * warps) {
    LargeSystems::Summary all;
#pragma unroll 8
    for (int64_t i = lane_id(); i < args.n; i += warp_size) all = all + args.summary(item, i);
    all = reduce_lanes(all);
    if (lane_id() == 0) args.screen<T>(item, all);
  }
  for_each_element(args, args.cols, [&](int64_t item, int64_t i, int64_t j) {
    Wide element = static_cast<Wide>(args.y.at<T>(item, i, j));
    if (args.b.data == nullptr) element *= args.row_scales[item * args.n + j];
    args.x.at<T>(item, i, j) = static_cast<T>(element * args.col_scales[item * args.n + i]);
  });
}

}  // namespace gable::detail::gpu
