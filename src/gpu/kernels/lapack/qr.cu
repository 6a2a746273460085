// Householder QR of a narrow panel of any height, with one launch for each column, which reads and writes the rest of
// the panel once. A thread takes whole rows. While a launch reflects the later columns, it sums their products with the
// next one, and from those sums every block of the next launch works out that column's reflector for itself.
//
// Parameter: T.
#include "gpu/kernels/blas/sums.cuh"
#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/lapack/arguments.hpp"

namespace gable::detail::gpu::lapack {

using Wide = wide_t<T>;
using Line = Wide[reflector_panel];

/// Columns are balanced, so a sum of squares this small is far below their rounding, and too near underflow to use.
constexpr double negligible = sizeof(real_t<T>) == 4 ? 1e-60 : 1e-280;

/// H = I - tau v vᴴ takes (head, x) to (beta, 0), where v = (1, scale x). As LAPACK's larfg has it.
struct Reflector {
  __device__ Reflector(Wide head, double squares) : beta(head) {
    if (squares < negligible && imag_part(head) == 0) return;
    const double length = hypot(magnitude(head), squares < negligible ? 0.0 : sqrt(squares));
    const double image = real_part(head) < 0 ? length : -length;
    beta = image;
    tau = (beta - head) / image;
    if (!(squares < negligible)) scale = Wide(1) / (head - beta);
  }

  Wide beta, tau = 0, scale = 0;
};

/// Adds up the first `count` of `lines`, for the thread of each column.
__device__ inline Wide column_total(const Line* lines, int count, int column) {
  Wide total = 0;
  for (int line = 0; line < count; ++line) total += lines[line][column];
  return total;
}

/// Finishes the pivot's row. Each later column is to lose `weights` times v; the first weight is the scale.
__device__ inline void find_weights(const ReflectArguments& args, Line* lines, T* weights) {
  constexpr int lanes = reflector_threads / reflector_panel;
  const Line* prepared = static_cast<const Line*>(args.prepared);
  const int c = threadIdx.x % reflector_panel, lane = threadIdx.x / reflector_panel;
  Wide sum = 0;
#pragma unroll 4
  for (int block = lane; block < (c < args.cols ? gridDim.x : 0); block += lanes) sum += prepared[1 + block][c];
  lines[lane][c] = sum;
  __syncthreads();

  if (threadIdx.x < args.cols) {
    const Reflector h(prepared[0][0], real_part(column_total(lines, lanes, 0)));
    const Wide weight = conj(h.tau) * (prepared[0][c] + conj(h.scale) * column_total(lines, lanes, c));
    weights[c] = static_cast<T>(c == 0 ? h.scale : weight);
    if (blockIdx.x == 0) {
      static_cast<T*>(args.corner)[c * args.lead] = static_cast<T>(c == 0 ? h.beta : prepared[0][c] - weight);
      if (c == 0) *static_cast<T*>(args.tau) = static_cast<T>(h.tau);
    }
  }
  __syncthreads();
}

GABLE_KERNEL(reflect_column, ReflectArguments, reflector_threads) {
  __shared__ Line lines[reflector_threads / reflector_panel];
  __shared__ T weights[reflector_panel];
  const bool reflects = args.tau != nullptr;
  if (reflects) find_weights(args, lines, weights);

  Line* const preparing = static_cast<Line*>(args.preparing);
  const int later = args.cols - 1;
  Line sums = {};
  for (int64_t i = 1 + int64_t{blockIdx.x} * reflector_threads + threadIdx.x; i < args.rows;
       i += int64_t{gridDim.x} * reflector_threads) {
    T* const row = static_cast<T*>(args.corner) + i;
    T a[reflector_panel];
#pragma unroll
    for (int c = 0; c < reflector_panel; ++c) a[c] = c < later ? row[(1 + c) * args.lead] : T(0);
    const T v = reflects ? (row[0] *= weights[0]) : T(0);
#pragma unroll
    for (int c = 0; c < reflector_panel; ++c) {
      if (c >= later) continue;
      if (reflects) {
        blas::add_term(a[c], -v, weights[(1 + c) % reflector_panel]);
        row[(1 + c) * args.lead] = a[c];
      }
      if (i == 1) {
        preparing[0][c] = static_cast<Wide>(a[c]);
      } else {
        blas::add_term(sums[c], static_cast<Wide>(conj(a[0])), static_cast<Wide>(a[c]));
      }
    }
  }

#pragma unroll
  for (int c = 0; c < reflector_panel; ++c) {
    if (c >= later) continue;
    const Wide sum = reduce_lanes(sums[c]);
    if (lane_id() == 0) lines[warp_id()][c] = sum;
  }
  __syncthreads();
  if (threadIdx.x < later) {
    preparing[1 + blockIdx.x][threadIdx.x] = column_total(lines, reflector_threads / warp_size, threadIdx.x);
  }
}

// Dividing each column by a power of two near its largest element changes no digit of Q or R, and keeps the squares in
// range. Exponents are held with a bias, so that 0 stands for a column of zeros.
constexpr int exponent_bias = 2048;

template <class Number>
__device__ inline Number shifted(Number x, int exponent) {
  if constexpr (is_complex_number<Number>) {
    return {shifted(x.re, exponent), shifted(x.im, exponent)};
  } else {
    return static_cast<Number>(ldexp(static_cast<double>(x), exponent));
  }
}

/// Calls `work(column, j, first row)` for this thread's parts of columns, whose rows are `row_step` apart.
template <class Work>
__device__ inline void for_each_part(const BalanceArguments& args, Work work) {
  for (int64_t block = blockIdx.x; block < args.cols * args.parts; block += gridDim.x) {
    const int64_t j = block / args.parts;
    work(static_cast<T*>(args.data) + j * args.rows, j, block % args.parts * reflector_threads + threadIdx.x);
  }
}
__device__ inline int64_t row_step(const BalanceArguments& args) { return args.parts * reflector_threads; }

GABLE_KERNEL(find_exponents, BalanceArguments, reflector_threads) {
  for_each_part(args, [&](const T* column, int64_t j, int64_t first) {
    real_t<T> most = 0;
#pragma unroll 4
    for (int64_t i = first; i < args.rows; i += row_step(args)) {
      most = larger(most, larger(taxicab(real_part(column[i])), taxicab(imag_part(column[i]))));
    }
    most = reduce_lanes(most, [](real_t<T> a, real_t<T> b) { return larger(a, b); });
    if (lane_id() == 0 && most > 0 && isfinite(most))
      atomicMax(args.exponents + j, ilogb(static_cast<double>(most)) + exponent_bias);
  });
}

GABLE_KERNEL(balance_columns, BalanceArguments, reflector_threads) {
  for_each_part(args, [&](T* column, int64_t j, int64_t first) {
    const int exponent = args.exponents[j] == 0 ? 0 : exponent_bias - args.exponents[j];
    for (int64_t i = first; i < args.rows; i += row_step(args)) column[i] = shifted(column[i], exponent);
  });
}

GABLE_KERNEL(restore_triangle, BalanceArguments, reflector_threads) {
  for_each_part(args, [&](T* column, int64_t j, int64_t first) {
    const int exponent = args.exponents[j] == 0 ? 0 : args.exponents[j] - exponent_bias;
    for (int64_t i = first; i < smaller(args.rows, j + 1); i += row_step(args))
      column[i] = shifted(column[i], exponent);
  });
}

}  // namespace gable::detail::gpu::lapack
