#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/frontal/tasks.cuh"

// Substitution through all the fronts of a level. A block takes the rows of one diagonal tile. It subtracts the
// products of the tiles beside it as their unknowns appear on a board, and then a warp substitutes through its own.
// Forward, the rows that are not pivots are carried to the parent; backward, they are read from the board. L is read
// once for each group of sides.
//
// Parameters: those of tasks.cuh, and the `sides` of a group.
namespace gable::detail::gpu {

template <bool Backward>
class TileSolve {
 public:
  __device__ TileSolve(const FrontalSolveArguments& args, unsigned task)
      : args_(args),
        task_(args.tiles[(Backward ? args.tasks - 1 - task : task) / args.groups]),
        front_(args.lists.fronts[task_.front]),
        top_(task_.row * tile),
        rows_(smaller(front_.order - top_, tile)),
        pivots_(smaller(front_.pivots - top_, tile)),
        first_side_(task % args.groups * sides),
        count_(smaller(args.count - first_side_, sides)) {}

  __device__ __forceinline__ void run() const {
    if (Backward && pivots_ <= 0) return;
    start();
    subtract_other_tiles();
    __syncthreads();
    for (int side = warp_id(); side < count_; side += threads / warp_size) finish(side);
  }

 private:
  static constexpr int parts = sizeof(T) / sizeof(Real), held = ceil_div(tile, warp_size);
  static constexpr int corner_pitch = tile + 1;  // it is read along rows too
  __device__ static T* corner() { return dynamic_shared<T>(); }
  __device__ static T* own(int side) { return corner() + tile * corner_pitch + side * tile; }
  __device__ static T* known(int turn, int side) { return own((1 + turn % 2) * sides + side); }

  __device__ T element(int row, int col) const {
    const bool exists = row < front_.order && col < front_.pivots && col <= row;
    return exists ? static_cast<const T*>(args_.l)[front_.panel + int64_t{col} * front_.order + row] : T(0);
  }
  __device__ volatile Real* slot(int side, int64_t row) const {
    return static_cast<Real*>(args_.board) + ((first_side_ + side) * args_.rows + row) * parts;
  }
  __device__ T* carried(int side) const { return static_cast<T*>(args_.carried) + (first_side_ + side) * args_.rests; }

  /// Waits for the unknown of a row of the front.
  __device__ T solved(int side, int row) const {
    if (side >= count_ || row >= (Backward ? front_.order : front_.pivots)) return 0;
    const int rest = row - front_.pivots;
    volatile Real* const from =
        slot(side, rest < 0 ? front_.first_pivot + row : args_.lists.rests[front_.first_rest + rest]);
    Real numbers[parts];
    for (int part = 0; part < parts; ++part) {
      while (is_pending(numbers[part] = from[part])) let_others_run();
    }
    T value;
    memcpy(&value, numbers, sizeof value);
    return value;
  }

  __device__ __forceinline__ void start() const {
    const int i = threadIdx.x % tile;
#pragma unroll 8
    for (int col = threadIdx.x / tile; col < pivots_; col += frontal_lanes)
      corner()[col * corner_pitch + i] = element(top_ + i, top_ + col);
    for (int side = threadIdx.x / tile; side < count_; side += frontal_lanes) {
      const int64_t at = (first_side_ + side) * args_.rows + front_.first_pivot + top_ + i;
      own(side)[i] = i < pivots_ ? static_cast<const T*>(args_.given)[at] : Backward ? solved(side, top_ + i) : T(0);
    }
#pragma unroll 1
    for (int c = 0; !Backward && c < task_.contributions; ++c) {
      const Contribution part = args_.lists.contributions[task_.first_contribution + c];
      const int64_t from = part.first_rest + part.row + i;
      __syncthreads();
      for (int side = threadIdx.x / tile; side < count_ && i < part.rows; side += frontal_lanes)
        own(side)[args_.lists.places[from] - top_] += carried(side)[from];
    }
  }

  __device__ __forceinline__ void subtract_other_tiles() const {
    const int mine = threadIdx.x / frontal_lanes, lane = threadIdx.x % frontal_lanes;
    const int strips = ceil_div(Backward ? front_.order : front_.pivots, tile);
    const int turns = Backward ? strips - 1 - task_.row : smaller(strips, task_.row);
    if (turns == 0) return;
    T sums[sides];
    for (T& sum : sums) sum = 0;
#pragma unroll 1
    for (int turn = 0; turn < turns; ++turn) {
      const int first = (Backward ? strips - 1 - turn : turn) * tile;
      T factors[per_lane];
#pragma unroll
      for (int e = 0; e < per_lane; ++e) {
        const int other = first + e * frontal_lanes + lane;
        factors[e] = Backward ? conj(element(other, top_ + mine)) : element(top_ + mine, other);
      }
      for (int side = threadIdx.x / tile; side < sides; side += frontal_lanes)
        known(turn, side)[threadIdx.x % tile] = solved(side, first + threadIdx.x % tile);
      __syncthreads();
#pragma unroll
      for (int e = 0; e < per_lane * sides; ++e)
        sums[e % sides] += factors[e / sides] * known(turn, e % sides)[e / sides * frontal_lanes + lane];
    }
#pragma unroll
    for (int side = 0; side < sides; ++side) {
      const T sum = reduce_lanes<frontal_lanes>(sums[side]);
      if (lane == 0 && side < count_ && (!Backward || mine < pivots_)) own(side)[mine] -= sum;
    }
  }

  __device__ __forceinline__ void finish(int side) const {
    T values[held];
    Real scales[held];
#pragma unroll
    for (int h = 0; h < held; ++h) {
      const int i = h * warp_size + lane_id();
      values[h] = i < tile ? own(side)[i] : T(0);
      scales[h] = i < pivots_ ? 1 / real_part(corner()[i * (corner_pitch + 1)]) : 1;
    }
#pragma unroll
    for (int pass = 0; pass < held; ++pass) {
      const int at = Backward ? held - 1 - pass : pass;
      const int steps = smaller((Backward ? rows_ : pivots_) - at * warp_size, warp_size);
#pragma unroll 4
      for (int step = 0; step < steps; ++step) {
        const int j = at * warp_size + (Backward ? steps - 1 - step : step);
        const T unknown = shuffle(values[at] * scales[at], j);
#pragma unroll
        for (int h = 0; h < held; ++h) {
          const int i = h * warp_size + lane_id();
          if (Backward ? i < smaller(j, pivots_) : i > j && i < rows_)
            values[h] -= (Backward ? conj(corner()[i * corner_pitch + j]) : corner()[j * corner_pitch + i]) * unknown;
        }
      }
    }
#pragma unroll
    for (int h = 0; h < held; ++h) {
      const int i = h * warp_size + lane_id();
      const T value = values[h] * scales[h];
      if (i < pivots_) {
        volatile Real* const to = slot(side, front_.first_pivot + top_ + i);
        publish(to[0], real_part(value));
        if (parts == 2) publish(to[1], imag_part(value));
      } else if (!Backward && i < rows_) {
        carried(side)[front_.first_rest + top_ + i - front_.pivots] = value;
      }
    }
  }

  const FrontalSolveArguments& args_;
  FrontalTile task_;
  FrontalMatrix front_;
  int top_, rows_, pivots_, first_side_, count_;
};

GABLE_KERNEL(solve_forward, FrontalSolveArguments, threads) {
  for_each_drawn_task(args, [&](unsigned task) { TileSolve<false>(args, task).run(); });
}
GABLE_KERNEL(solve_backward, FrontalSolveArguments, threads) {
  for_each_drawn_task(args, [&](unsigned task) { TileSolve<true>(args, task).run(); });
}

}  // namespace gable::detail::gpu
