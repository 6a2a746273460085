#pragma once

#include "portable/steps/each_row.hpp"

// The steps that assemble, constrain, sample and prune sparse matrices.
namespace gable::detail::steps {

struct EditingStep {
  static constexpr const char* file = "sparse/editing.cu";
};

/// Between the rows of `given`, in `order`, and `count` contiguous sides of `rows` each.
struct PermuteSides : EditingStep {
  static constexpr const char* name = "permute_sides";
  Values sides;
  Dense given;
  Indices order;
  int64_t rows, count;
  bool back;

  GABLE_PORTABLE void operator()(int64_t i) const {
    for (int64_t side = 0; side < count; ++side) {
      const int64_t there = given.at(order[i], side);
      back ? given.values.copy(there, sides, side * rows + i) : sides.copy(side * rows + i, given.values, there);
    }
  }
};

/// Sums each entry's terms in the order in which they were listed. Their loads are under way four at a time.
struct AssembleEntries : EditingStep {
  static constexpr const char* name = "assemble_entries";
  Values to, terms;
  Indices starts, order;

  template <class T, class Index>
  GABLE_PORTABLE void sum(int64_t k) const {
    constexpr int depth = 4;
    const Index *const bounds = static_cast<const Index*>(starts.data) + k, end = bounds[1];
    wide_t<T> total = 0;
    for (Index at = bounds[0]; at < end; at += depth) {
      T next[depth];
      for (int d = 0; d < depth; ++d)
        next[d] =
            at + d < end ? static_cast<const T*>(terms.data)[static_cast<const Index*>(order.data)[at + d]] : T(0);
      for (const T& term : next) total += wide_t<T>(term);
    }
    static_cast<T*>(to.data)[k] = static_cast<T>(total);
  }
  template <class T>
  GABLE_PORTABLE void sum(int64_t k) const {
    order.wide ? sum<T, int64_t>(k) : sum<T, int32_t>(k);
  }
  GABLE_PORTABLE void operator()(int64_t k) const {
    if (to.parts == 2) return to.kind == Values::float64 ? sum<complex128>(k) : sum<complex64>(k);
    to.kind == Values::float64 ? sum<double>(k) : sum<float>(k);
  }
};

/// `places` are the scanned marks of `MarkFirsts`, and turn `count` closes the list.
struct ListFirsts : EditingStep {
  static constexpr const char* name = "list_firsts";
  Indices starts, places;
  int64_t count;
  GABLE_PORTABLE void operator()(int64_t k) const {
    if (k == count || places[k + 1] != places[k]) starts.set(places[k], k);
  }
};

/// Spreads values to the unknowns that they fix. Run again with a `clash`, it finds one that was given two.
struct FixUnknowns : EditingStep {
  static constexpr const char* name = "fix_unknowns";
  Indices indices;
  Values values, spread;
  bool* fixed;
  Finding clash;
  GABLE_PORTABLE void operator()(int64_t i) const {
    if (clash.first == nullptr) {
      fixed[indices[i]] = true, spread.copy(indices[i], values, i);
    } else if (spread[indices[i]] != values[i]) {
      clash.report(i);
    }
  }
};

/// Finds a fixed unknown with no diagonal entry.
struct FindBareDiagonal : EditingStep {
  static constexpr const char* name = "find_bare_diagonal";
  Rows a;
  Indices indices;
  Finding bare;
  GABLE_PORTABLE void operator()(int64_t i) const {
    if (a.find(indices[i], indices[i]) < 0) bare.report(i);
  }
};

/// Makes the rows and columns of fixed unknowns those of the identity.
struct ClearFixed : EditingStep {
  static constexpr const char* name = "clear_fixed";
  Indices columns;
  Values values;
  const bool* fixed;
  GABLE_PORTABLE void operator()(int64_t row, int64_t k) const {
    if (fixed[row] || fixed[columns[k]]) values.set(k, columns[k] == row ? 1 : 0);
  }
};

/// SDDMM: 2 ^ `lane_bits` turns share the product of a row of `left` with one of `right`, which are contiguous.
struct SampleProducts : EditingStep {
  static constexpr const char* name = "sample_products";
  Indices rows, columns;
  Values left, right, values;
  int64_t entries, depth;
  int lane_bits;

  template <class T>
  GABLE_PORTABLE void run(int64_t turn) const {
    const int64_t k = smaller(turn >> lane_bits, entries - 1);
    const int lanes = 1 << lane_bits;
    const T *const x = static_cast<const T*>(left.data) + rows[k] * depth, *const y =
                                                                               static_cast<const T*>(right.data) +
                                                                               columns[k] * depth;
    wide_t<T> sum = 0;
    for (int64_t i = turn & (lanes - 1); i < depth; i += lanes) sum += wide_t<T>(x[i]) * wide_t<T>(y[i]);
    sum = merged_in_team(sum, lanes, [](wide_t<T> a, wide_t<T> b) { return a + b; });
    if (turn == k << lane_bits) static_cast<T*>(values.data)[k] = static_cast<T>(sum);
  }
  GABLE_PORTABLE void operator()(int64_t turn) const {
    if (values.parts == 2) return values.kind == Values::float64 ? run<complex128>(turn) : run<complex64>(turn);
    values.kind == Values::float64 ? run<double>(turn) : run<float>(turn);
  }
};

struct KroneckerFactors : EditingStep {
  Rows a, b, product;
  int64_t b_rows, b_cols;
};

/// There is one turn more than rows.
struct PlaceKroneckerRows : KroneckerFactors {
  static constexpr const char* name = "place_kronecker_rows";
  GABLE_PORTABLE void operator()(int64_t row) const {
    const int64_t i = row / b_rows, before = b.offsets[row % b_rows];
    product.offsets.set(
        row, a.offsets[i] * b.offsets[b_rows] + (before > 0 ? (a.offsets[i + 1] - a.offsets[i]) * before : 0));
  }
};

struct MultiplyKronecker : KroneckerFactors {
  static constexpr const char* name = "multiply_kronecker";
  Values a_values, b_values, values;
  GABLE_PORTABLE void operator()(int64_t row, int64_t k) const {
    const int64_t first = b.offsets[row % b_rows], length = b.offsets[row % b_rows + 1] - first;
    const int64_t along = k - product.offsets[row];
    const int64_t in_a = a.offsets[row / b_rows] + along / length, in_b = first + along % length;
    product.columns.set(k, a.columns[in_a] * b_cols + b.columns[in_b]);
    values.set(k, values.parts == 1 ? a_values.part(in_a) * b_values.part(in_b) : a_values[in_a] * b_values[in_b]);
  }
};

}  // namespace gable::detail::steps
