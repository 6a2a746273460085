#pragma once

#include "gpu/kernels/async_copy.cuh"
#include "gpu/kernels/dense/arguments.hpp"

// Tiles of exactly known size, on their way between global and shared memory.
namespace gable::detail::gpu::dense {

/// Waits for all but the last `Pending` groups of copies, of every thread in the block.
template <int Pending>
__device__ inline void await_copies() {
  await_own_copies<Pending>();
  __syncthreads();
}

/// `Items` matrices of `Rows` × `Cols`, which a block of `Threads` moves in the order of their addresses.
template <class T, int Items, int Rows, int Cols, int Flags, int Threads>
class Tile {
 public:
  using Element = T;
  static constexpr int rows = Rows, cols = Cols;
  static constexpr bool columnwise = (Flags & by_columns) != 0;
  static constexpr bool conjugated = (Flags & conjugates) != 0;
  static constexpr int items = (Flags & common) != 0 ? 1 : Items;

  static constexpr int size = TileLayout(Items, Rows, Cols, Flags, sizeof(T)).size;
  static constexpr int line_pitch = TileLayout(Items, Rows, Cols, Flags, sizeof(T)).line_pitch;
  static constexpr int item_pitch = items == 1 ? 0 : TileLayout(Items, Rows, Cols, Flags, sizeof(T)).item_pitch;
  static constexpr int row_pitch = columnwise ? 1 : line_pitch, col_pitch = columnwise ? line_pitch : 1;

  __device__ static int place(int row, int col) { return row * row_pitch + col * col_pitch; }

  /// The tile at `first` of `source`, of which only `valid_items` and `valid_rows` exist.
  __device__ Tile(const Strided& source, int64_t first, int valid_items, int valid_rows)
      : source_(source), data_(static_cast<T*>(source.data) + first), items_(valid_items), rows_(valid_rows) {}

  /// Starts to copy the tile to `shared`. What does not exist becomes 0.
  __device__ void fetch(T* shared) const {
    if (is_whole()) {
      for_each_pack([&](const Place& place) { start_copy<width>(shared + place.in_shared(), address(place)); });
      return;
    }
#pragma unroll 1
    for (unsigned index = threadIdx.x; index < elements; index += Threads) {
      const Place place(index);
      if (exists(place)) {
        start_copy<1>(shared + place.in_shared(), address(place));
      } else {
        shared[place.in_shared()] = T{};
      }
    }
  }

  __device__ void write(const T* shared) const {
    if (is_whole()) {
      for_each_pack(
          [&](const Place& place) { store_pack(address(place), load_pack<width>(shared + place.in_shared())); });
      return;
    }
#pragma unroll 1
    for (unsigned index = threadIdx.x; index < elements; index += Threads) {
      const Place place(index);
      if (exists(place)) *address(place) = shared[place.in_shared()];
    }
  }

 private:
  static constexpr unsigned width = (Flags & wide) != 0 ? 16 / sizeof(T) : 1;
  static constexpr unsigned lines = columnwise ? Cols : Rows, length = columnwise ? Rows : Cols;
  static constexpr unsigned elements = items * Rows * Cols;

  struct Place {
    unsigned index, item, line, position;

    __device__ explicit Place(unsigned index)
        : index(index),
          item(items == 1 ? 0 : index / (Rows * Cols)),
          line((index - item * (Rows * Cols)) / length),
          position(index % length) {}

    /// As the index plus padding, so that without padding no division is left.
    __device__ unsigned in_shared() const { return index + index / length * (line_pitch - length); }
  };

  __device__ bool is_whole() const { return items_ >= items && rows_ >= Rows; }
  __device__ bool exists(const Place& place) const {
    return static_cast<int>(place.item) < items_ && static_cast<int>(columnwise ? place.position : place.line) < rows_;
  }

  __device__ T* address(const Place& place) const {
    if constexpr ((Flags & gapless) != 0) return data_ + place.index;
    const int64_t line_stride = columnwise ? source_.col_stride : source_.row_stride;
    const int64_t step = width > 1 ? 1 : columnwise ? source_.row_stride : source_.col_stride;
    return data_ + (place.item * source_.item_stride + place.line * line_stride + place.position * step);
  }

  template <class Visitor>
  __device__ static void for_each_pack(Visitor visit) {
    constexpr unsigned packs = elements / width, rounds = packs / Threads;
#pragma unroll 8
    for (unsigned round = 0; round != rounds; ++round) visit(Place((round * Threads + threadIdx.x) * width));
    if (packs % Threads != 0 && rounds * Threads + threadIdx.x < packs)
      visit(Place((rounds * Threads + threadIdx.x) * width));
  }

  const Strided& source_;
  T* data_;
  int items_, rows_;
};

/// Two tiles that follow each other in shared memory, read as one with the columns of both.
template <class Left, class Right>
struct JoinedTiles {
  using Element = typename Left::Element;
  static constexpr int rows = Left::rows, cols = Left::cols + Right::cols;

  __device__ static int place(int row, int col) {
    return col < Left::cols ? Left::place(row, col) : Left::size + Right::place(row, col - Left::cols);
  }
};

}  // namespace gable::detail::gpu::dense
