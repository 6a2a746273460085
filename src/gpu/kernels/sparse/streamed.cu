#include "gpu/kernels/sparse/product.cuh"

// SpMV for rows of any lengths, as in CSR-Adaptive (Greathouse and Daga, 2014). A block has a piece of up to `threads`
// × `items` entries: whole rows, or a part of a long one. Its threads fetch from x for all of them at once and leave
// the products in shared memory. Then they share out the rows, and a warp sums any that is too long for its lanes. A
// and y move once; the scattered reads of x set the pace.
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
  // A power of two of lanes has each row.
  const int lane_bits = 31 - __clz(smaller(larger(threads / larger(rows, 1), 1), warp_size));
  const int lanes = 1 << lane_bits, lane = threadIdx.x & (lanes - 1);
  Pack<Index, 2> next = bounds(threadIdx.x >> lane_bits);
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

  for (int row = threadIdx.x >> lane_bits; row - (lane_id() >> lane_bits) < rows; row += threads >> lane_bits) {
    const int first = next[0] - start;
    const int last = next[1] - start;
    next = bounds(row + (threads >> lane_bits));
    const bool is_long = last - first > short_row * lanes;
    T sum = 0;
    for (int k = first + lane; k < last && !is_long; k += lanes) sum += products[k];
    for (int distance = 1; distance < lanes; distance *= 2) sum += shuffle_xor(sum, distance);
    for (uint64_t longer = ballot(is_long && lane == 0); longer != 0; longer &= longer - 1) {
      const int owner = __ffsll(static_cast<long long>(longer)) - 1;
      const int end = shuffle(last, owner);
      T part = 0;
      for (int k = shuffle(first, owner) + lane_id(); k < end; k += warp_size) part += products[k];
      part = reduce_lanes(part);
      if (lane_id() == owner) sum = part;
    }
    if (row < rows && lane == 0) write_result(args, piece.target + row, 0, Pack<T, 1>{{sum}});
  }
}

}  // namespace gable::detail::gpu
