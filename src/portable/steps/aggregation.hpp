#pragma once

#include "portable/steps/each_row.hpp"

// The steps that gather a matrix's nodes into aggregates, around the roots of a maximal independent set at distance 2
// (Bell, Dalton and Olson, 2012), which is found as by Kelley and Rajamanickam (2022).
namespace gable::detail::steps {

struct AggregationStep {
  static constexpr const char* file = "multigrid/aggregation.cu";
  GABLE_PORTABLE static bool skips(int64_t /*row*/) { return false; }
};

/// Whether a coupling is strong for its row's node, and also for its column's.
enum Strength : unsigned char { weak, strong, mutual };

/// The couplings of the nodes, one for each entry of the matrix.
struct Couplings {
  Indices columns;
  float* weights;
  float* peaks;  ///< each node's largest, or 0 for one that the smoother deals with alone
  Strength* strengths;
};

/// A coupling is how hard an entry pulls its two nodes toward the `smooth` vector, which is all ones if it has no data.
struct MeasureCouplings : AggregationStep {
  static constexpr const char* name = "measure_couplings";
  /// A row whose other entries add up to less than this share of its diagonal needs no coarse level.
  static constexpr double dominance = 0.2;
  Couplings graph;
  Values values, smooth;

  struct Total {
    double peak, sum;
    GABLE_PORTABLE Total operator+(Total other) const { return {larger(peak, other.peak), sum + other.sum}; }
  };

  GABLE_PORTABLE void add(Total& total, int64_t row, int64_t k) const {
    const int64_t col = graph.columns[k];
    complex128 pull = col == row ? 0 : -values[k];
    double relative = taxicab(pull);
    if (smooth.data != nullptr) {
      const complex128 here = smooth[row], there = smooth[col];
      pull = smooth.parts == 1 ? ((here.re < 0) == (there.re < 0) ? pull : -pull)
                               : pull * conj(phase_of(here)) * phase_of(there);
      relative *= taxicab(there);
    }
    const float weight = graph.weights[k] = larger(static_cast<float>(pull.re), 0.0F);
    total = total + Total{weight, relative};
  }
  GABLE_PORTABLE void finish(int64_t row, Total total) const {
    const double diagonal = smooth.data != nullptr ? taxicab(smooth[row]) : 1;
    graph.peaks[row] = total.sum > dominance * diagonal ? static_cast<float>(total.peak) : 0;
  }

  GABLE_PORTABLE static complex128 phase_of(complex128 z) { return z == 0.0 ? 1.0 : z / magnitude(z); }
};

/// A node's state in the search for roots: one of these two or, between them, its priority.
constexpr uint32_t no_root = 0, root = ~0U;

/// It differs for any two nodes.
GABLE_PORTABLE uint32_t priority_of(int64_t node, int round) {
  constexpr uint32_t mask = 0x7fffffff;
  uint32_t bits = (static_cast<uint32_t>(node) + round * 0x9e3779b9U) * 0x85ebca6bU & mask;
  bits = (bits ^ bits >> 15) * 0xc2b2ae35U & mask;
  return (bits ^ bits >> 14) + 1;
}

/// A coupling is strong for a node if it is at least `threshold` times its largest.
struct MarkStrengths : AggregationStep {
  static constexpr const char* name = "mark_strengths";
  using Total = Largest<int>;
  Couplings graph;
  float threshold;
  uint32_t* states;

  GABLE_PORTABLE void add(Total& total, int64_t row, int64_t k) const {
    const float weight = graph.weights[k], here = graph.peaks[row], there = graph.peaks[graph.columns[k]];
    const bool counts = here > 0 && there > 0 && weight >= threshold * here;
    graph.strengths[k] = !counts ? weak : weight >= threshold * there ? mutual : strong;
    total = total + Total{graph.strengths[k]};
  }
  GABLE_PORTABLE void finish(int64_t row, Total total) const {
    states[row] = total.value == mutual ? priority_of(row, 0) : no_root;
  }
};

/// Gives each node the highest state among it and its neighbours.
struct SpreadStates : AggregationStep {
  static constexpr const char* name = "spread_states";
  using Total = Largest<uint32_t>;
  Couplings graph;
  const uint32_t* states;
  uint32_t* nearby;
  int round;

  GABLE_PORTABLE bool skips(int64_t row) const { return round > 0 && (nearby[row] == root || nearby[row] == no_root); }
  GABLE_PORTABLE void add(Total& total, int64_t /*row*/, int64_t k) const {
    if (graph.strengths[k] == mutual) total = total + Total{states[graph.columns[k]]};
  }
  GABLE_PORTABLE void finish(int64_t row, Total total) const { nearby[row] = larger(total.value, states[row]); }
};

/// A node becomes a root if its priority is the highest within two steps, and gives up if a root lies there.
struct DecideRoots : AggregationStep {
  static constexpr const char* name = "decide_roots";
  using Total = Largest<uint32_t>;
  Couplings graph;
  uint32_t* states;
  const uint32_t* nearby;
  int round;
  Finding undecided;  ///< if it has a place

  GABLE_PORTABLE bool skips(int64_t row) const { return states[row] == root || states[row] == no_root; }
  GABLE_PORTABLE void add(Total& total, int64_t /*row*/, int64_t k) const {
    if (graph.strengths[k] == mutual) total = total + Total{nearby[graph.columns[k]]};
  }
  GABLE_PORTABLE void finish(int64_t row, Total total) const {
    const uint32_t highest = larger(total.value, nearby[row]);
    states[row] = highest == root ? no_root : highest == states[row] ? root : priority_of(row, round + 1);
    if (!skips(row) && undecided.first != nullptr) undecided.report(0);
  }
};

/// A node with no root takes that of the neighbour, among those of a `least` strength, to which it is coupled most.
/// Roots are counted from 1 here.
struct JoinAggregates : AggregationStep {
  static constexpr const char* name = "join_aggregates";
  using Total = Largest<uint64_t>;
  Couplings graph;
  const int32_t* known;
  int32_t* found;  ///< starts as a copy of those
  Strength least;

  GABLE_PORTABLE bool skips(int64_t row) const { return known[row] != 0 || graph.peaks[row] == 0; }
  GABLE_PORTABLE void add(Total& total, int64_t /*row*/, int64_t k) const {
    const auto theirs = static_cast<uint32_t>(graph.strengths[k] >= least ? known[graph.columns[k]] : 0);
    uint32_t weight = 0;
    memcpy(&weight, graph.weights + k, sizeof weight);
    if (theirs != 0) total = total + Total{uint64_t{weight} << 32 | theirs};
  }
  GABLE_PORTABLE void finish(int64_t row, Total total) const { found[row] = static_cast<int32_t>(total.value); }
};

/// From each node's root, counted from 1, to the number of its aggregate, or `count` for none.
struct NumberAggregates : AggregationStep {
  static constexpr const char* name = "number_aggregates";
  int32_t* labels;
  Indices roots_before;
  int32_t count;
  GABLE_PORTABLE void operator()(int64_t node) const {
    labels[node] = labels[node] == 0 ? count : static_cast<int32_t>(roots_before[labels[node] - 1]);
  }
};

}  // namespace gable::detail::steps
