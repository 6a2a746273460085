#pragma once

#include "portable/steps/aggregation.hpp"

// The steps that scale a level of multigrid, and make its prolongator (Vaněk, Mandel and Brezina, 1996).
namespace gable::detail::steps {

struct ProlongationStep : AggregationStep {
  static constexpr const char* file = "multigrid/prolongation.cu";
};

/// The scales of the rows and the columns that make the diagonal 1. Where it is 0 the row's largest element stands in,
/// and where it is no more than its `noise`, the scales are 1.
struct FindScales : ProlongationStep {
  static constexpr const char* name = "find_scales";
  Rows a;
  Values values, left, right;
  const float* noise;  ///< or null

  GABLE_PORTABLE void operator()(int64_t row) const {
    const int64_t at = a.find(row, row);
    complex128 diagonal = at < 0 ? 0 : values[at];
    if (noise != nullptr && magnitude(diagonal) <= noise[row]) diagonal = 1;
    if (diagonal == 0.0) {
      for (int64_t k = a.offsets[row]; k < a.offsets[row + 1]; ++k)
        diagonal.re = larger(diagonal.re, taxicab(values[k]));
      if (diagonal == 0.0) diagonal = 1;
    }
    const double size = magnitude(diagonal), scale = 1 / op::math::sqrt(size);
    left.set(row, conj(diagonal) / size * scale);
    right.set(row, scale);
  }
};

/// Scales with no data are ones. `sums`, unless it is null, gets the magnitudes of each row of the result.
struct ScaleEntries : ProlongationStep {
  static constexpr const char* name = "scale_entries";
  using Total = float;
  Indices columns;
  Values to, from, left, right;
  float* sums;

  GABLE_PORTABLE void add(Total& total, int64_t row, int64_t k) const {
    const auto times = [](complex128 x, const Values& scales, int64_t i) {
      return scales.data == nullptr ? x : scales.parts == 1 ? x * scales.part(i) : x * scales[i];
    };
    const complex128 value = times(times(from[k], left, row), right, columns[k]);
    to.set(k, value);
    total += static_cast<float>(taxicab(value));
  }
  GABLE_PORTABLE void finish(int64_t row, Total total) const {
    if (sums != nullptr) sums[row] = total;
  }
};

/// Runs over the aggregates' lists of members. The length of one vector on each is that vector on the coarse level.
struct MeasureAggregates : ProlongationStep {
  static constexpr const char* name = "measure_aggregates";
  using Total = double;
  Indices members;
  Values smooth, coarse;

  GABLE_PORTABLE void add(Total& total, int64_t /*aggregate*/, int64_t k) const {
    total += squared_magnitude(smooth[members[k]]);
  }
  GABLE_PORTABLE void finish(int64_t aggregate, Total total) const { coarse.set(aggregate, op::math::sqrt(total)); }
};

/// A row of P for one smooth vector: a step of Jacobi on the matrix of the strong couplings. Weak ones count for the
/// row's own aggregate, and so do any beyond the `widest` row, so that P reproduces the vector whatever is left out.
/// With no `values` it only counts the entries, into the offsets.
struct SmoothScalarRow : ProlongationStep {
  static constexpr const char* name = "smooth_scalar_row";
  static constexpr int widest = 8, longest_smoothed = 512;
  Rows a, p;
  Values a_values, smooth, coarse, values;
  const Strength* strengths;
  const int32_t* aggregates;
  int32_t count;   ///< of the aggregates, which a node with none has for its own
  double damping;  ///< or 0 for no smoothing

  GABLE_PORTABLE void operator()(int64_t row) const {
    if (aggregates[row] == count) return;
    const bool lists = values.data != nullptr;
    int32_t cols[widest] = {aggregates[row]};
    complex128 sums[widest], diagonal = 0;
    sums[0] = 0;
    double others = 0;
    int width = 1;
    const int64_t first = a.offsets[row], end = a.offsets[row + 1];
    for (int64_t k = first; k < end && damping != 0 && end - first <= longest_smoothed; ++k) {
      if (!lists && strengths[k] == weak) continue;
      const int32_t theirs = aggregates[a.columns[k]];
      if (theirs == count) continue;
      int at = 0;
      while (strengths[k] != weak && at < width && cols[at] != theirs) ++at;
      if (at == width && width < widest) cols[width] = theirs, sums[width++] = 0;
      if (!lists) continue;
      const complex128 term = a_values[k] * smooth[a.columns[k]];
      if (strengths[k] == weak || at == widest) {
        diagonal += term;
      } else {
        sums[at] += term;
        others += taxicab(term);
      }
    }
    if (!lists) return p.offsets.set(row, width);
    sums[0] += diagonal;
    const double bound = larger(taxicab(diagonal), others),
                 step = bound > 0 ? damping * taxicab(smooth[row]) / bound : 0;
    for (int i = 0; i < width; ++i) {
      int64_t k = p.offsets[row];
      for (int j = 0; j < width; ++j) k += cols[j] < cols[i];
      const double length = coarse[cols[i]].re;
      p.columns.set(k, cols[i]);
      values.set(k, length > 0 ? ((i == 0 ? smooth[row] : 0) - step * sums[i]) / length : 0);
    }
  }
};

/// The tentative prolongator for several smooth vectors, which lie by rows and are overwritten: on each aggregate, Q of
/// their QR by Gram-Schmidt done twice. R goes to `coarse`, which starts as zeros. A dependent vector becomes 0.
struct FactorAggregates : ProlongationStep {
  static constexpr const char* name = "factor_aggregates";
  Rows members, tentative;
  Values smooth, coarse, values;
  int block_size, vectors;
  double tolerance;

#ifdef GABLE_KERNEL_SOURCE
  static constexpr int turns = widest_team, lanes = gpu::warp_size;
#else
  static constexpr int turns = 1, lanes = 1;
#endif

  GABLE_PORTABLE void operator()(int64_t turn) const {
    const int64_t aggregate = turn / turns, first = members.offsets[aggregate];
    const auto lane = static_cast<int>(turn % turns),
               rows = static_cast<int>((members.offsets[aggregate + 1] - first) * block_size);
    if (lane >= lanes) return;
    const auto for_own_rows = [&](const auto& visit) {
      for (int i = lane; i < rows; i += lanes)
        visit(members.columns[first + i / block_size] * block_size + i % block_size);
    };
    const auto dot = [&](int p, int q) {
      complex128 sum = 0;
      for_own_rows([&](int64_t row) { sum += conj(smooth[row * vectors + p]) * smooth[row * vectors + q]; });
      return merged_in_team(sum, lanes, [](complex128 a, complex128 b) { return a + b; });
    };
    const auto add_to_r = [&](int p, int q, complex128 x) {
      const int64_t at = (aggregate * vectors + p) * vectors + q;
      if (lane == 0) coarse.set(at, coarse[at] + x);
    };
    for (int q = 0; q < vectors; ++q) {
      const double whole = op::math::sqrt(dot(q, q).re);
      for (int step = 0; step < 2 * q; ++step) {
        const int p = step % q;
        const complex128 along = dot(p, q);
        for_own_rows([&](int64_t row) {
          smooth.set(row * vectors + q, smooth[row * vectors + q] - along * smooth[row * vectors + p]);
        });
        add_to_r(p, q, along);
      }
      const double rest = op::math::sqrt(dot(q, q).re), scale = rest > tolerance * whole ? 1 / rest : 0;
      add_to_r(q, q, scale > 0 ? rest : 0);
      for_own_rows([&](int64_t row) {
        const complex128 unit = smooth[row * vectors + q] * scale;
        smooth.set(row * vectors + q, unit);
        values.set(tentative.offsets[row] + q, unit);
        tentative.columns.set(tentative.offsets[row] + q, aggregate * vectors + q);
      });
    }
  }
};

/// Turns A T into (I - damping A) T. A row of T has consecutive columns.
struct SmoothBlockRow : ProlongationStep {
  static constexpr const char* name = "smooth_block_row";
  using Total = int;
  Rows p, tentative;
  Values values, tentative_values;
  double damping;

  GABLE_PORTABLE void add(Total& /*total*/, int64_t row, int64_t k) const {
    const int64_t first = tentative.offsets[row], count = tentative.offsets[row + 1] - first;
    const int64_t along = count > 0 ? p.columns[k] - tentative.columns[first] : -1;
    values.set(k, (along >= 0 && along < count ? tentative_values[first + along] : 0) - damping * values[k]);
  }
  GABLE_PORTABLE void finish(int64_t /*row*/, Total /*total*/) const {}
};

}  // namespace gable::detail::steps
