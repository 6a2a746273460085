#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/sparse/arguments.hpp"

// What is learnt of a pattern with indices of type Index. Each kernel runs once for it, and reads it at most once.
namespace gable::detail::gpu {

/// Calls `visit(i)` for each i below `count`, spread over the grid.
template <class Visit>
__device__ inline void over_grid(int64_t count, const Visit& visit) {
  const int64_t all = int64_t{gridDim.x} * analysis_threads;
  for (int64_t i = int64_t{blockIdx.x} * analysis_threads + threadIdx.x; i < count; i += all) visit(i);
}

__device__ inline int64_t offset_at(const AnalysisArguments& args, int64_t row) {
  return static_cast<const Index*>(args.offsets)[row];
}
__device__ inline int64_t column_at(const AnalysisArguments& args, int64_t k) {
  return static_cast<const Index*>(args.columns)[k];
}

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

GABLE_KERNEL(code_relative, AnalysisArguments, analysis_threads) {
  constexpr int lanes = 8;
  over_grid(args.rows * lanes, [&](int64_t i) {
    const int64_t row = i / lanes;
    for (int64_t k = offset_at(args, row) + i % lanes; k < offset_at(args, row + 1); k += lanes) {
      static_cast<short*>(args.result)[k] = static_cast<short>(column_at(args, k) - row);
    }
  });
}

GABLE_KERNEL(count_occurrences, AnalysisArguments, analysis_threads) {
  over_grid(args.entries, [&](int64_t k) { atomicAdd(args.occurrences + column_at(args, k), 1U); });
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

GABLE_KERNEL(code_graded, AnalysisArguments, analysis_threads) {
  over_grid(args.entries, [&](int64_t k) {
    const int col = column_at(args, k);
    static_cast<int*>(args.result)[k] = col | grade_of(args.occurrences[col]) << grade_shift;
  });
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

GABLE_KERNEL(find_longest_list, AnalysisArguments, analysis_threads) {
  int longest = 0;
  over_grid(ceil_div(args.rows, merged_rows),
            [&](int64_t i) { longest = larger(longest, merge_rows(args, i * merged_rows, [](int, unsigned) {})); });
  longest = reduce_lanes(longest, [](int a, int b) { return larger(a, b); });
  if (lane_id() == 0) atomicMax(static_cast<int*>(args.result), longest);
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

/// Where each of `size` pieces lies, as a share of the columns in 256ths.
GABLE_KERNEL(locate_pieces, AnalysisArguments, analysis_threads) {
  over_grid(args.size, [&](int64_t i) {
    const Piece piece = args.pieces[i];
    const int64_t middle = (column_at(args, piece.first) + column_at(args, piece.first + piece.count - 1)) / 2;
    static_cast<unsigned char*>(args.result)[i] = middle / ceil_div(args.cols, 256);
  });
}

/// For each run of rows, other runs that its middle row has columns in, and then -1s.
GABLE_KERNEL(list_neighbours, AnalysisArguments, analysis_threads) {
  over_grid(ceil_div(args.rows, run_length), [&](int64_t run) {
    int* const list = static_cast<int*>(args.result) + run * most_neighbours;
    const int64_t row = smaller(args.rows - 1, run * run_length + run_length / 2);
    int count = 0;
    int64_t previous = -1;
    for (int64_t k = offset_at(args, row); k < offset_at(args, row + 1) && count < most_neighbours; ++k) {
      const int64_t other = column_at(args, k) / run_length;
      if (other != previous && other != run) list[count++] = other;
      previous = other;
    }
    while (count < most_neighbours) list[count++] = -1;
  });
}

}  // namespace gable::detail::gpu
