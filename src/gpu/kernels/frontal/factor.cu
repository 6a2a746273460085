#include "gpu/kernels/dense/double_cores.cuh"
#include "gpu/kernels/frontal/tasks.cuh"

// Factors all the fronts of a level, of any sizes, with a block for each tile. It gathers the entries of A and the
// children's updates that fall in its tile, subtracts the products of the tiles to its left as they appear, and then
// eliminates its own pivot columns, if it has any. So each element of L and of an update is written once.
//
// Parameters: those of tasks.cuh, and whether doubles are multiplied `on_cores`.
namespace gable::detail::gpu {

/// From one column of a tile in shared memory to the next. Four lanes of each of eight rows then meet no bank twice.
constexpr int pitch = tile + 4;

/// The 16 elements of a tile of 64 that a thread sums, or the 8 of one of 32.
struct Sums {
  static constexpr int rows = 4, cols = tile / 16;
  T items[rows][cols];

  __device__ static int row(int i) {
    return on_cores ? threadIdx.x / 32 % 2 * 32 + 8 * i + threadIdx.x % 32 / 4
                    : i * (tile / rows) + threadIdx.x % (tile / rows);
  }
  __device__ static int col(int j) {
    return on_cores ? threadIdx.x / 64 * 16 + j / 2 * 8 + threadIdx.x % 4 * 2 + j % 2
                    : 16 * j + threadIdx.x / (tile / rows);
  }

  template <class Visit>
  __device__ __forceinline__ void for_each(const Visit& visit) {
#pragma unroll
    for (int e = 0; e < rows * cols; ++e) visit(items[e / cols][e % cols], col(e % cols) * pitch + row(e / cols));
  }

  /// Adds a bᵀ, for `frontal_depth` columns of each.
  template <class U>
  __device__ __forceinline__ void add(const U* a, const U* b) {
    if constexpr (on_cores && is_same<U, double>) {
      const int term = threadIdx.x % 4 * pitch, first_col = threadIdx.x / 64 * 16 + threadIdx.x % 32 / 4;
#pragma unroll
      for (int k = 0; k < frontal_depth; k += 4) {
        U left[rows];
#pragma unroll
        for (int i = 0; i < rows; ++i) left[i] = a[k * pitch + term + row(i)];
#pragma unroll
        for (int j = 0; j < cols; j += 2) {
          const U right = b[k * pitch + term + first_col + 4 * j];
#pragma unroll
          for (int i = 0; i < rows; i += 2) {
            U upper[] = {items[i][j], items[i][j + 1]}, lower[] = {items[i + 1][j], items[i + 1][j + 1]};
            dense::multiply_16x8(upper, lower, left[i], left[i + 1], right);
            for (int e = 0; e < 2; ++e) items[i][j + e] = upper[e], items[i + 1][j + e] = lower[e];
          }
        }
      }
    } else {
#pragma unroll 4
      for (int k = 0; k < frontal_depth; ++k) {
#pragma unroll
        for (int e = 0; e < rows * cols; ++e)
          items[e / cols][e % cols] += a[k * pitch + row(e / cols)] * b[k * pitch + col(e % cols)];
      }
    }
  }
};

class TileFactor {
 public:
  __device__ TileFactor(const FrontalFactorArguments& args, const FrontalTile& task)
      : args_(args),
        task_(task),
        front_(args.lists.fronts[task.front]),
        top_(task.row * tile),
        left_(task.col * tile),
        pivots_(smaller(front_.pivots - left_, tile)),
        panel_(static_cast<T*>(args.l) + front_.panel) {}

  __device__ __forceinline__ void run() const {
    assemble();
    if (left_ > 0) subtract_earlier_columns();
    T own[per_lane];
#pragma unroll
    for (int e = 0; e < per_lane; ++e) own[e] = room()[own_col(e) * pitch + own_row()];
    if (pivots_ > 0) top_ == left_ ? eliminate<true>(own) : eliminate<false>(own);
    write(own);
    if (pivots_ <= 0 || front_.order <= left_ + tile) return;
    __syncthreads();
    if (threadIdx.x == 0) {
      __threadfence();
      progress(task_.row) = task_.col + 1;
    }
  }

 private:
  __device__ static T* room() { return dynamic_shared<T>(); }
  // At the end, neighbouring lanes hold a row, and take its columns in turn.
  __device__ static int own_row() { return threadIdx.x / frontal_lanes; }
  __device__ static int own_col(int e) { return e * frontal_lanes + threadIdx.x % frontal_lanes; }
  __device__ volatile int& progress(int strip) const { return args_.progress[front_.first_strip + strip]; }

  __device__ void assemble() const {
    for (int i = threadIdx.x; i < tile * pitch; i += threads) room()[i] = 0;
    __syncthreads();
    for (int i = threadIdx.x; i < task_.entries; i += threads) {
      const FrontalEntry entry = args_.lists.entries[task_.first_entry + i];
      const T value = static_cast<const T*>(args_.values)[entry.source < 0 ? ~entry.source : entry.source];
      room()[(entry.col - left_) * pitch + entry.row - top_] = conj_if(entry.source < 0, value);
    }
    const int i = threadIdx.x % tile;
#pragma unroll 1
    for (int c = 0; c < task_.contributions; ++c) {
      const Contribution part = args_.lists.contributions[task_.first_contribution + c];
      const int32_t* const places = args_.lists.places + part.first_rest;
      const int row = part.row + i, end = i < part.rows ? smaller(part.col + part.cols, row + 1) : 0;
      const int place = end > 0 ? places[row] - top_ : 0;
      T terms[per_lane];
      int targets[per_lane];
#pragma unroll
      for (int e = 0; e < per_lane; ++e) {
        const int col = part.col + e * frontal_lanes + threadIdx.x / tile;
        targets[e] = col < end ? places[col] - left_ : -1;
        if (col < end)
          terms[e] = static_cast<const T*>(args_.updates)[part.update + packed_column(part.order, col) + row];
      }
      __syncthreads();
#pragma unroll
      for (int e = 0; e < per_lane; ++e) {
        if (targets[e] >= 0) room()[targets[e] * pitch + place] += terms[e];
      }
    }
    __syncthreads();
  }

  /// Waits until two strips both have more than `known` tiles, and gives how many.
  __device__ int await_tiles(int strip, int other, int known) const {
    __shared__ int found;
    __syncthreads();
    if (threadIdx.x == 0) {
      int count;
      while ((count = smaller<int>(progress(strip), progress(other))) <= known) let_others_run();
      __threadfence();
      found = count;
    }
    __syncthreads();
    return found;
  }

  __device__ __forceinline__ void subtract_earlier_columns() const {
    constexpr int loads = frontal_depth / frontal_lanes, half = frontal_depth * pitch;
    const int i = threadIdx.x % tile, first = threadIdx.x / tile, all = smaller(left_, front_.pivots);
    // Rows past the front's last give sums that are never written.
    const T* const mine = panel_ + smaller(top_ + i, front_.order - 1);
    const T* const theirs = panel_ + smaller(left_ + i, front_.order - 1);
    Sums sums;
    sums.for_each([](T& sum, int at) { sum = room()[at]; });
    T a[loads], b[loads];
    for (int done = 0; done < all;) {
      const int end = smaller(await_tiles(task_.row, task_.col, done / tile) * tile, all);
      const auto fetch = [&](int start) {
#pragma unroll
        for (int e = 0; e < loads; ++e) {
          const int64_t col = start + first + e * frontal_lanes;
          a[e] = col < end ? load<Cache::coherent>(mine + col * front_.order) : T(0);
          b[e] = col < end ? load<Cache::coherent>(theirs + col * front_.order) : T(0);
        }
      };
      fetch(done);
#pragma unroll 1
      for (; done < end; done += frontal_depth) {
        T* const step = room() + done / frontal_depth % 2 * 2 * half;
#pragma unroll
        for (int e = 0; e < loads; ++e) {
          step[(first + e * frontal_lanes) * pitch + i] = a[e];
          step[half + (first + e * frontal_lanes) * pitch + i] = -conj(b[e]);
        }
        __syncthreads();
        fetch(done + frontal_depth);
        sums.add(step, step + half);
      }
    }
    __syncthreads();
    sums.for_each([](T& sum, int at) { room()[at] = sum; });
    __syncthreads();
  }

  /// A diagonal tile puts each pivot's column in shared memory as it comes to it. Another takes them from L.
  template <bool IsDiagonal>
  __device__ __forceinline__ void eliminate(T (&own)[per_lane]) const {
    __shared__ Real reciprocals[tile];
    if constexpr (!IsDiagonal) {
      await_tiles(task_.col, task_.col, task_.col);
      const int i = threadIdx.x % tile;
#pragma unroll 8
      for (int col = threadIdx.x / tile; col < pivots_; col += frontal_lanes) {
        const T value =
            i < col ? T(0) : load<Cache::coherent>(panel_ + int64_t{left_ + col} * front_.order + left_ + i);
        room()[col * pitch + i] = value;
      }
      __syncthreads();
      if (threadIdx.x < pivots_) reciprocals[threadIdx.x] = 1 / real_part(room()[threadIdx.x * (pitch + 1)]);
      __syncthreads();
    }
#pragma unroll
    for (int at = 0; at < per_lane; ++at) {
#pragma unroll 1
      for (int col = at * frontal_lanes; col < smaller(pivots_, (at + 1) * frontal_lanes); ++col) {
        T* const column = room() + col * pitch;
        const bool is_mine = own_col(at) == col;
        T scaled, factor;
        if constexpr (IsDiagonal) {
          if (is_mine) column[own_row()] = own[at];
          __syncthreads();
          const Real scale = rsqrt(real_part(column[col]));
          scaled = column[own_row()] * scale;
          factor = scaled * scale;
        } else {
          factor = scaled = shuffle(own[at], col, frontal_lanes) * reciprocals[col];
        }
        own[at] = is_mine ? scaled : own_col(at) > col ? own[at] - factor * conj(column[own_col(at)]) : own[at];
#pragma unroll
        for (int e = at + 1; e < per_lane; ++e) own[e] -= factor * conj(column[own_col(e)]);
      }
    }
  }

  __device__ __forceinline__ void write(const T (&own)[per_lane]) const {
    const int row = top_ + own_row(), k = front_.pivots;
    T* const update = static_cast<T*>(args_.updates) + front_.update + (row - k);
#pragma unroll
    for (int e = 0; e < per_lane; ++e) {
      const int col = left_ + own_col(e);
      if (row >= front_.order || col > row) break;
      *(col < k ? panel_ + int64_t{col} * front_.order + row : update + packed_column(front_.order - k, col - k)) =
          own[e];
      if (col == row && col < k) static_cast<Real*>(args_.pivots)[front_.first_pivot + col] = real_part(own[e]);
    }
  }

  const FrontalFactorArguments& args_;
  FrontalTile task_;
  FrontalMatrix front_;
  int top_, left_, pivots_;
  T* panel_;
};

GABLE_KERNEL(factor_fronts, FrontalFactorArguments, threads, 2) {
  for_each_drawn_task(args, [&](unsigned task) { TileFactor(args, args.tiles[task]).run(); });
}

}  // namespace gable::detail::gpu
