#pragma once

#include "portable/steps/lists.hpp"

// The steps that build sparse matrices and change their form.
namespace gable::detail::steps {

constexpr const char* storage_kernels = "steps/sparse_storage.cu";

struct Rows {
  Indices offsets, columns;

  /// The first entry of the row whose column is at least `col`, or the row's end.
  GABLE_PORTABLE int64_t seek(int64_t row, int64_t col) const {
    return columns.lower_bound(offsets[row], offsets[row + 1], col);
  }
  /// The entry at (row, col), or -1.
  GABLE_PORTABLE int64_t find(int64_t row, int64_t col) const {
    const int64_t k = seek(row, col);
    return k < offsets[row + 1] && columns[k] == col ? k : -1;
  }
  /// The entry at (col, row) for entry k at (row, col), or -1. Neighbouring rows tend to look alike, and then it lies
  /// as far from its row's end as k does from its row's start, so the search looks there first.
  GABLE_PORTABLE int64_t find_mirror(int64_t row, int64_t k) const {
    const int64_t col = columns[k];
    const int64_t guess = offsets[col + 1] - 1 - (k - offsets[row]);
    return guess >= offsets[col] && columns[guess] == row ? guess : find(col, row);
  }
};

/// Calls `step(row, k)` for each entry k, with the same work in every turn however long the rows are. `lanes` turns
/// in a row take the entries of one stretch alternately, so that a GPU's accesses coalesce.
template <class Step>
struct EachEntry {
  static constexpr const char *name = Step::name, *file = Step::file;
  static constexpr int per_turn = 16;
  Step step;
  Indices offsets;
  int64_t rows, entries;
  int lanes;  ///< a power of two

  GABLE_PORTABLE void operator()(int64_t turn) const {
    const int64_t lane = turn & (lanes - 1);
    int64_t k = (turn - lane) * per_turn + lane;
    if (k >= entries) return;
    const int64_t end = smaller(entries, k + int64_t{per_turn} * lanes);
    int64_t row = offsets.lower_bound(0, rows, k + 1) - 1;
    for (int64_t row_end = offsets[row + 1]; k < end; k += lanes) {
      // The entry's row is seldom far on, but may lie beyond any number of empty ones.
      for (int tries = 0; row_end <= k; ++tries) {
        row = tries < 8 ? row + 1 : offsets.lower_bound(row + 1, rows, k + 1) - 1;
        row_end = offsets[row + 1];
      }
      step(row, k);
    }
  }
};

struct WriteRow {
  static constexpr const char *name = "write_row", *file = storage_kernels;
  Indices rows;
  GABLE_PORTABLE void operator()(int64_t row, int64_t k) const { rows.set(k, row); }
};

/// Finds an offset that keeps the list from rising from 0 to `entries`.
struct CheckOffsets {
  static constexpr const char *name = "check_offsets", *file = storage_kernels;
  Indices offsets;
  int64_t lines, entries;
  Finding bad;
  GABLE_PORTABLE void operator()(int64_t i) const {
    const int64_t offset = offsets.stored(i);
    const bool follows = i == 0 ? offset == offsets.base : offset >= offsets.stored(i - 1);
    if (!follows || offset > entries + offsets.base || (i == lines && offset != entries + offsets.base)) bad.report(i);
  }
};

struct CheckAscending {
  static constexpr const char *name = "check_ascending", *file = storage_kernels;
  Rows a;
  Finding bad;
  GABLE_PORTABLE void operator()(int64_t row, int64_t k) const {
    if (k > a.offsets[row] && a.columns[k] <= a.columns[k - 1]) bad.report(k);
  }
};

/// Learns which sorts a list of entries needs. Turn k compares entries k and k + 1.
struct CheckOrder {
  static constexpr const char *name = "check_order", *file = storage_kernels;
  Indices rows, cols;
  Finding rows_fall, cols_fall, cols_fall_within_row;
  GABLE_PORTABLE void operator()(int64_t k) const {
    if (rows[k + 1] < rows[k]) rows_fall.report(k);
    if (cols[k + 1] >= cols[k]) return;
    cols_fall.report(k);
    if (rows[k + 1] == rows[k]) cols_fall_within_row.report(k);
  }
};

/// Marks with 1 each of the sorted entries that is the first at its position. There is one turn more than entries.
struct MarkFirsts {
  static constexpr const char *name = "mark_firsts", *file = storage_kernels;
  Indices marks, rows, cols;
  int64_t entries;
  GABLE_PORTABLE void operator()(int64_t k) const {
    marks.set(k, k < entries && (k == 0 || rows[k] != rows[k - 1] || cols[k] != cols[k - 1]) ? 1 : 0);
  }
};

/// Sets element i to the sum of those of `from` in [first, last). Integers wrap around.
struct Sum {
  template <class T>
  GABLE_PORTABLE static void run(const Values& to, int64_t i, const Values& from, int64_t first, int64_t last) {
    for (int part = 0; part < to.parts; ++part) {
      if constexpr (is_floating<T>) {
        double sum = from.as<T>(first)[part];
        for (int64_t k = first + 1; k < last; ++k) sum += from.as<T>(k)[part];
        to.as<T>(i)[part] = static_cast<T>(sum);
      } else {
        uint64_t sum = 0;
        for (int64_t k = first; k < last; ++k) sum += static_cast<uint64_t>(*from.as<T>(k));
        *to.as<T>(i) = static_cast<T>(sum);
      }
    }
  }
};

/// `places` are the scanned marks of `MarkFirsts`.
struct MergeDuplicates {
  static constexpr const char *name = "merge_duplicates", *file = storage_kernels;
  Indices new_rows, new_cols;
  Values new_values;
  Indices places, rows, cols;
  Values values;
  int64_t entries;
  GABLE_PORTABLE void operator()(int64_t k) const {
    const int64_t place = places[k];
    if (places[k + 1] == place) return;
    int64_t last = k + 1;
    while (last < entries && places[last + 1] == place + 1) ++last;
    new_rows.set(place, rows[k]);
    new_cols.set(place, cols[k]);
    new_values.by_type<Sum>(place, values, k, last);
  }
};

/// Finds an entry with no mirror image among every `stride`-th row's first and last. It also reports a mirror image in
/// a very long row, since searching such rows costs more than sorting.
struct ProbeMirrors {
  static constexpr const char *name = "probe_mirrors", *file = storage_kernels;
  Rows a;
  int64_t stride;
  Finding missing;
  GABLE_PORTABLE void operator()(int64_t turn) const {
    const int64_t row = turn * stride;
    const int64_t first = a.offsets[row];
    const int64_t last = a.offsets[row + 1] - 1;
    if (first <= last && !(is_near(row, first) && is_near(row, last))) missing.report(first);
  }
  GABLE_PORTABLE bool is_near(int64_t row, int64_t k) const {
    constexpr int64_t longest = 8192;
    return a.offsets[a.columns[k] + 1] - a.offsets[a.columns[k]] <= longest && a.find_mirror(row, k) >= 0;
  }
};

/// Transposes the values, if there are any, of a matrix whose pattern is symmetric, or finds that it is not.
struct MirrorValues {
  static constexpr const char *name = "mirror_values", *file = storage_kernels;
  Rows a;
  Values to, from;
  Finding missing;
  GABLE_PORTABLE void operator()(int64_t row, int64_t k) const {
    const int64_t mirror = a.find_mirror(row, k);
    if (mirror < 0) return missing.report(k);
    if (to.data != nullptr) to.copy(k, from, mirror);
  }
};

/// A dense matrix of any strides.
struct Dense {
  Values values;
  int64_t row_stride, col_stride;
  GABLE_PORTABLE int64_t at(int64_t row, int64_t col) const { return row * row_stride + col * col_stride; }
};

struct WriteToDense {
  static constexpr const char *name = "write_to_dense", *file = storage_kernels;
  Dense to;
  Indices columns;
  Values values;
  GABLE_PORTABLE void operator()(int64_t row, int64_t k) const { to.values.copy(to.at(row, columns[k]), values, k); }
};

/// For each stretch of a dense matrix's row: counts the elements that are not zero into `places` or, once those are
/// scanned and there are `values`, lists them.
struct ListNonzeros {
  static constexpr const char *name = "list_nonzeros", *file = storage_kernels;
  static constexpr int stretch = 32;
  Dense a;
  int64_t cols;
  Indices places, columns;
  Values values;
  GABLE_PORTABLE void operator()(int64_t turn) const {
    const int64_t per_row = ceil_div(cols, stretch);
    const int64_t row = turn / per_row;
    const int64_t first = turn % per_row * stretch;
    const bool counting = values.data == nullptr;
    int64_t k = counting ? 0 : places[turn];
    for (int64_t col = first; col < smaller(cols, first + stretch); ++col) {
      if (a.values.is_zero(a.at(row, col))) continue;
      if (!counting) columns.set(k, col), values.copy(k, a.values, a.at(row, col));
      ++k;
    }
    if (counting) places.set(turn, k);
  }
};

/// Fills zeroed row-major blocks of `size`×`size` from along the diagonal. Turn i fills row i.
struct CopyDiagonalBlocks {
  static constexpr const char *name = "copy_diagonal_blocks", *file = storage_kernels;
  Values blocks;
  Rows a;
  Values values;
  int size;
  GABLE_PORTABLE void operator()(int64_t row) const {
    const int64_t first = size == 1 ? row : row - row % size;
    for (int64_t k = a.seek(row, first); k < a.offsets[row + 1] && a.columns[k] < first + size; ++k) {
      blocks.copy(row * size + a.columns[k] - first, values, k);
    }
  }
};

struct MeasureRows {
  static constexpr const char *name = "measure_rows", *file = storage_kernels;
  Indices lengths, offsets, chosen;
  GABLE_PORTABLE void operator()(int64_t i) const {
    lengths.set(i, chosen[i] < 0 ? 0 : offsets[chosen[i] + 1] - offsets[chosen[i]]);
  }
};

/// Runs over the entries of the result.
struct CopyRows {
  static constexpr const char *name = "copy_rows", *file = storage_kernels;
  Rows to;
  Values to_values;
  Rows from;
  Values from_values;
  Indices chosen;
  GABLE_PORTABLE void operator()(int64_t row, int64_t k) const {
    const int64_t source = from.offsets[chosen[row]] + k - to.offsets[row];
    to.columns.set(k, from.columns[source]);
    to_values.copy(k, from_values, source);
  }
};

/// For each point of an n×n×n grid: counts its row's entries into the offsets or, once those are scanned and there are
/// `values`, lists them.
struct ListPoisson {
  static constexpr const char *name = "list_poisson", *file = storage_kernels;
  Rows a;
  Values values;
  int64_t n;
  GABLE_PORTABLE void operator()(int64_t row) const {
    const bool counting = values.data == nullptr;
    int64_t k = counting ? 0 : a.offsets[row];
    const auto add = [&](bool present, int64_t step) {
      if (present && !counting) a.columns.set(k, row + step), values.set(k, step == 0 ? 6 : -1);
      k += present ? 1 : 0;
    };
    const int64_t x = row % n, y = row / n % n, z = row / n / n;
    add(z > 0, -n * n), add(y > 0, -n), add(x > 0, -1);
    add(true, 0);
    add(x < n - 1, 1), add(y < n - 1, n), add(z < n - 1, n * n);
    if (counting) a.offsets.set(row, k);
  }
};

}  // namespace gable::detail::steps
