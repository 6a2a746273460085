#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/ordering/placed_key.cuh"

// Orders a few lines of T, which a block each would take long over, on the whole card. A warp takes some elements, and
// finds their places by counting those of the line that come before them.
namespace gable::detail::gpu {

GABLE_KERNEL(count_places, LineOrder, network_threads) {
  using Item = PlacedKey<OrderKey<T>>;
  const int length = static_cast<int>(args.length), parts = ceil_div(length, counted_places);
  const int task = blockIdx.x * (network_threads / warp_size) + warp_id(), line = task / parts;
  if (line >= args.lines) return;
  const int first = (task - line * parts) * counted_places;
  const auto item = [&](int i) { return Item::of(order_key(args.given.at<T>(line, i), args.descending), i); };
  Item own[counted_places];
  int places[counted_places] = {};
#pragma unroll
  for (int e = 0; e < counted_places; ++e) own[e] = item(smaller(first + e, length - 1));
#pragma unroll 8
  for (int i = lane_id(); i < length; i += warp_size) {
    const Item other = item(i);
#pragma unroll
    for (int e = 0; e < counted_places; ++e) places[e] += other < own[e];
  }
  int place = 0;
#pragma unroll
  for (int e = 0; e < counted_places; ++e) {
    const int total = reduce_lanes(places[e]);
    if (lane_id() == e) place = total;
  }
  const int position = first + lane_id();
  if (lane_id() >= counted_places || position >= length || place >= args.keep) return;
  if (args.indices.data != nullptr) return args.write<T>(line, place, position);
  args.values.at<T>(line, place) = args.given.at<T>(line, position);
}

}  // namespace gable::detail::gpu
