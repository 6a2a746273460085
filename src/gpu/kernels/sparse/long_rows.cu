#include "gpu/kernels/sparse/product.cuh"

// Finishes the rows that were summed in parts, `lanes` packs of `width` of C's columns at a time. A row with many parts
// has a block, whose threads share them; any other has a thread for each pack. They add in double, so that the length
// of a row costs no accuracy.
namespace gable::detail::gpu {

constexpr int groups = threads / lanes;
constexpr int depth = 8;  ///< loads that a thread has in flight

struct Sums {
  wide_t<T> of_column[width] = {};

  template <class Others>
  __device__ void add(const Others& others) {
#pragma unroll
    for (int i = 0; i < width; ++i) of_column[i] += wide_t<T>(others[i]);
  }

  __device__ void write(const ProductArguments& args, int64_t row, int64_t col) const {
    Pack<T, width> rounded;
#pragma unroll
    for (int i = 0; i < width; ++i) rounded[i] = static_cast<T>(of_column[i]);
    write_result(args, row, col, rounded);
  }
};

__device__ inline Sums sum_parts(const ProductArguments& args, const LongRow& row, int64_t col, int first, int step) {
  const T* const parts = static_cast<const T*>(args.partial_sums) + row.first_part * args.cols + col;
  Sums sums;
  for (int64_t next = first; next < row.parts; next += depth * step) {
    Pack<T, width> fetched[depth] = {};
#pragma unroll
    for (int i = 0; i < depth; ++i) {
      const int64_t part = next + i * step;
      if (part < row.parts) fetched[i] = load_pack<width, Cache::streaming>(parts + part * args.cols);
    }
#pragma unroll
    for (int i = 0; i < depth; ++i) sums.add(fetched[i]);
  }
  return sums;
}

GABLE_KERNEL(finish_long_rows, ProductArguments, threads) {
  const int64_t block = (args.first_block + blockIdx.x) % args.blocks_per_panel;
  const int64_t col = ((args.first_block + blockIdx.x) / args.blocks_per_panel * lanes + threadIdx.x % lanes) * width;
  const int group = threadIdx.x / lanes;
  if (block >= args.many_part_rows) {
    const int64_t index = args.many_part_rows + (block - args.many_part_rows) * groups + group;
    if (index >= args.long_row_count || col >= args.cols) return;
    const LongRow row = args.long_rows[index];
    return sum_parts(args, row, col, 0, 1).write(args, row.row, col);
  }

  // The fewer groups take part, the fewer steps it takes to join them.
  const LongRow row = args.long_rows[block];
  int busy = groups;
  while (busy > 1 && busy / 2 * depth >= row.parts) busy /= 2;
  Sums* const shared = dynamic_shared<Sums>();
  Sums sums = col < args.cols && group < busy ? sum_parts(args, row, col, group, busy) : Sums{};
  for (int half = busy / 2; half > 0; half /= 2) {
    if (group >= half && group < 2 * half) shared[threadIdx.x] = sums;
    __syncthreads();
    if (group < half) sums.add(shared[threadIdx.x + half * lanes].of_column);
  }
  if (group == 0 && col < args.cols) sums.write(args, row.row, col);
}

}  // namespace gable::detail::gpu
