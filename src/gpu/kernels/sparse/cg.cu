#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/memory.cuh"
#include "gpu/kernels/sparse/cg_arguments.hpp"
#include "portable/numbers.hpp"

// Conjugate gradients on a matrix so small that launches would take longer than the work. All blocks stay resident.
// `entry_lanes` threads have a row for the whole launch, with its first entries and its x, r and p in registers. An
// iteration has two sums over the grid, which are its only barriers: a row works out its neighbours' new p = z + beta p
// for itself, from pairs (z, p) that go through L2.
namespace gable::detail::gpu {

using Pair = Pack<T, 2>;

/// Sums over all threads. Every block adds the blocks' sums in one order, so all get the same bits.
class GridSum {
 public:
  __device__ explicit GridSum(const CgArguments& args)
      : arrivals_(args.arrivals), sums_(static_cast<Pair*>(args.block_sums)) {}

  __device__ Pair operator()(Pair mine) {
    __shared__ Pair of_warp[threads / warp_size];
    __shared__ Pair total;
    const auto add = [](Pair a, Pair b) { return Pair{{a[0] + b[0], a[1] + b[1]}}; };
    mine = reduce_lanes(mine, add);
    if (lane_id() == 0) of_warp[warp_id()] = mine;
    __syncthreads();
    // A block may be a round ahead of one that is still reading, so rounds alternate between two sets.
    Pair* const sums = sums_ + round_ % 2 * gridDim.x;
    ++round_;
    if (warp_id() == 0) {
      mine = reduce_lanes<threads / warp_size>(of_warp[lane_id() % (threads / warp_size)], add);
      if (lane_id() == 0) {
        sums[blockIdx.x] = mine;
        arrive_and_wait(arrivals_, round_ * gridDim.x);
      }
      sync_warp();
      mine = {};
#pragma unroll 4
      for (int block = lane_id(); block < gridDim.x; block += warp_size)
        mine = add(mine, load<Cache::coherent>(sums + block));
      mine = reduce_lanes(mine, add);
      if (lane_id() == 0) total = mine;
    }
    __syncthreads();
    return total;
  }

 private:
  unsigned* arrivals_;
  Pair* sums_;
  unsigned round_ = 0;
};

/// This thread's share of a row.
class RowPart {
 public:
  __device__ RowPart(const CgArguments& args, int64_t row)
      : all_columns_(static_cast<const Index*>(args.columns)), all_values_(static_cast<const T*>(args.values)) {
    const Index* const offsets = static_cast<const Index*>(args.offsets);
    rest_ = offsets[smaller(row, args.rows)] + threadIdx.x % entry_lanes;
    end_ = offsets[smaller(row + 1, args.rows)];
#pragma unroll
    for (int i = 0; i < cg_held_entries; ++i, rest_ += entry_lanes) {
      columns_[i] = rest_ < end_ ? all_columns_[rest_] : -1;
      values_[i] = rest_ < end_ ? all_values_[rest_] : 0;
    }
  }

  /// The row times z + beta p. The whole warp must call it.
  __device__ T times(const Pair* directions, T beta) const {
    Pair fetched[cg_held_entries];
#pragma unroll
    for (int i = 0; i < cg_held_entries; ++i)
      fetched[i] = columns_[i] < 0 ? Pair{} : load<Cache::coherent>(directions + columns_[i]);
    T sum = 0;
#pragma unroll
    for (int i = 0; i < cg_held_entries; ++i) sum += values_[i] * fma(beta, fetched[i][1], fetched[i][0]);
#pragma unroll 4
    for (Index k = rest_; k < end_; k += entry_lanes) {
      const Pair direction = load<Cache::coherent>(directions + all_columns_[k]);
      sum += all_values_[k] * fma(beta, direction[1], direction[0]);
    }
    return reduce_lanes<entry_lanes>(sum);
  }

 private:
  const Index* all_columns_;
  const T* all_values_;
  int columns_[cg_held_entries];
  T values_[cg_held_entries];
  Index rest_, end_;
};

GABLE_KERNEL(resident_cg, CgArguments, threads) {
  const int64_t row = (int64_t{blockIdx.x} * threads + threadIdx.x) / entry_lanes;
  const bool owner = row < args.rows && threadIdx.x % entry_lanes == 0;
  const RowPart entries(args, row);
  Pair* const directions = static_cast<Pair*>(args.directions);
  GridSum sum_over_grid(args);
  CgState state = args.state;

  const T inverse = owner && args.inverse_diagonal != nullptr ? static_cast<const T*>(args.inverse_diagonal)[row] : 1;
  const T weight = owner && args.weights != nullptr ? static_cast<const T*>(args.weights)[row] : 1;
  T x = owner ? static_cast<const T*>(args.x)[row * args.x_stride] : 0;
  T r = owner ? static_cast<const T*>(args.r)[row] : 0;
  T p = owner && state.first_rz != 0 ? static_cast<const T*>(args.p)[row] : inverse * r;
  T beta = 0;
  if (owner) directions[row] = {{p, 0}};
  Pair squares = sum_over_grid({{squared_magnitude(weight * r), r * (inverse * r)}});  // ‖r‖² and rᵀz
  if (state.first_rz == 0) state.first_rz = squares[1];

  const auto same_sign = [](T a, double b) { return (a > 0 && b > 0) || (a < 0 && b < 0); };
  for (state.iterations = 0; state.iterations < args.iterations && squares[0] > static_cast<T>(args.threshold);
       ++state.iterations) {
    const T product = entries.times(directions, beta);
    const T q = owner ? product : 0;
    const T curvature = sum_over_grid({{p * q, 0}})[0];
    state.curvature = curvature;
    if (state.first_curvature == 0) state.first_curvature = curvature;
    const T rz = squares[1];
    if (!same_sign(curvature, state.first_curvature) || !same_sign(rz, state.first_rz)) break;

    const T alpha = rz / curvature;
    x += alpha * static_cast<T>(args.scale) * p;
    r -= alpha * q;
    const T z = inverse * r;
    if (owner) directions[row] = {{z, p}};
    squares = sum_over_grid({{squared_magnitude(weight * r), r * z}});
    beta = squares[1] / rz;
    p = fma(beta, p, z);
  }

  if (owner) {
    static_cast<T*>(args.x)[row * args.x_stride] = x;
    static_cast<T*>(args.r)[row] = r;
    static_cast<T*>(args.p)[row] = p;
  }
  state.squared_norm = squares[0];
  if (blockIdx.x == 0 && threadIdx.x == 0) *args.result = state;
}

}  // namespace gable::detail::gpu
