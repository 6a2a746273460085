// The memory-bound kernels of the portable BLAS. Each reads its matrix once. Long sums are finished in double.
//
// Parameter: T.
#include "gpu/kernels/blas/sums.cuh"

namespace gable::detail::gpu::blas {

using Wide = wide_t<T>;

/// The total of the `lanes` values that belong to `output`, for its lane 0. The whole block must call it.
__device__ inline T total_of_lanes(Wide value, int output, int lane, int lanes) {
  __shared__ Wide values[vector_threads];
  const int outputs = vector_threads / lanes, place = lane * outputs + output;
  for (int half = lanes / 2; half >= 1; half /= 2) {
    if (lane >= half && lane < 2 * half) values[place] = value;
    __syncthreads();
    if (lane < half) value += values[place + half * outputs];
  }
  __syncthreads();
  return static_cast<T>(value);
}

/// One lane's share of the terms from `begin` to `end` in row i, of which only those from `least` on count.
__device__ inline Wide sum_of_terms(const GemvArguments& args, int64_t i, int64_t begin, int64_t least, int64_t end) {
  const int64_t a_step = args.lanes * args.a.col_stride, x_step = args.lanes * args.x.row_stride;
  const T *a = args.a.at<T>(0, i, begin), *x = args.x.at<T>(0, begin, 0);
  Wide total = 0;
  for (int64_t j = begin; j < end; j += vector_steps * args.lanes) {
    T left[vector_steps] = {}, right[vector_steps] = {};
#pragma unroll
    for (int step = 0; step < vector_steps; ++step, a += a_step, x += x_step) {
      if (j + step * args.lanes < least || j + step * args.lanes >= end) continue;
      left[step] = *a;
      right[step] = *x;
    }
    T sum = 0;
#pragma unroll
    for (int step = 0; step < vector_steps; ++step) {
      add_term(sum, conj_if(args.a.conjugated, left[step]), conj_if(args.x.conjugated, right[step]));
    }
    total += static_cast<Wide>(sum);
  }
  return total;
}

// A matrix, or a triangle of it, times a vector. A block has one piece of the sums of a few rows, and its threads lie
// along memory.
GABLE_KERNEL(multiply_vector, GemvArguments, vector_threads, 4) {
  const int outputs = vector_threads / args.lanes;
  const int output = args.by_columns ? threadIdx.x % outputs : threadIdx.x / args.lanes;
  const int lane = args.by_columns ? threadIdx.x / outputs : threadIdx.x % args.lanes;
  const int64_t groups = ceil_div(args.result.rows, outputs);
  for (int64_t block = blockIdx.x; block < groups * args.result.cols; block += gridDim.x) {
    const int64_t piece = block / groups, top = block % groups * outputs, i = top + output;
    int64_t begin = piece * args.piece_length, end = smaller(begin + args.piece_length, args.terms);
    if (args.part == Part::upper) begin = larger(begin, top / 32 * 32);
    if (args.part == Part::lower) end = smaller(end, i);

    const bool exists = i < args.result.rows;
    Wide sum = exists ? sum_of_terms(args, i, begin + lane, args.part == Part::upper ? i + 1 : 0, end) : Wide(0);
    if (exists && args.part != Part::all && args.diagonal != Diagonal::zero && piece == 0 && lane == 0) {
      sum += static_cast<Wide>(diagonal_element<T>(args.a, args.diagonal, 0, i) * args.x.read<T>(0, i, 0));
    }
    const T total = total_of_lanes(sum, output, lane, args.lanes);
    if (exists && lane == 0) write_element(args.result, i, piece, total);
  }
}

// Finishes sums that were made in pieces.
GABLE_KERNEL(add_pieces, PiecesArguments, vector_threads) {
  constexpr int lanes = vector_threads / piece_outputs;
  const Result& result = args.result;
  const int output = threadIdx.x % piece_outputs, lane = threadIdx.x / piece_outputs;
  const int64_t size = result.rows * result.cols, e = int64_t{blockIdx.x} * piece_outputs + output;
  const int64_t i = e % result.rows, j = e / result.rows;
  const bool wanted = e < size && contains(result.part, i, j);
  Wide sum = 0;
#pragma unroll 8
  for (int64_t piece = lane; piece < (wanted ? args.count : 0); piece += lanes) {
    sum += static_cast<Wide>(static_cast<const T*>(args.pieces)[piece * size + e]);
  }
  const T total = total_of_lanes(sum, output, lane, lanes);
  if (wanted && lane == 0) write_element(result, i, j, total);
}

// Makes a whole matrix of a lower triangle or trapezoid. With a real diagonal, the mirror image is conjugated.
GABLE_KERNEL(fill_out, FillArguments, vector_threads) {
  for (int64_t e = int64_t{blockIdx.x} * vector_threads + threadIdx.x; e < args.rows * args.cols;
       e += int64_t{gridDim.x} * vector_threads) {
    const int64_t i = e % args.rows, j = e / args.rows;
    *args.to.at<T>(0, i, j) = i > j          ? args.from.read<T>(0, i, j)
                              : i == j       ? diagonal_element<T>(args.from, args.diagonal, 0, i)
                              : args.mirrors ? conj_if(args.diagonal == Diagonal::real, args.from.read<T>(0, j, i))
                                             : T(0);
  }
}

}  // namespace gable::detail::gpu::blas
