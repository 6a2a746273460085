#include "gpu/kernels/async_copy.cuh"
#include "gpu/kernels/sparse/product.cuh"

// SpMV, and SpMM with a few columns, for rows of about one length. A block copies the entries of its consecutive rows
// to shared memory in wide loads. Then `lanes` × `entry_lanes` threads take each row: `lanes` across C's columns,
// `width` each, and `entry_lanes` along its entries, `unroll` at a time. So neighbouring threads are at the same entry
// of neighbouring rows, which in a mesh are neighbouring rows of B. A, B and C each move once.
namespace gable::detail::gpu {

constexpr int tile_rows = threads / (lanes * entry_lanes);

/// Copies an array to shared memory, where it gets the alignment that it had. Its ends, which fill no 16 bytes, go
/// through a register, so the store comes apart from the load.
template <class E>
class Staged {
 public:
  __device__ Staged(char* room, const E* from, int count) {
    constexpr int per_word = 16 / sizeof(E);
    const int skew = reinterpret_cast<uint64_t>(from) % 16 / sizeof(E);
    elements_ = reinterpret_cast<E*>(room) + skew;
    const int head = smaller(count, (per_word - skew) % per_word);
    const int words = (count - head) / per_word;
    for (int i = threadIdx.x; i < words; i += threads) {
      start_copy<per_word>(elements_ + head + i * per_word, from + head + i * per_word);
    }
    end_at_ = threadIdx.x < head ? threadIdx.x : threadIdx.x + words * per_word;
    has_end_ = end_at_ < count;
    end_ = has_end_ ? from[end_at_] : E{};
  }
  __device__ void store_end() const {
    if (has_end_) elements_[end_at_] = end_;
  }
  __device__ E operator[](int i) const { return elements_[i]; }

 private:
  E* elements_;
  int end_at_;
  bool has_end_;
  E end_;
};

GABLE_KERNEL(multiply_staged, ProductArguments, threads) {
  const Index* const offsets = static_cast<const Index*>(args.offsets);
  const Index rows = args.rows;
  const Index first_row = (args.first_block + blockIdx.x) * tile_rows;
  const Index row = first_row + threadIdx.x / (lanes * entry_lanes);
  const Index start = offsets[first_row];
  const int count = offsets[smaller<Index>(first_row + tile_rows, rows)] - start;
  const int first = offsets[smaller<Index>(row, rows)] - start;
  const int last = offsets[smaller<Index>(row + 1, rows)] - start;

  char* const room = dynamic_shared<char>();
  const Staged<T> values(room, static_cast<const T*>(args.values) + start, count);
  const Staged<Code> columns(room + args.tile_entries * sizeof(T), static_cast<const Code*>(args.columns) + start,
                             count);
  close_copy_group();
  prefetch_next(args, first_row, tile_rows, start, count);
  values.store_end();
  columns.store_end();
  await_own_copies();
  __syncthreads();

  // Lanes beyond C's last column repeat its work, and write nothing.
  const int col = threadIdx.x % lanes * width;
  const int part = threadIdx.x / lanes % entry_lanes;
  const T* const b = static_cast<const T*>(args.b) + smaller<int>(col, args.cols - width);
  const auto stride = static_cast<Stride>(args.b_row_bytes);
  Pack<T, width> sums{};
#pragma unroll 1
  for (int k = first + part; k < last; k += unroll * entry_lanes) {
    Pack<T, width> fetched[unroll];
#pragma unroll
    for (int i = 0; i < unroll; ++i) {
      if (k + i * entry_lanes < last)
        fetched[i] = load_pack_read_only<width>(row_of_b(b, stride, decoded(columns[k + i * entry_lanes], row)));
    }
#pragma unroll
    for (int i = 0; i < unroll; ++i) {
      if (k + i * entry_lanes < last)
        add_product(sums, conj_if(args.conjugated, values[k + i * entry_lanes]), fetched[i]);
    }
  }
  sum_entry_lanes<lanes, entry_lanes>(sums);
  if (part == 0 && row < rows && col < args.cols) write_result(args, row, col, sums);
  if constexpr (quadratic) {
    const T total = reduce_threads<threads>(part == 0 && row < rows ? conj(b[row]) * sums[0] : 0);
    if (threadIdx.x == 0) static_cast<T*>(args.quadratic_parts)[args.first_block + blockIdx.x] = total;
  }
}

}  // namespace gable::detail::gpu
