#pragma once

#include "gpu/kernels/items/team.cuh"
#include "portable/small/householder.hpp"

// An item that is reduced by reflections from both sides. Its team has a thread for each row, and holds its columns in
// shared memory. Where they do not fit, a crew of blocks deals them round and meets once a step; on a card that cannot
// run a crew, they lie in global memory.
//
// Further parameters: in_crew, and resident, which is 0 for global memory.
namespace gable::detail::gpu {

/// How threads share a pass down the columns from `first` on: neighbours take neighbouring columns, and several parts
/// of the team take packs of rows in turn.
struct ColumnShares {
  __device__ ColumnShares(int first, int end) : first(first), count(end - first) {
    constexpr int least_span = smaller(team, larger(8, team / 16));
    span_bits = 32 - __clz(larger(count, least_span) - 1);
  }
  __device__ int own() const { return team_rank() & ((1 << span_bits) - 1); }
  __device__ int part() const { return team_rank() >> span_bits; }
  __device__ int parts() const { return team >> span_bits; }

  /// Of what the parts left in `partial` for column `first + c`.
  __device__ T total(const T* partial, int c) const {
    T sum = partial[c];
#pragma unroll 1
    for (c += 1 << span_bits; c < team; c += 1 << span_bits) sum += partial[c];
    return sum;
  }

  int first, count, span_bits;
};

class HeldColumns {
 public:
  __device__ explicit HeldColumns(const CondenseArguments& args)
      : args_(args), member_(in_crew ? blockIdx.x % args.crew : 0) {
    const int elements = args.own_cols * args.pitch;
    vectors_ = dynamic_shared<T>() + own_team() * (condensing_elements(team) + (resident ? elements : 0));
    columns_ = resident ? vectors_ + condensing_elements(team)
                        : static_cast<T*>(args.held) + (int64_t{blockIdx.x} * teams + own_team()) * elements;
  }

  __device__ int crew() const { return in_crew ? args_.crew : 1; }
  __device__ int member() const { return member_; }
  __device__ bool holds(int j) const { return j % crew() == member_; }
  /// The number of this block's columns before column `j` of the item.
  __device__ int held_before(int j) const { return (j + crew() - 1 - member_) / crew(); }
  __device__ int index_of(int c) const { return c * crew() + member_; }
  __device__ T* column(int c) const { return columns_ + c * args_.pitch; }
  /// One of seven arrays of `team` elements in shared memory. Four more elements follow them.
  __device__ T* vector(int which) const { return vectors_ + which * team; }

  /// Reads and scales the item, and gives its first column's element for this thread. Of a `Hermitian` one it reads the
  /// lower triangle. One that is not finite counts as zero.
  template <bool Hermitian>
  __device__ T read(int64_t item) const {
    const int m = args_.rows, n = args_.diagonals.n, i = team_rank();
    const StridedItems& a = args_.a;
    const auto element = [&](int row, int col) {
      const T x = conj_if(args_.conjugated, a.at<T>(item, row, col));
      return Hermitian && row == col ? T(real_part(x)) : x;
    };
    const T first = i < m ? element(i, 0) : T{};
    const bool along_rows = larger(a.col, -a.col) <= larger(a.row, -a.row);
    const int lines = along_rows ? m : n, length = along_rows ? n : m;
    Real peak = 0, poison = 0;
    constexpr int depth = 8;
#pragma unroll 1
    for (int line = 0; line < lines && i < length; line += depth) {
      T found[depth];
      const auto is_read = [&](int l) { return l < lines && (!Hermitian || (along_rows ? i <= l : i >= l)); };
#pragma unroll
      for (int e = 0; e < depth; ++e) {
        found[e] = !is_read(line + e) ? T{} : element(along_rows ? line + e : i, along_rows ? i : line + e);
      }
#pragma unroll
      for (int e = 0; e < depth; ++e) {
        const int row = along_rows ? line + e : i, col = along_rows ? i : line + e;
        peak = fmax(peak, largest_part(found[e]));
        poison += nan_unless_finite(found[e]);
        if (!is_read(line + e)) continue;
        if (holds(col)) column(col / crew())[row] = found[e];
        if (Hermitian && holds(row)) column(row / crew())[col] = conj(found[e]);
      }
    }
    constexpr Real not_finite = -1;
    peak = reduce_team(poison == 0 ? peak : not_finite,
                       [](Real x, Real y) { return x < 0 || y < 0 ? not_finite : fmax(x, y); });
    const Real scale = scale_for(peak);
    const auto scaled = [&](T x, int row) { return peak > 0 && row < m ? x * scale : T{}; };
    if (i < held_before(n)) {
#pragma unroll 2
      for (int row = 0; row < m; row += pack) {
        Pack<T, pack> x = load_pack<pack>(column(i) + row);
#pragma unroll
        for (int e = 0; e < pack; ++e) x[e] = scaled(x[e], row + e);
        store_pack(column(i) + row, x);
      }
    }
    if (i == 0 && member_ == 0) {
      args_.diagonals.of<Real>(item)[2 * n - 1] = peak < 0 ? Real(__int_as_float(0x7fc00000)) : scale_for(scale);
      args_.status[item] = static_cast<int32_t>(peak < 0 ? Verdict::not_finite : Verdict::solved);
    }
    return scaled(first, i);
  }

  /// The reflector for the threads' elements from `head` on. `x` becomes this thread's element of its vector.
  __device__ Reflector<T> reflect(T& x, int head) const {
    const int i = team_rank();
    T* const shared_head = vector(7);
    if (i == head) *shared_head = x;
    const Real tail = reduce_team(i > head ? squared_magnitude(x) : Real(0));
    const Reflector<T> h = reflector(*shared_head, tail);
    x = i > head ? x * h.scale : T(Real(i == head));
    return h;
  }

  /// Where this step's elements go for the rest of the crew to read.
  __device__ T* exchange() const {
    return static_cast<T*>(args_.exchanges) +
           (blockIdx.x / crew() * 2 + meetings_ % 2) * exchange_elements(crew(), team);
  }
  /// Waits until the whole crew has written its part of `exchange`.
  __device__ void meet() {
    ++meetings_;
    __syncthreads();
    if (threadIdx.x == 0) arrive_and_wait(args_.arrivals + blockIdx.x / crew() * arrival_pitch, meetings_ * crew());
    __syncthreads();
  }

 private:
  const CondenseArguments& args_;
  int member_;
  unsigned meetings_ = 0;
  T *vectors_, *columns_;
};

/// Takes p f + q g from the packs of `column` that are this thread's share, from the one with row `top` on, and gives
/// their part of uᴴ column.
__device__ __forceinline__ T update_and_multiply(T* column, const ColumnShares& shares, int top, int rows, const T* p,
                                                 T f, const T* q, T g, const T* u) {
  T sums[pack] = {};
#pragma unroll 2
  for (int i = (top / pack + shares.part()) * pack; i < rows; i += shares.parts() * pack) {
    Pack<T, pack> x = load_pack<pack>(column + i);
    const Pack<T, pack> ps = load_pack<pack>(p + i), qs = load_pack<pack>(q + i), us = load_pack<pack>(u + i);
#pragma unroll
    for (int e = 0; e < pack; ++e) {
      accumulate(x[e], ps[e], -f);
      accumulate(x[e], qs[e], -g);
      accumulate(sums[e], conj(us[e]), x[e]);
    }
    store_pack(column + i, x);
  }
#pragma unroll
  for (int half = pack / 2; half > 0; half /= 2) {
#pragma unroll
    for (int e = 0; e < half; ++e) sums[e] += sums[e + half];
  }
  return sums[0];
}

}  // namespace gable::detail::gpu
