#pragma once

#include "gpu/kernels/blas/arguments.hpp"
#include "gpu/kernels/memory.cuh"

namespace gable::detail::gpu::blas {

/// One thread's part in taking a factor to shared memory, `depth` terms of `Extent` rows at a time, through registers.
/// There each term is a line. `Along` says that global memory has it so too; otherwise the copy transposes.
template <int Threads, int Extent, bool Along>
class SlabCopy {
 public:
  static constexpr int pitch = Extent + slab_padding, size = depth * pitch;

  /// `corner` is the tile's first row, at the first slab's first term.
  __device__ SlabCopy(const View& view, const T* corner, int64_t rows_left) : conjugated_(view.conjugated) {
    const int near = threadIdx.x % side * width, far = threadIdx.x / side;
    const int row = Along ? near : far;
    term_ = Along ? far : near;
    lead_ = Along ? view.col_stride : view.row_stride;
    from_ = corner + near + far * lead_;
    rows_left_ = static_cast<int>(smaller<int64_t>(rows_left, Extent)) - row;
    place_ = term_ * pitch + row;
  }

  /// Starts to load the next slab. The first may begin with `skipped` terms that are not there; they stay 0.
  template <bool First = false>
  __device__ void fetch(int skipped = 0) {
#pragma unroll
    for (int e = 0; e < loads; ++e) {
      if ((checks_rows && row_of(e) >= rows_left_) || (First && term_ + term_of(e) < skipped)) continue;
      held_[e] = load_pack<width>(from_ + near_of(e) + far_of(e) * lead_);
    }
    from_ += Along ? depth * lead_ : depth;
  }

  __device__ void deliver(T* slab) const {
#pragma unroll
    for (int e = 0; e < loads; ++e) {
      T* to = slab + place_ + term_of(e) * pitch + row_of(e);
      Pack<T, width> pack;
#pragma unroll
      for (int w = 0; w < width; ++w) {
        pack[w] = conj_if(conjugated_, held_[e][w]);
        if (!Along) to[w * pitch] = pack[w];
      }
      if (Along) store_pack(to, pack);
    }
  }

 private:
  // `side` threads lie next to each other in memory. In a transposing copy they cover 32 bytes.
  static constexpr int near_size = Along ? Extent : depth, far_size = Along ? depth : Extent;
  static constexpr int side =
      larger(Threads / far_size, smaller<int>(near_size, Along ? 32 * width : 32 / sizeof(T)) / width);
  static constexpr int near_loads = near_size / (side * width), loads = depth * Extent / (Threads * width);
  static_assert(near_loads >= 1 && loads * Threads * width == depth * Extent);

  __device__ static constexpr int near_of(int e) { return e % near_loads * side * width; }
  __device__ static constexpr int far_of(int e) { return e / near_loads * (Threads / side); }
  __device__ static constexpr int row_of(int e) { return Along ? near_of(e) : far_of(e); }
  __device__ static constexpr int term_of(int e) { return Along ? far_of(e) : near_of(e); }

  Pack<T, width> held_[loads] = {};
  const T* from_;
  int64_t lead_;
  int rows_left_, term_, place_;
  bool conjugated_;
};

}  // namespace gable::detail::gpu::blas
