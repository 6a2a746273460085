#include "gpu/kernels/sparse/pattern.cuh"

// What is learnt of a pattern with indices of type Index. Each kernel runs once for it, and reads it at most once.
namespace gable::detail::gpu {

GABLE_KERNEL(survey_rows, AnalysisArguments, analysis_threads) {
  int64_t longest = 0;
  int64_t bandwidth = 0;
  over_grid(args.rows, [&](int64_t row) {
    const int64_t first = offset_at(args, row);
    const int64_t last = offset_at(args, row + 1);
    if (first == last) return;
    longest = larger(longest, last - first);
    bandwidth = larger(bandwidth, larger(row - column_at(args, first), column_at(args, last - 1) - row));
  });
  const auto most = [](int64_t a, int64_t b) { return larger(a, b); };
  longest = reduce_lanes(longest, most);
  bandwidth = reduce_lanes(bandwidth, most);
  if (lane_id() != 0) return;
  atomicMax(&static_cast<RowSurvey*>(args.result)->longest, static_cast<unsigned long long>(longest));
  atomicMax(&static_cast<RowSurvey*>(args.result)->bandwidth, static_cast<unsigned long long>(bandwidth));
}

/// A block takes a sample of consecutive entries, and counts the lines of 32 columns that they use in a hash set.
GABLE_KERNEL(survey_lines, AnalysisArguments, analysis_threads) {
  constexpr int slots = 2 * sample_entries;
  __shared__ unsigned lines[slots];
  for (int i = threadIdx.x; i < slots; i += analysis_threads) lines[i] = 0;
  __syncthreads();
  const int64_t length = smaller<int64_t>(sample_entries, args.entries);
  const int64_t first = (args.entries - length) * (blockIdx.x + 1) / (samples + 1);
  int found = 0;
  for (int k = threadIdx.x; k < length; k += analysis_threads) {
    const unsigned line = column_at(args, first + k) / 32 + 1;
    unsigned slot = __umulhi(line * 0x9e3779b1U, slots), held = 0;
    while ((held = atomicCAS(lines + slot, 0U, line)) != 0 && held != line) slot = (slot + 1) % slots;
    found += held == 0;
  }
  found = reduce_lanes(found);
  if (lane_id() == 0)
    atomicAdd(&static_cast<RowSurvey*>(args.result)->new_lines, static_cast<unsigned long long>(found));
}

GABLE_KERNEL(code_relative, AnalysisArguments, analysis_threads) {
  constexpr int lanes = 8;
  over_grid(args.rows * lanes, [&](int64_t i) {
    const int64_t row = i / lanes;
    for (int64_t k = offset_at(args, row) + i % lanes; k < offset_at(args, row + 1); k += lanes) {
      static_cast<short*>(args.result)[k] = static_cast<short>(column_at(args, k) - row);
    }
  });
}

/// From one run of 32 entries in every `popularity_sampling`.
GABLE_KERNEL(count_occurrences, AnalysisArguments, analysis_threads) {
  over_grid(ceil_div(args.entries, popularity_sampling), [&](int64_t i) {
    const int64_t k = i / 32 * 32 * popularity_sampling + i % 32;
    if (k < args.entries) atomicAdd(args.occurrences + column_at(args, k), 1U);
  });
}

/// Two grades to each doubling.
__device__ inline int grade_of(unsigned occurrences) {
  const uint64_t square = uint64_t{occurrences} * occurrences;
  return smaller(grades - 1, 64 - __clzll(square));
}

GABLE_KERNEL(count_grades, AnalysisArguments, analysis_threads) {
  __shared__ unsigned counts[grades];
  if (threadIdx.x < grades) counts[threadIdx.x] = 0;
  __syncthreads();
  over_grid(args.cols, [&](int64_t col) { atomicAdd(counts + grade_of(args.occurrences[col]), 1U); });
  __syncthreads();
  if (threadIdx.x < grades) atomicAdd(static_cast<unsigned*>(args.result) + threadIdx.x, counts[threadIdx.x]);
}

/// Calls `visit(i, code)` for each column of the `merged_rows` rows from `first_row` on, and returns their number.
template <class Visit>
__device__ inline int merge_rows(const AnalysisArguments& args, int64_t first_row, const Visit& visit) {
  int64_t next[merged_rows], end[merged_rows], column[merged_rows];
#pragma unroll
  for (int r = 0; r < merged_rows; ++r) {
    next[r] = offset_at(args, smaller(first_row + r, args.rows));
    end[r] = offset_at(args, smaller(first_row + r + 1, args.rows));
  }
  for (int count = 0;; ++count) {
    int64_t least = args.cols;
#pragma unroll
    for (int r = 0; r < merged_rows; ++r) {
      column[r] = next[r] < end[r] ? column_at(args, next[r]) : args.cols;
      least = smaller(least, column[r]);
    }
    if (least == args.cols) return count;
    unsigned code = least << merged_rows;
#pragma unroll
    for (int r = 0; r < merged_rows; ++r) {
      if (column[r] == least) code |= 1U << r, ++next[r];
    }
    visit(count, code);
  }
}

GABLE_KERNEL(survey_lists, AnalysisArguments, analysis_threads) {
  int longest = 0;
  unsigned long long total = 0;
  over_grid(ceil_div(args.rows, merged_rows), [&](int64_t i) {
    const int length = merge_rows(args, i * merged_rows, [](int, unsigned) {});
    longest = larger(longest, length);
    total += length;
  });
  longest = reduce_lanes(longest, [](int a, int b) { return larger(a, b); });
  total = reduce_lanes(total);
  if (lane_id() != 0) return;
  atomicMax(&static_cast<ListSurvey*>(args.result)->longest, static_cast<unsigned long long>(longest));
  atomicAdd(&static_cast<ListSurvey*>(args.result)->total, total);
}

/// Places that are left over repeat the last column, for no row.
GABLE_KERNEL(code_merged, AnalysisArguments, analysis_threads) {
  over_grid(ceil_div(args.rows, merged_rows), [&](int64_t i) {
    unsigned* const list = static_cast<unsigned*>(args.result) + i * args.size;
    unsigned last = 0;
    int count = merge_rows(args, i * merged_rows, [&](int place, unsigned code) { list[place] = last = code; });
    while (count < args.size) list[count++] = last >> merged_rows << merged_rows;
  });
}

/// Each entry's panel of columns; for a popular column, which is not relayed, one beyond the last.
GABLE_KERNEL(find_panels, AnalysisArguments, analysis_threads) {
  const int size = args.size;
  over_grid(args.entries, [&](int64_t k) {
    const int col = column_at(args, k);
    static_cast<int*>(args.result)[k] =
        grade_of(args.occurrences[col]) < args.hot_grade ? col / size : ceil_div(args.cols, size);
  });
}

GABLE_KERNEL(code_relayed, AnalysisArguments, analysis_threads) {
  over_grid(args.entries, [&](int64_t i) {
    const int col = column_at(args, args.order[i]);
    static_cast<int*>(args.result)[args.order[i]] = i < args.relayed_count ? ~static_cast<int>(i) : col;
    if (i < args.relayed_count) args.places[i] = col % static_cast<int>(args.size);
  });
}

}  // namespace gable::detail::gpu
