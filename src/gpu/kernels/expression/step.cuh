#pragma once

// The unit of work of every traversal, over what the generated program has defined: Arguments, Inputs, Outputs,
// Accumulators and compute.
namespace gable::detail::gpu::fused {

/// Items `first`, `first + spacing` and so on, up to `Depth` of them and short of `end`, which none reaches in a
/// `Whole` step. Item t is the pack of `Width` elements at `place(t)`. Every load is under way before the first is
/// used. Element v of each pack goes to `totals[v]` if `Apart`, and otherwise all go to `totals[0]`.
template <int Width, int Depth, bool Apart = false, bool Whole = false, class Place>
__device__ inline void step(const Arguments& args, Accumulators* totals, Index first, Index spacing, Index end,
                            const Place& place) {
  const auto exists = [&](int d) { return Whole || first + d * spacing < end; };
  Inputs<Width> inputs[Depth];
#pragma unroll
  for (int d = 0; d < Depth; ++d) {
    if (d % 4 == 0 && !exists(d)) break;
    if (exists(d)) inputs[d].load(args, place(first + d * spacing));
  }
#pragma unroll
  for (int d = 0; d < Depth; ++d) {
    if (!exists(d)) break;
    const Position p = place(first + d * spacing);
    Outputs<Width> outputs;
#pragma unroll
    for (int v = 0; v < Width; ++v) compute(args, inputs[d], p, v, outputs, totals[Apart ? v : 0]);
    outputs.store(args, p);
  }
#pragma unroll
  for (int v = 0; v < (Apart ? Width : 1); ++v) totals[v].fold();
}

/// A reducing thread's steps, which start `stride` apart. Only the last pays for a condition on each item.
template <bool Apart, class Place>
__device__ inline void steps(const Arguments& args, Accumulators* totals, Index first, Index spacing, Index stride,
                             Index end, const Place& place) {
#pragma unroll 1
  for (; first < end - (packs_at_once - 1) * spacing; first += stride)
    step<pack_size, packs_at_once, Apart, true>(args, totals, first, spacing, end, place);
  if (first < end) step<pack_size, larger(packs_at_once - 1, 1), Apart>(args, totals, first, spacing, end, place);
}

/// Merges the values of each `group` of neighbouring threads, a power of two, into its first. With a commutative
/// `merge` all of them get the result. The whole block must call it; `of_warp` is shared, with room for each warp.
template <class T, class Merge>
__device__ inline T merge_group(T value, int group, T* of_warp, const Merge& merge) {
  for (int distance = 1; distance < smaller(group, warp_size); distance *= 2) {
    value = merge(value, shuffle_xor(value, distance));
  }
  if (group <= warp_size) return value;
  const int warps = group / warp_size;
  __syncthreads();
  if (lane_id() == 0) of_warp[warp_id()] = value;
  __syncthreads();
  value = of_warp[(warp_id() & -warps) + (lane_id() & (warps - 1))];
  for (int distance = 1; distance < warps; distance *= 2) value = merge(value, shuffle_xor(value, distance));
  return value;
}

}  // namespace gable::detail::gpu::fused
