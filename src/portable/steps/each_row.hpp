#pragma once

#include "portable/steps/sparse_storage.hpp"

namespace gable::detail::steps {

/// The turns of a GPU's warp, or of a few.
constexpr int widest_team = 64;

/// Gives each of a team of `lanes` neighbouring turns what `merge` makes of all their values. On a GPU the whole warp
/// must call it. On the CPU a team is one turn.
template <class Value, class Merge>
GABLE_PORTABLE Value merged_in_team(Value value, [[maybe_unused]] int lanes, [[maybe_unused]] const Merge& merge) {
#ifdef GABLE_KERNEL_SOURCE
  for (int distance = 1; distance < lanes; distance *= 2) value = merge(value, gpu::shuffle_xor(value, distance));
#endif
  return value;
}

/// Reduces over the entries of each row, with 2 ^ `lane_bits` turns for a row. Unless the step `skips(row)`, it gets
/// `add(total, row, k)` for each entry, and then `finish(row, total)`. Totals start as `Total{}`, and have a `+`.
template <class Step>
struct EachRow {
  static constexpr const char *name = Step::name, *file = Step::file;
  Step step;
  Indices offsets;
  int64_t rows;
  int lane_bits;

  GABLE_PORTABLE void operator()(int64_t turn) const {
    using Total = typename Step::Total;
    const int64_t row = turn >> lane_bits;
    const int lanes = 1 << lane_bits, lane = static_cast<int>(turn) & (lanes - 1);
    const bool active = row < rows && !step.skips(row);
    Total total{};
    if (active) {
      const int64_t end = offsets[row + 1];
      for (int64_t k = offsets[row] + lane; k < end; k += lanes) step.add(total, row, k);
    }
    total = merged_in_team(total, lanes, [](Total a, Total b) { return a + b; });
    if (active && lane == 0) step.finish(row, total);
  }
};

/// A total that is the largest of its terms, which are not negative.
template <class T>
struct Largest {
  T value;
  GABLE_PORTABLE Largest operator+(Largest other) const { return {larger(value, other.value)}; }
};

}  // namespace gable::detail::steps
