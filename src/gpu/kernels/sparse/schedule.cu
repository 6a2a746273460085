#include "gpu/kernels/sparse/pattern.cuh"

// Cuts a pattern into pieces of work. Each list is counted and then filled, and only the offsets are read in full.
// Long rows take their places by atomics, so those differ from run to run. What is summed, and in which order, does
// not.
namespace gable::detail::gpu {

__device__ inline int64_t length_of(const ScheduleArguments& args, int64_t row) {
  return offset_at(args, row + 1) - offset_at(args, row);
}

__device__ inline Piece whole_rows(const ScheduleArguments& args, int64_t first_row, int64_t end_row) {
  const int64_t first = offset_at(args, first_row);
  return {first, static_cast<uint64_t>(offset_at(args, end_row) - first), first_row,
          static_cast<uint64_t>(end_row - first_row)};
}

/// Counts a long row, and enters it in the list if there is one yet. Those with many parts come first there.
__device__ inline LongRow add_long_row(const ScheduleArguments& args, int64_t row) {
  const unsigned long long parts = ceil_div(length_of(args, row), args.part);
  const LongRow added{row, static_cast<int64_t>(atomicAdd(&args.counts->parts, parts)), static_cast<int64_t>(parts)};
  const auto place = parts > few_parts ? atomicAdd(&args.counts->many_part_rows, 1ULL)
                                       : args.totals.many_part_rows + atomicAdd(&args.counts->few_part_rows, 1ULL);
  if (args.long_rows != nullptr) args.long_rows[place] = added;
  return added;
}

/// The parts of a row are about equally long.
__device__ inline Piece part_of(const ScheduleArguments& args, const LongRow& row, int64_t part) {
  const int64_t length = length_of(args, row.row), size = ceil_div(length, row.parts);
  return {offset_at(args, row.row) + part * size, static_cast<uint64_t>(smaller(size, length - part * size)),
          args.rows + row.first_part + part, 0};
}

/// The first number in [low, high) of which `holds` is true, as it is of all after it, or else `high`. The whole warp
/// must call it, and it tries one place a lane at each step.
template <class Holds>
__device__ inline int64_t search_in_warp(int64_t low, int64_t high, const Holds& holds) {
  while (low < high) {
    const int64_t step = ceil_div(high - low, warp_size), probe = low + (lane_id() + 1) * step - 1;
    low += __popcll(ballot(probe < high && !holds(probe))) * step;
    high = smaller(high, low + step - 1);
  }
  return low;
}

/// Stretches are cut along the merge path of rows and entries (Merrill and Garland, 2016). A warp then bundles the rows
/// of each greedily. It counts the pieces or, if there is room for them, writes them.
GABLE_KERNEL(bundle_rows, ScheduleArguments, analysis_threads) {
  over_grid(args.count * warp_size, [&](int64_t thread) {
    const int64_t stretch = thread / warp_size;
    const auto start_of = [&](int64_t index) {
      const int64_t diagonal = index * bundles_in_stretch * args.longest;
      return search_in_warp(0, args.rows, [&](int64_t row) { return offset_at(args, row) + row >= diagonal; });
    };
    const bool writes = args.pieces != nullptr;
    int64_t next = writes ? args.stretch_pieces[stretch] : 0;
    for (int64_t row = start_of(stretch), end = start_of(stretch + 1); row < end;) {
      const int64_t limit = offset_at(args, row) + args.longest;
      const int64_t last = search_in_warp(row, smaller(end, row + args.longest),
                                          [&](int64_t r) { return offset_at(args, r + 1) > limit; });
      if (last > row) {
        if (writes && lane_id() == 0) args.pieces[next] = whole_rows(args, row, last);
        ++next;
        row = last;
        continue;
      }
      const LongRow cut = shuffle(lane_id() == 0 ? add_long_row(args, row) : LongRow{}, 0);
      for (int64_t part = lane_id(); writes && part < cut.parts; part += warp_size)
        args.pieces[next + part] = part_of(args, cut, part);
      next += cut.parts;
      ++row;
    }
    if (!writes && lane_id() == 0) args.stretch_pieces[stretch] = next;
  });
}

GABLE_KERNEL(count_long_rows, ScheduleArguments, analysis_threads) {
  over_grid(args.rows, [&](int64_t row) {
    if (length_of(args, row) > args.longest) add_long_row(args, row);
  });
}

/// The keys put the parts first, by their columns. Whole rows follow, longest first, and the short ones last. A row
/// that is cut into parts gets the last key.
GABLE_KERNEL(key_pieces, ScheduleArguments, analysis_threads) {
  Index* const keys = static_cast<Index*>(args.keys);
  over_grid(round_up(args.rows, warp_size), [&](int64_t row) {
    const int64_t length = row < args.rows ? length_of(args, row) : 0;
    const bool is_long = length > args.longest;
    const int64_t band = length > short_row ? 0 : args.longest + row / neighbourhood * (short_row + 1);
    const int64_t key = column_bins + band + (length > short_row ? args.longest : short_row) - length;
    if (row < args.rows) keys[row] = is_long ? args.last_key : key;

    const LongRow own = is_long ? add_long_row(args, row) : LongRow{};
    for (uint64_t owners = ballot(is_long); owners != 0; owners &= owners - 1) {
      const LongRow cut = shuffle(own, __ffsll(static_cast<long long>(owners)) - 1);
      for (int64_t part = lane_id(); part < cut.parts; part += warp_size)
        args.parts[cut.first_part + part] = part_of(args, cut, part);
    }
  });
}

GABLE_KERNEL(key_parts, ScheduleArguments, analysis_threads) {
  over_grid(args.totals.parts, [&](int64_t i) {
    const Piece part = args.parts[i];
    const int64_t middle = column_at(args, part.first + part.count / 2);
    static_cast<Index*>(args.keys)[args.rows + i] = middle / ceil_div(args.cols, column_bins);
  });
}

GABLE_KERNEL(order_pieces, ScheduleArguments, analysis_threads) {
  over_grid(args.count, [&](int64_t i) {
    const int64_t item = static_cast<const Index*>(args.order)[i];
    args.pieces[i] = item < args.rows ? whole_rows(args, item, item + 1) : args.parts[item - args.rows];
  });
}

}  // namespace gable::detail::gpu
