#include "gpu/kernels/ordering/placed_key.cuh"

// Selects the first few of short lines of T. A thread takes a line, and inserts each element among the best so far,
// which it holds in registers. The lines are read once: a line's later elements are in L1 once its first has arrived.
//
// Further parameters: `descending`, and `most`, which is at least the number to keep.
namespace gable::detail::gpu {

GABLE_KERNEL(select_short_lines, LineOrder, network_threads) {
  using Item = PlacedKey<OrderKey<T>>;
  const int64_t line = int64_t{blockIdx.x} * network_threads + threadIdx.x;
  if (line >= args.lines) return;
  Item best[most];
  for (Item& each : best) each = Item::of(~OrderKey<T>{0}, ~0U);
  const T* number = &args.given.at<T>(line, 0);
#pragma unroll 4
  for (int i = 0; i < static_cast<int>(args.length); ++i, number += args.given.stride) {
    Item next = Item::of(order_key(*number, descending), i);
#pragma unroll
    for (Item& each : best) {
      const Item held = each;
      const bool swaps = next < held;
      each = swaps ? next : held, next = swaps ? held : next;
    }
  }
#pragma unroll
  for (int place = 0; place < most; ++place) {
    if (place < args.keep) args.write<T>(line, place, best[place].position());
  }
}

}  // namespace gable::detail::gpu
