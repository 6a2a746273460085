#pragma once

#include "portable/coefficient.hpp"
#include "portable/steps/sparse_storage.hpp"

// The steps of sparse algebra, on real and complex numbers. They compute in complex128, which costs real numbers
// little beside the searches in each, and gives them the same results.
namespace gable::detail::steps {

constexpr const char* algebra_kernels = "steps/sparse_algebra.cu";

/// factor values[k]. A factor that is the number 0 reads no value.
GABLE_PORTABLE complex128 times(const Coefficient& factor, const Values& values, int64_t k) {
  if (factor.is(0)) return 0;
  const bool single = values.kind == Values::float32;
  if (values.parts == 1) return (single ? factor.as<float>() : factor.as<double>()) * values.part(k);
  const complex128 scale = single ? complex128(factor.as<complex64>()) : factor.as<complex128>();
  return scale.im == 0 ? scale.re * values[k] : scale * values[k];
}

struct AddToDense {
  static constexpr const char *name = "add_to_dense", *file = algebra_kernels;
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
  static constexpr const char *name = "scale_lines", *file = algebra_kernels;
  Values values, factors;
  Indices columns;
  bool by_row;
  GABLE_PORTABLE void operator()(int64_t row, int64_t k) const {
    values.set(k, values[k] * factors[by_row ? row : columns[k]]);
  }
};

/// Each row has an entry there.
struct SetDiagonal {
  static constexpr const char *name = "set_diagonal", *file = algebra_kernels;
  Rows a;
  Values values, diagonal;
  GABLE_PORTABLE void operator()(int64_t row) const { values.copy(a.seek(row, row), diagonal, row); }
};

/// Finds an entry that differs from its mirror image by more than `tolerance` times the largest of the two and the
/// geometric mean of their diagonal entries, which is the size of the terms that were rounded to make them.
struct CheckSymmetry {
  static constexpr const char *name = "check_symmetry", *file = algebra_kernels;
  Rows a;
  Values values;
  bool hermitian;  ///< whether a mirror image is conjugated
  double tolerance;
  Finding differs;

  GABLE_PORTABLE complex128 value(int64_t k) const { return k < 0 ? 0 : values[k]; }
  GABLE_PORTABLE void operator()(int64_t row, int64_t k) const {
    const complex128 here = values[k];
    const complex128 there = conj_if(hermitian, value(a.find_mirror(row, k)));
    const double gap = taxicab(here - there) / tolerance;
    if (!(gap > larger(taxicab(here), taxicab(there)))) return;
    const int64_t col = a.columns[k];
    if (gap / taxicab(value(a.find(row, row))) > taxicab(value(a.find(col, col))) / gap) differs.report(k);
  }
};

// A + B. An entry's place in the sum is the number of A's entries before it, plus that of B's which A lacks.

/// Runs over B's entries.
struct MarkNewEntries {
  static constexpr const char *name = "mark_new_entries", *file = algebra_kernels;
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
  static constexpr const char *name = "place_sum_rows", *file = algebra_kernels;
  GABLE_PORTABLE void operator()(int64_t row) const {
    sum.offsets.set(row, a.offsets[row] + new_before[b.offsets[row]]);
  }
};

/// Runs over A's entries.
struct AddOldEntries : Summands {
  static constexpr const char *name = "add_old_entries", *file = algebra_kernels;
  GABLE_PORTABLE void operator()(int64_t row, int64_t k) const {
    const int64_t col = a.columns[k];
    const int64_t other = b.seek(row, col);
    complex128 value = times(alpha, a_values, k);
    if (other < b.offsets[row + 1] && b.columns[other] == col) value += times(beta, b_values, other);
    sum.columns.set(k + new_before[other], col);
    sum_values.set(k + new_before[other], value);
  }
};

/// Runs over B's entries.
struct AddNewEntries : Summands {
  static constexpr const char *name = "add_new_entries", *file = algebra_kernels;
  GABLE_PORTABLE void operator()(int64_t row, int64_t k) const {
    if (new_before[k + 1] == new_before[k]) return;
    const int64_t place = a.seek(row, b.columns[k]) + new_before[k];
    sum.columns.set(place, b.columns[k]);
    sum_values.set(place, times(beta, b_values, k));
  }
};

}  // namespace gable::detail::steps
