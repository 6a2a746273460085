#include "portable/steps/prolongation.hpp"

#include "solvers/multigrid/hierarchy.hpp"

namespace gable::detail::amg {

Prolongation::Prolongation(const Call& call, const Level& level, const Aggregates& aggregates,
                           const SmoothVectors& smooth)
    : call_(call), level_(level), aggregates_(aggregates), smooth_(smooth) {
  const Operand& vectors = smooth.vectors.operand;
  const std::int64_t count = vectors.cols();
  coarse = {allocate_zeros(describe(vectors.type, 2, 1, aggregates.count * count, count), call.device()), count};
  if (smooth.block_size > 1 || count > 1) {
    factor_aggregates();
  } else {
    for_each_row(
        call, indices_of(aggregates.offsets), aggregates.count, vectors.rows(),
        steps::MeasureAggregates{{}, indices_of(aggregates.members), values_of(vectors), values_of(coarse.vectors)});
  }
}

void Prolongation::factor_aggregates() {
  const Operand& vectors = smooth_.vectors.operand;
  const std::int64_t rows = vectors.rows(), count = vectors.cols();
  Storage offsets = new_counts(rows, call_.device());
  const Term is_member = apply(Op::less, leaf(transposed(aggregates_.of_node.operand)),
                               constant(static_cast<std::int32_t>(aggregates_.count)));
  assign(reshaped(slice("multigrid", offsets.operand, col_axis, 0, rows), 2, 1, rows / smooth_.block_size,
                  smooth_.block_size),
         where(is_member, constant(count), constant(std::int64_t{0})));
  const std::int64_t entries = scan_counts(call_, offsets), cols = aggregates_.count * count;
  const Csr& made = tentative_.emplace(make_csr(rows, cols, std::move(offsets),
                                                new_list(index_type_for(rows, cols, entries), entries, call_.device()),
                                                new_list(level_.a.type(), entries, call_.device())));
  run_step(call_, aggregates_.count * (call_.device().is_gpu() ? steps::widest_team : 1),
           steps::FactorAggregates{{},
                                   {indices_of(aggregates_.offsets), indices_of(aggregates_.members)},
                                   rows_of(pattern_of(made)),
                                   values_of(vectors),
                                   values_of(coarse.vectors),
                                   values_of(made.values()),
                                   static_cast<int>(smooth_.block_size),
                                   static_cast<int>(count),
                                   256 * epsilon(vectors.type)});
}

Csr Prolongation::scalar_matrix(bool smoothed) const {
  const Csr& a = level_.a;
  Storage offsets = new_counts(a.rows(), call_.device());
  steps::SmoothScalarRow step{
      .a = rows_of(pattern_of(a)),
      .p = {indices_of(offsets)},
      .a_values = values_of(a.values()),
      .smooth = values_of(smooth_.vectors),
      .coarse = values_of(coarse.vectors),
      .strengths = static_cast<const steps::Strength*>(aggregates_.strengths.operand.data),
      .aggregates = static_cast<const std::int32_t*>(aggregates_.of_node.operand.data),
      .count = static_cast<std::int32_t>(aggregates_.count),
      .damping = smoothed ? 0.01 * call_.tuning().multigrid.damping / std::min(level_.radius, 2.0) : 0};
  run_step(call_, a.rows(), step);
  const std::int64_t entries = scan_counts(call_, offsets);
  Csr p = make_csr(a.rows(), aggregates_.count, std::move(offsets),
                   new_list(index_type_for(a.rows(), aggregates_.count, entries), entries, call_.device()),
                   new_list(a.type(), entries, call_.device()));
  step.p = rows_of(pattern_of(p));
  step.values = values_of(p.values());
  run_step(call_, a.rows(), step);
  return p;
}

std::optional<Csr> Prolongation::matrix(bool smoothed, std::int64_t most_entries) const {
  std::optional<Csr> p = !tentative_ ? scalar_matrix(smoothed)
                         : smoothed  ? matmul_within(level_.a, *tentative_, most_entries)
                                     : with_values(*tentative_, tentative_->values());
  if (!p || p->entries() > most_entries) return {};
  if (tentative_ && smoothed) {
    for_each_row(call_, pattern_of(*p),
                 steps::SmoothBlockRow{{},
                                       rows_of(pattern_of(*p)),
                                       rows_of(pattern_of(*tentative_)),
                                       values_of(p->values()),
                                       values_of(tentative_->values()),
                                       0.01 * call_.tuning().multigrid.damping / level_.radius});
  }
  return p;
}

}  // namespace gable::detail::amg
