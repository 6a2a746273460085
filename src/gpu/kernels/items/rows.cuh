#pragma once

#include "gpu/kernels/async_copy.cuh"
#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/items/arguments.hpp"
#include "portable/small/lane_math.hpp"

// A block's work array for an item of order n: row by row, the matrix, zeros up to a whole pack, and then any
// right-hand sides. Rows stay where they are, and a list gives them in the order of the pivots. Work goes by strips of
// pivots: a thread for each column substitutes within the strip, and then tiles of `tile_rows` rows of a pack take it
// out of the rest.
//
// Parameters: T; threads, at least n; strip; and resident, which is 0 if the array lies in global memory.
namespace gable::detail::gpu {

using Real = real_t<T>;
constexpr int pack = 16 / sizeof(T), warps = threads / warp_size, tile_rows = 4;

class Rows {
 public:
  /// The list is ready after a barrier.
  __device__ Rows(const WorkRows& work, int* list)
      : n(work.n),
        sides(round_up(n, pack)),
        pitch(work.pitch),
        offsets(list),
        data(resident ? dynamic_shared<T>() : static_cast<T*>(work.data) + int64_t{blockIdx.x} * (n + 1) * pitch) {
#pragma unroll 1
    for (int i = threadIdx.x; i < list_length; i += threads) offsets[i] = smaller(i, n) * pitch;
#pragma unroll 1
    for (int j = threadIdx.x; j < pitch; j += threads) data[n * pitch + j] = T{};
  }

  /// Places beyond the last row name one more, of zeros, so that tiles may read them.
  static constexpr int list_length = threads + strip + tile_rows;

  __device__ T* operator[](int place) const { return data + offsets[place]; }

  /// Calls `visit(i, j)` over a matrix of n × `cols`, with the lanes along the axis on which `like` is nearer to
  /// contiguous.
  template <int Depth = resident ? 1 : 4, class Visit>
  __device__ __forceinline__ void for_each(const StridedItems& like, int cols, const Visit& visit) const {
    const bool along_rows = cols > 1 && larger(like.col, -like.col) <= larger(like.row, -like.row);
    const int length = along_rows ? cols : n, lines = along_rows ? n : cols;
    const int skipped_lines = threads / length, skipped = threads % length;
    int line = threadIdx.x / length, at = threadIdx.x % length;
#pragma unroll Depth
    for (int e = threadIdx.x; e < lines * length; e += threads) {
      visit(along_rows ? line : at, along_rows ? at : line);
      at += skipped;
      line += skipped_lines + (at >= length);
      at -= at >= length ? length : 0;
    }
  }

  /// Whether whole packs can move between the matrix and the rows of `a`.
  __device__ bool moves_in_packs(const StridedItems& a, int cols) const {
    return a.col == 1 && (cols | a.row | a.item) % pack == 0 && reinterpret_cast<uint64_t>(a.data) % 16 == 0;
  }
  template <class Visit>
  __device__ __forceinline__ void for_each_pack(int cols, const Visit& visit) const {
    for_each({nullptr, 0, pitch, 1}, cols / pack, [&](int i, int p) { visit(i, p * pack); });
  }

  /// Copies an item in, and waits for the block.
  __device__ void read(const StridedItems& a, int64_t item) const {
    const T* const from = &a.at<T>(item, 0, 0);
    if (moves_in_packs(a, n)) {
      for_each_pack(n, [&](int i, int j) { copy<pack>(data + i * pitch + j, from + i * a.row + j); });
    } else {
      for_each(a, n, [&](int i, int j) { copy<1>(data + i * pitch + j, from + i * a.row + j * a.col); });
#pragma unroll 1
      for (int j = n; j < sides && threadIdx.x < n; ++j) data[threadIdx.x * pitch + j] = T{};
    }
    close_copy_group();
    await_own_copies();
    __syncthreads();
  }

  /// Takes from the rows in the places [`top`, `bottom`) and the columns [`left`, `right`) their products with the rows
  /// of the strip that starts at `first`, over `depth` pivots.
  __device__ __forceinline__ void take_out(int top, int bottom, int left, int right, int first,
                                           int depth = strip) const {
    const int across = (right - left) / pack, tiles = ceil_div(bottom - top, tile_rows) * across;
#pragma unroll 1
    for (int tile = threadIdx.x; tile < tiles; tile += threads) {
      const int down = tile / across, i = top + down * tile_rows, j = left + (tile - down * across) * pack;
      T* own[tile_rows];
      Pack<T, pack> sums[tile_rows];
#pragma unroll
      for (int r = 0; r < tile_rows; ++r) {
        own[r] = (*this)[i + r];
        sums[r] = i + r < bottom ? load_pack<pack>(own[r] + j) : Pack<T, pack>{};
      }
#pragma unroll 2
      for (int k = first; k < first + depth; k += pack) {
        const Pack<int, pack> places = load_pack<pack>(offsets + k);
        Pack<T, pack> above[pack];
#pragma unroll
        for (int e = 0; e < pack; ++e) above[e] = load_pack<pack>(data + places[e] + j);
#pragma unroll
        for (int r = 0; r < tile_rows; ++r) {
          const Pack<T, pack> factors = load_pack<pack>(own[r] + k);
#pragma unroll
          for (int e = 0; e < pack * pack; ++e)
            accumulate(sums[r][e % pack], -factors[e / pack], above[e / pack][e % pack]);
        }
      }
#pragma unroll
      for (int r = 0; r < tile_rows; ++r) {
        if (i + r < bottom) store_pack(own[r] + j, sums[r]);
      }
    }
    __syncthreads();
  }

  /// Substitutes forwards or backwards within the strip that starts at `first`, for the columns [`left`, `right`). Once
  /// a pack of rows is done, it is stored and the others move up, so that the code is that of one pack.
  template <bool Forward>
  __device__ __forceinline__ void solve_strip(int first, bool unit, int left, int right) const {
    constexpr int packs = strip / pack, direction = Forward ? 1 : -1;
    const int length = smaller(strip, sides - first), start = Forward ? first : first + length - pack;
#pragma unroll 1
    for (int j = left + threadIdx.x; j < right; j += threads) {
      T x[packs][pack];
#pragma unroll
      for (int e = 0; e < strip; ++e) {
        const int i = start + e / pack * pack * direction + e % pack;
        x[e / pack][e % pack] = e < length ? (*this)[i][j] : T{};
      }
#pragma unroll 1
      for (int k = start, later = length - pack; later >= 0; k += pack * direction, later -= pack) {
        const Pack<int, pack> places = load_pack<pack>(offsets + k);
        T known[pack];
#pragma unroll
        for (int step = 0; step < pack; ++step) {
          const int e = Forward ? step : pack - 1 - step;
          const Pack<T, pack> row = load_pack<pack>(data + places[e] + k);
          T rest = x[0][e];
#pragma unroll
          for (int f = 0; f < pack; ++f) {
            if (Forward ? f < e : f > e) accumulate(rest, -row[f], known[f]);
          }
          known[e] = k + e >= n ? T{} : unit ? rest : rest / row[e];
          if (k + e < n) data[places[e] + j] = known[e];
        }
#pragma unroll
        for (int p = 1; p < packs; ++p) {
          if (p * pack > later) break;
          const Pack<int, pack> others = load_pack<pack>(offsets + k + p * pack * direction);
#pragma unroll
          for (int e = 0; e < pack; ++e) {
            const Pack<T, pack> row = load_pack<pack>(data + others[e] + k);
            x[p - 1][e] = x[p][e];
#pragma unroll
            for (int f = 0; f < pack; ++f) accumulate(x[p - 1][e], -row[f], known[f]);
          }
        }
      }
    }
    __syncthreads();
  }

  /// Multiplies the right-hand sides, which end at column `right`, by the inverse of the upper triangle.
  __device__ __forceinline__ void substitute_back(bool unit, int right) const {
#pragma unroll 1
    for (int first = (n - 1) / strip * strip; first >= 0; first -= strip) {
      solve_strip<false>(first, unit, sides, right);
      if (first > 0) take_out(0, first, sides, right, first, smaller(strip, sides - first));
    }
  }

  int n, sides, pitch;  ///< `sides` is the first column of the right-hand sides
  int* offsets;
  T* data;

 private:
  template <int N>
  __device__ static void copy(T* to, const T* from) {
    if constexpr (resident) {
      start_copy<N>(to, from);
    } else {
      store_pack(to, load_pack<N>(from));
    }
  }
};

}  // namespace gable::detail::gpu
