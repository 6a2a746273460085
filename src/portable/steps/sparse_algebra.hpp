#pragma once

#include "portable/coefficient.hpp"
#include "portable/steps/sparse_storage.hpp"

// The steps of sparse algebra, on float and double.
namespace gable::detail::steps {

/// factor values[k]. A factor that is the number 0 reads no value.
GABLE_PORTABLE double times(const Coefficient& factor, const Values& values, int64_t k) {
  if (factor.is(0)) return 0;
  return (values.kind == Values::float64 ? factor.as<double>() : factor.as<float>()) * values[k];
}

GABLE_PORTABLE double magnitude(double x) { return x < 0 ? -x : x; }

struct AddToDense {
  static constexpr const char* name = "add_to_dense";
  Dense to;
  Coefficient alpha;
  Indices columns;
  Values values;
  GABLE_PORTABLE void operator()(int64_t row, int64_t k) const {
    const int64_t at = to.at(row, columns[k]);
    to.values.set(at, to.values[at] + times(alpha, values, k));
  }
};

struct ScaleLines {
  static constexpr const char* name = "scale_lines";
  Values values, factors;
  Indices columns;
  bool by_row;
  GABLE_PORTABLE void operator()(int64_t row, int64_t k) const {
    values.set(k, values[k] * factors[by_row ? row : columns[k]]);
  }
};

/// Finds an entry that differs from its mirror image by more than `tolerance` times the largest of the two and the
/// geometric mean of their diagonal entries, which is the size of the terms that were rounded to make them.
struct CheckSymmetry {
  static constexpr const char* name = "check_symmetry";
  Rows a;
  Values values;
  double tolerance;
  Finding differs;

  GABLE_PORTABLE double value(int64_t k) const { return k < 0 ? 0 : values[k]; }
  GABLE_PORTABLE void operator()(int64_t row, int64_t k) const {
    const double here = values[k];
    const double there = value(a.find_mirror(row, k));
    const double gap = magnitude(here - there) / tolerance;
    if (!(gap > larger(magnitude(here), magnitude(there)))) return;
    const int64_t col = a.columns[k];
    if (gap / magnitude(value(a.find(row, row))) > magnitude(value(a.find(col, col))) / gap) differs.report(k);
  }
};

// A + B. An entry's place in the sum is the number of A's entries before it, plus that of B's which A lacks.

/// Runs over B's entries.
struct MarkNewEntries {
  static constexpr const char* name = "mark_new_entries";
  Indices marks;
  Rows a, b;
  GABLE_PORTABLE void operator()(int64_t row, int64_t k) const { marks.set(k, a.find(row, b.columns[k]) < 0 ? 1 : 0); }
};

struct Summands {
  Rows a, b, sum;
  Values a_values, b_values, sum_values;
  Coefficient alpha, beta;
  Indices new_before;  ///< the scanned marks of `MarkNewEntries`
};

struct PlaceSumRows : Summands {
  static constexpr const char* name = "place_sum_rows";
  GABLE_PORTABLE void operator()(int64_t row) const {
    sum.offsets.set(row, a.offsets[row] + new_before[b.offsets[row]]);
  }
};

/// Runs over A's entries.
struct AddOldEntries : Summands {
  static constexpr const char* name = "add_old_entries";
  GABLE_PORTABLE void operator()(int64_t row, int64_t k) const {
    const int64_t col = a.columns[k];
    const int64_t other = b.seek(row, col);
    double value = times(alpha, a_values, k);
    if (other < b.offsets[row + 1] && b.columns[other] == col) value += times(beta, b_values, other);
    sum.columns.set(k + new_before[other], col);
    sum_values.set(k + new_before[other], value);
  }
};

/// Runs over B's entries.
struct AddNewEntries : Summands {
  static constexpr const char* name = "add_new_entries";
  GABLE_PORTABLE void operator()(int64_t row, int64_t k) const {
    if (new_before[k + 1] == new_before[k]) return;
    const int64_t place = a.seek(row, b.columns[k]) + new_before[k];
    sum.columns.set(place, b.columns[k]);
    sum_values.set(place, times(beta, b_values, k));
  }
};

/// Lists the terms of a band of rows of A B. It runs over a table in which "row" k holds the terms of A's entry k.
struct ListTerms {
  static constexpr const char* name = "list_terms";
  Indices rows, cols;
  Values terms;
  Indices first_terms, a_rows, a_columns;
  Values a_values;
  Rows b;
  Values b_values;
  int64_t first_row;
  GABLE_PORTABLE void operator()(int64_t k, int64_t term) const {
    const int64_t other = b.offsets[a_columns[k]] + term - first_terms[k];
    rows.set(term, a_rows[k] - first_row);
    cols.set(term, b.columns[other]);
    terms.set(term, a_values[k] * b_values[other]);
  }
};

}  // namespace gable::detail::steps
