#include "gpu/kernels/sparse/product.cuh"

// Rows of any lengths, times a vector. A block has a piece of up to `threads` × `items` entries: whole rows, or a part
// of a long one. Its threads fetch from x for all of them at once and leave the products in shared memory. Then a
// thread sums each short row, and a warp each longer one. A and y move once; the scattered reads of x set the pace.
namespace gable::detail::gpu {

GABLE_KERNEL(multiply_streamed, ProductArguments, threads) {
  __shared__ T products[threads * items];
  const Piece piece = args.pieces[args.first_block + blockIdx.x];
  const int count = piece.count;
  const int rows = piece.rows;
  const Index start = piece.first;
  const Code* const columns = static_cast<const Code*>(args.columns) + start;
  const T* const values = static_cast<const T*>(args.values) + start;

  Code codes[items];
  T mine[items];
#pragma unroll
  for (int i = 0; i < items; ++i) {
    const int k = i * threads + threadIdx.x;
    codes[i] = k < count ? load<Cache::streaming>(columns + k) : 0;
    mine[i] = k < count ? load<Cache::streaming>(values + k) : 0;
  }
  const Index* const offsets = static_cast<const Index*>(args.offsets) + piece.target;
  const auto bounds = [&](int row) {
    return row < rows ? Pack<Index, 2>{{offsets[row], offsets[row + 1]}} : Pack<Index, 2>{{start, start}};
  };
  Pack<Index, 2> next = bounds(threadIdx.x);
  T fetched[items];
#pragma unroll
  for (int i = 0; i < items; ++i) {
    const bool relayed = coding == relayed_columns && codes[i] < 0;
    const T* const from = static_cast<const T*>(relayed ? args.relayed : args.b) + (relayed ? ~codes[i] : codes[i]);
    fetched[i] = i * threads + threadIdx.x < count ? load_read_only(from) : 0;
  }

  if (rows == 0) {
    T sum = 0;
#pragma unroll
    for (int i = 0; i < items; ++i) sum += conj_if(args.conjugated, mine[i]) * fetched[i];
    sum = reduce_threads<threads>(sum);
    if (threadIdx.x == 0) write_piece(args, piece.target, 0, Pack<T, 1>{{sum}});
    return;
  }
#pragma unroll
  for (int i = 0; i < items; ++i) products[i * threads + threadIdx.x] = conj_if(args.conjugated, mine[i]) * fetched[i];
  __syncthreads();

  constexpr int short_row = 32;
  for (int row = threadIdx.x; row - lane_id() < rows; row += threads) {
    const int first = next[0] - start;
    const int last = next[1] - start;
    next = bounds(row + threads);
    T sum = 0;
    if (last - first <= short_row) {
      for (int k = first; k < last; ++k) sum += products[k];
    }
    for (uint64_t longer = ballot(last - first > short_row); longer != 0; longer &= longer - 1) {
      const int owner = __ffsll(static_cast<long long>(longer)) - 1;
      const int end = shuffle(last, owner);
      T part = 0;
      for (int k = shuffle(first, owner) + lane_id(); k < end; k += warp_size) part += products[k];
      part = reduce_lanes(part);
      if (lane_id() == owner) sum = part;
    }
    if (row < rows) write_result(args, piece.target + row, 0, Pack<T, 1>{{sum}});
  }
}

}  // namespace gable::detail::gpu
