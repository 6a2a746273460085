#include "gpu/kernels/spgemm/terms.cuh"

// Short rows of C, with a thread for each. It merges up to `ways` sorted rows of B, whose next entries it holds in
// registers (Gremse and others, 2015), so the columns come out in order with no table. A warp's rows pass through
// shared memory, so that C moves in whole lines. Other rows are left to the next launch.
//
// Further parameters: T, and the MergeMode.
namespace gable::detail::gpu {

using Sum = wide_t<T>;
constexpr int most_terms = 32 * ways;

class Merge {
 public:
  /// False if the row is not short.
  __device__ bool start(const SpgemmArguments& args, Span of_a) {
    const bool is_short = of_a.last - of_a.first <= ways;
    Index terms = 0;
#pragma unroll
    for (int w = 0; w < ways; ++w) {
      const Index k = of_a.first + w;
      if (is_short && k < of_a.last) {
        left_[w] = Span::of_row(args.b, static_cast<const Index*>(args.a.columns)[k]);
        if (mode != counting) factors_[w] = conj_if(args.a.conjugated, static_cast<const T*>(args.a.values)[k]);
      }
      terms += smaller<Index>(left_[w].last - left_[w].first, most_terms + 1);
    }
#pragma unroll
    for (int w = 0; w < ways; ++w) load_head(args, w);
    return is_short && terms <= most_terms;
  }

  /// The next column that has a term, or `last_index`.
  __device__ Index least() const {
    Index column = columns_[0];
#pragma unroll
    for (int w = 1; w < ways; ++w) column = smaller(column, columns_[w]);
    return column;
  }

  __device__ Sum take(const SpgemmArguments& args, Index column) {
    Sum sum = {};
#pragma unroll
    for (int w = 0; w < ways; ++w) {
      if (columns_[w] != column) continue;
      if (mode != counting) sum = sum + Sum(factors_[w]) * Sum(conj_if(args.b.conjugated, values_[w]));
      ++left_[w].first;
      load_head(args, w);
    }
    return sum;
  }

 private:
  __device__ void load_head(const SpgemmArguments& args, int w) {
    columns_[w] = last_index;
    if (left_[w].first == left_[w].last) return;
    columns_[w] = static_cast<const Index*>(args.b.columns)[left_[w].first];
    if (mode != counting) values_[w] = static_cast<const T*>(args.b.values)[left_[w].first];
  }

  Span left_[ways];
  Index columns_[ways];
  T factors_[ways], values_[ways];
};

GABLE_KERNEL(merge_rows, SpgemmArguments, merging_threads) {
  const int64_t row = int64_t{blockIdx.x} * merging_threads + threadIdx.x, top = row - lane_id();
  if (top >= args.rows) return;
  Merge merge;
  const bool is_short = merge.start(args, row < args.rows ? Span::of_row(args.a, row) : Span{});
  if (!is_short && mode != filling) leave_row(args, row);
  const bool is_own = is_short && row < args.rows;
  if (mode == counting) {
    int count = 0;
#pragma unroll 1
    for (Index column; is_own && (column = merge.least()) != last_index; ++count) merge.take(args, column);
    if (is_own) args.counts[row] = count;
    return;
  }

  const Offset* const offsets = static_cast<const Offset*>(args.c.offsets);
  const Offset start = offsets[top], entries = offsets[smaller<int64_t>(top + warp_size, args.rows)] - start;
  const Offset first = is_own ? offsets[row] - start : 0, last = is_own ? offsets[row + 1] - start : 0;
  T* const values = static_cast<T*>(args.c.values) + start;
  Offset* const columns = static_cast<Offset*>(args.c.columns) + start;
  const auto write_row = [&](T* to_values, Offset* to_columns) {
#pragma unroll 1
    for (Offset k = first; k < last; ++k) {
      const Index column = mode == filling ? merge.least() : to_columns[k];
      if (mode == filling) to_columns[k] = column;
      to_values[k] = static_cast<T>(merge.take(args, column));
    }
    if (mode == refilling && is_own && args.misfit.first != nullptr && merge.least() != last_index)
      args.misfit.report(row);
  };
  if (entries > args.capacity) return write_row(values, columns);

  T* const staged_values = dynamic_shared<T>() + warp_id() * args.capacity;
  Offset* const staged_columns =
      reinterpret_cast<Offset*>(dynamic_shared<T>() + merging_threads / warp_size * args.capacity) +
      warp_id() * args.capacity;
  if (mode == refilling) {
#pragma unroll 8
    for (int k = lane_id(); k < entries; k += warp_size) staged_columns[k] = columns[k];
    sync_warp();
  }
  // Whatever this leaves in the other rows, later launches overwrite.
  write_row(staged_values, staged_columns);
  sync_warp();
#pragma unroll 4
  for (int k = lane_id(); k < entries; k += warp_size) {
    values[k] = staged_values[k];
    if (mode == filling) columns[k] = staged_columns[k];
  }
}

}  // namespace gable::detail::gpu
