#pragma once

// Running sums, along memory or across it. A block takes `across` lines with `along` threads on each, and each line
// is cut into `splits` segments. With more than one, `sum_segments` reads the input once before `cumsum` does.
#include "gpu/kernels/expression/reducers.cuh"

namespace gable::detail::gpu::fused {

using Total = decltype(reducer::widened(Value()));

class SegmentWalk {
 public:
  __device__ SegmentWalk(const Arguments& args, int64_t group)
      : args_(args),
        g_(args.geometry),
        rank_(across_memory ? threadIdx.x / g_.across : threadIdx.x % g_.along),
        line_(group * g_.across + (across_memory ? threadIdx.x % g_.across : threadIdx.x / g_.along)),
        split_(blockIdx.x % g_.splits),
        extent_(round_up(ceil_div(g_.length, g_.splits), g_.along * scan_items)) {}

  __device__ void store_total() const {
    Total total = 0;
    for (int64_t round = 0; round < extent_; round += g_.along * scan_items) {
      Total sums[scan_items];
      total = op::add(total, sum_own(round, sums));
    }
    Total all;
    sum_before(total, all);
    if (active() && rank_ == 0) segment_totals()[split_] = all;
  }

  __device__ void store_sums() const {
    Total earlier = 0;
    for (int s = rank_; active() && s < split_; s += g_.along) earlier = op::add(earlier, segment_totals()[s]);
    Total carried = 0;
    if (split_ > 0) sum_before(earlier, carried);
    for (int64_t round = 0; round < extent_; round += g_.along * scan_items) {
      Total sums[scan_items];
      Total all;
      const Total before = op::add(carried, sum_before(sum_own(round, sums), all));
#pragma unroll
      for (int n = 0; n < scan_items; ++n) {
        if (has(round + n)) Outputs<1>{{static_cast<Value>(op::add(before, sums[n]))}}.store(args_, place(round + n));
      }
      carried = op::add(carried, all);
    }
  }

 private:
  __device__ bool active() const { return line_ < g_.lines && threadIdx.x < g_.along * g_.across; }
  __device__ Total* segment_totals() const { return static_cast<Total*>(g_.partials) + line_ * g_.splits; }
  __device__ int64_t index(int64_t offset) const { return split_ * extent_ + rank_ * scan_items + offset; }
  __device__ bool has(int64_t offset) const { return active() && index(offset) < g_.length; }

  __device__ Position place(int64_t offset) const {
    const Position line = position_of(g_, static_cast<Index>(across_memory ? line_ : line_ * g_.length));
    const auto at = static_cast<Index>(index(offset));
    return across_memory ? Position{quotient(static_cast<Index>(line_), g_.inner), at, line.k}
                         : Position{line.i, line.j, at};
  }

  /// The running sums of this thread's elements in a round, and their total.
  __device__ Total sum_own(int64_t round, Total (&sums)[scan_items]) const {
    Inputs<1> inputs[scan_items];
#pragma unroll
    for (int n = 0; n < scan_items; ++n) {
      if (has(round + n)) inputs[n].load(args_, place(round + n));
    }
    Total total = 0;
#pragma unroll
    for (int n = 0; n < scan_items && has(round + n); ++n) {
      Outputs<1> value;
      Accumulators none;
      compute(args_, inputs[n], place(round + n), 0, value, none);
      sums[n] = total = op::add(total, reducer::widened(value.y0[0]));
    }
    return total;
  }

  /// The sum over the line's threads before this one, and over `all` of them. The whole block must call it.
  __device__ Total sum_before(Total own, Total& all) const {
    all = own;
    if (g_.along == 1) return 0;
    __shared__ Total shared[block_threads];
    const int spacing = across_memory ? g_.across : 1;
    const auto of_rank = [&](int rank) { return shared[threadIdx.x + (rank - rank_) * spacing]; };
    for (int distance = 1;; distance *= 2) {
      __syncthreads();
      shared[threadIdx.x] = own;
      __syncthreads();
      if (distance >= g_.along) break;
      if (rank_ >= distance) own = op::add(of_rank(rank_ - distance), own);
    }
    if (!active()) return 0;
    all = of_rank(g_.along - 1);
    return rank_ > 0 ? of_rank(rank_ - 1) : 0;
  }

  const Arguments& args_;
  const Geometry& g_;
  int rank_;
  int64_t line_;
  int split_;
  int64_t extent_;
};

GABLE_KERNEL(sum_segments, Arguments, block_threads) {
  SegmentWalk(args, blockIdx.x / args.geometry.splits).store_total();
}

GABLE_KERNEL(cumsum, Arguments, block_threads) {
  const Geometry& g = args.geometry;
  for (int64_t group = blockIdx.x / g.splits; group * g.across < g.lines; group += gridDim.x) {
    SegmentWalk(args, group).store_sums();
  }
}

}  // namespace gable::detail::gpu::fused
