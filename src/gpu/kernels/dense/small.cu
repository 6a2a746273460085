// Many products of exactly m × k by k × n. A block copies `items` of each operand to shared memory, each thread
// computes tile_m × tile_n elements of one, and the results leave through shared memory, so that global memory is read
// and written once and in order, whatever the shapes. Several blocks on a multiprocessor hide each other's phases.
// A tall matrix times a small one is such a batch too: its items are bands of m rows, and b is common to them.
//
// Parameters: T and Out, the types of the inputs and of c; m, n, k, items, tile_m, tile_n, threads, a_access, b_access,
// c_access, and `adds` unless beta is 0.
#include "gpu/kernels/dense/fragment.cuh"

namespace gable::detail::gpu::dense {

using Sum = computing_t<T>;
using A = Tile<T, items, m, k, a_access, threads>;
using B = Tile<T, items, k, n, b_access, threads>;
using C = Tile<Out, items, m, n, c_access, threads>;

constexpr int depth = common_run<T>(k, k);
using Left = Fragment<A, true, tile_m, depth>;
using Right = Fragment<B, false, tile_n, depth>;

/// Puts a thread's sums into its item of the output in shared memory.
__device__ inline void put_sums(Out* item, int down, int across, const Sum (&sums)[tile_m][tile_n], Sum alpha,
                                Sum beta) {
  constexpr int run_m = C::columnwise ? Left::run : 1, run_n = C::columnwise ? 1 : Right::run, run = run_m * run_n;
#pragma unroll
  for (int i = 0; i < tile_m; i += run_m) {
#pragma unroll
    for (int j = 0; j < tile_n; j += run_n) {
      const int row = Left::index(down, i), col = Right::index(across, j);
      if ((Left::is_ragged && row >= m) || (Right::is_ragged && col >= n)) continue;
      Out* place = item + row * C::row_pitch + col * C::col_pitch;
      Pack<Out, run> pack = adds ? load_pack<run>(place) : Pack<Out, run>{};
#pragma unroll
      for (int w = 0; w < run; ++w) pack[w] = blend(alpha, sums[i + w % run_m][j + w % run_n], beta, &pack[w]);
      store_pack(place, pack);
    }
  }
}

GABLE_KERNEL(multiply_small, SmallArguments, threads) {
  T* const a = dynamic_shared<T>();
  T* const b = a + A::size;
  Out* const c = reinterpret_cast<Out*>(adds ? b + B::size : a);
  const Sum alpha = args.alpha.as<Sum>(), beta = adds ? args.beta.as<Sum>() : Sum{};

  const int64_t first = (args.first_block + blockIdx.x) * items;
  const int valid_items = smaller<int64_t>(items, args.count - first);
  const int valid_rows = smaller<int64_t>(m, args.rows - first * m);
  const C output(args.c, first * args.c.item_stride, valid_items, valid_rows);
  A(args.a, first * args.a.item_stride, valid_items, valid_rows).fetch(a);
  B(args.b, first * args.b.item_stride, valid_items, k).fetch(b);
  if (beta != Sum{}) output.fetch(c);
  close_copy_group();
  await_copies<0>();

  const int across = threadIdx.x % Right::threads, down = threadIdx.x / Right::threads % Left::threads;
  const int item = threadIdx.x / (Right::threads * Left::threads);
  Sum sums[tile_m][tile_n] = {};
  if (item < items) {
#pragma unroll 4
    for (int term = 0; term < k; term += depth) {
      add_product(sums, Left(a + item * A::item_pitch, down, term).values,
                  Right(b + item * B::item_pitch, across, term).values);
    }
  }
  if (!adds) __syncthreads();  // c takes the place of a and b
  if (item < items) put_sums(c + item * C::item_pitch, down, across, sums, alpha, beta);
  __syncthreads();
  output.write(c);
}

}  // namespace gable::detail::gpu::dense
