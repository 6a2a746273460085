#include "portable/steps/aggregation.hpp"
#include "solvers/multigrid/hierarchy.hpp"

namespace gable::detail::amg {
namespace {

/// A matrix with an entry for each block of `a`: minus its Frobenius norm.
Csr condensed(const Csr& a, std::int64_t block_size) {
  const std::int64_t nodes = a.rows() / block_size;
  const DType type = pattern_of(a).index_type();
  const auto times_block = [&](Op op, std::int64_t count) {
    return evaluate(
        cast(apply(op, flat_index(leaf(slice("multigrid", a.offsets(), col_axis, 0, count))), constant(block_size)),
             type),
        1);
  };
  // A node's rows run on as one, whose columns repeat. The first factor of a product may be so.
  const Storage starts = times_block(Op::multiply, nodes + 1);
  const CsrState merged(
      std::make_shared<SparsePattern>(nodes, a.cols(), permuted(a.offsets(), starts.operand), Storage{a.columns()}),
      evaluate(squared(Formula(a.values())), 1));
  Storage ones = new_list(DType::float32, a.rows(), a.device());
  assign(ones.operand, constant(1.0F));
  const Csr membership = make_csr(a.rows(), nodes, positions(type, a.rows() + 1, a.device()),
                                  times_block(Op::divide, a.rows()), std::move(ones));
  Csr squares = matmul(SparseOperand{&merged}, membership);
  assign(squares.values(), apply(Op::negate, sqrt(Formula(squares.values()))));
  return squares;
}

class Aggregator {
 public:
  /// `smooth` has no data for ones.
  Aggregator(const Call& call, const Csr& graph, const Operand& smooth, float threshold)
      : call_(call),
        pattern_(pattern_of(graph)),
        weights_(new_list(DType::float32, graph.entries(), call.device())),
        peaks_(for_nodes(DType::float32)),
        strengths_(new_list(DType::boolean, graph.entries(), call.device())),
        states_(for_nodes(DType::int32)),
        couplings_{indices_of(graph.columns()), data<float>(weights_), data<float>(peaks_),
                   data<steps::Strength>(strengths_)} {
    for_each_row(call, pattern_, steps::MeasureCouplings{{}, couplings_, values_of(graph.values()), values_of(smooth)});
    for_each_row(call, pattern_, steps::MarkStrengths{{}, couplings_, threshold, data<std::uint32_t>(states_)});
  }

  Aggregates run() && {
    find_roots();
    const Term own = cast(apply(Op::add, flat_index(leaf(states_.operand)), constant(std::int64_t{1})), DType::int32);
    const Term none = constant(0);
    Storage labels = evaluate(
        where(apply(Op::equal, leaf(states_.operand), constant(static_cast<std::int32_t>(steps::root))), own, none), 1);
    for (const steps::Strength least : {steps::mutual, steps::mutual, steps::strong, steps::strong}) {
      assign(states_.operand, leaf(labels.operand));
      for_each_row(
          call_, pattern_,
          steps::JoinAggregates{{}, couplings_, data<std::int32_t>(states_), data<std::int32_t>(labels), least});
    }
    // A node that has found no aggregate, and needs one, is its own.
    const Term is_left = apply(Op::logical_and, apply(Op::equal, leaf(labels.operand), none), Formula(peaks_) > 0);
    assign(labels.operand, where(is_left, own, leaf(labels.operand)));

    const Storage roots_before = allocate_zeros(describe(DType::int32, 1, 1, 1, pattern_.rows + 1), call_.device());
    assign(slice("multigrid", roots_before.operand, col_axis, 0, pattern_.rows),
           cast(apply(Op::equal, leaf(labels.operand), own), DType::int32));
    const std::int64_t count = scan_counts(call_, roots_before);
    run_step(call_, pattern_.rows,
             steps::NumberAggregates{
                 {}, data<std::int32_t>(labels), indices_of(roots_before), static_cast<std::int32_t>(count)});
    weights_ = {};
    Ordering sorted = sort_keys(labels.operand, count + 1);
    return {count, std::move(labels), std::move(strengths_), offsets_of_sorted(sorted.keys.operand, count),
            std::move(sorted.order)};
  }

 private:
  template <class T>
  static T* data(const Storage& list) {
    return static_cast<T*>(list.operand.data);
  }
  Storage for_nodes(DType type) const { return new_list(type, pattern_.rows, call_.device()); }

  /// Each round decides at least the node of the highest priority, and a mesh takes about ten.
  void find_roots() const {
    const Storage nearby = for_nodes(DType::int32);
    const auto run_round = [&](int round, steps::Finding undecided) {
      for_each_row(
          call_, pattern_,
          steps::SpreadStates{{}, couplings_, data<std::uint32_t>(states_), data<std::uint32_t>(nearby), round});
      for_each_row(call_, pattern_,
                   steps::DecideRoots{
                       {}, couplings_, data<std::uint32_t>(states_), data<std::uint32_t>(nearby), round, undecided});
    };
    for (int round = 0;;) {
      for (const int look = round + (round == 0 ? 5 : 1); round < look; ++round) run_round(round, {});
      Findings undecided(call_);
      run_round(round++, undecided[0]);
      if (!undecided.first()) return;
    }
  }

  const Call& call_;
  const SparsePattern& pattern_;
  Storage weights_, peaks_, strengths_, states_;
  steps::Couplings couplings_;
};

}  // namespace

Aggregates find_aggregates(const Call& call, const Csr& a, const SmoothVectors& smooth) {
  const MultigridTuning& tuned = call.tuning().multigrid;
  const Operand& vectors = smooth.vectors.operand;
  if (smooth.block_size > 1)
    return Aggregator(call, condensed(a, smooth.block_size), {}, 0.01F * static_cast<float>(tuned.block_strength))
        .run();
  const Storage first =
      vectors.cols() > 1 ? allocate_copy(select("multigrid", vectors, col_axis, 0), a.device()) : Storage{vectors};
  return Aggregator(call, a, first.operand, 0.01F * static_cast<float>(tuned.strength)).run();
}

}  // namespace gable::detail::amg
