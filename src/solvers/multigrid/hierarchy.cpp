// Makes the levels, from the finest down.
#include "solvers/multigrid/hierarchy.hpp"

#include <gable/precision.hpp>

#include "families/dense.hpp"
#include "portable/steps/prolongation.hpp"

namespace gable::detail::amg {
namespace {

/// How far the sum of a scaled row's changes may go before the prolongators are made anew.
constexpr double most_drift = 0.25;
/// A hierarchy's memory, in that of its matrix; and what any may have.
constexpr std::int64_t memory_factor = 3, free_bytes = 1 << 20;

double largest_of(const Formula& x) { return reduced(Reducer::max, x).value(); }

std::int64_t bytes_of(const SparseOperand& a) { return a.state->pattern->bytes() + a.state->values.operand.bytes(); }

class HierarchyBuilder {
 public:
  HierarchyBuilder(const Call& call, const SparseOperand& a, const Hierarchy* earlier)
      : call_(call), tuned_(call.tuning().multigrid), matrix_(a), earlier_(earlier), single_(single_type(a.type())) {}

  Hierarchy run(const SmoothVectors& given) && {
    add_level();
    keep_earlier_if_it_suits();
    if (earlier_ == nullptr) smooth_ = first_vectors(given);
    // The finest level has its values, its scales, and what its products keep of the pattern.
    room_ = memory_factor * bytes_of(matrix_) + free_bytes - made_.levels[0].a.values().bytes() -
            2 * matrix_.entries() - 2 * scales_.left.operand.bytes();
    while (matrix_.rows() > tuned_.coarsest_rows && (earlier_ != nullptr ? reuse_prolongator() : coarsen()))
      add_level();
    if (matrix_.rows() <= tuned_.coarsest_rows) invert_coarsest();
    if (made_.levels.size() == 1) made_.scales = std::move(scales_);
    return std::move(made_);
  }

 private:
  /// Scales `matrix_`, and with it the coarse side of the matrices that lead to it.
  void add_level() {
    const std::int64_t rows = matrix_.rows();
    if (made_.levels.size() == 1) made_.scales = std::move(scales_);
    scales_ = {new_list(matrix_.type(), rows, call_.device()), new_list(matrix_.type(), rows, call_.device())};
    const Operand &left = scales_.left.operand, &right = scales_.right.operand;
    run_step(call_, rows,
             steps::FindScales{{},
                               rows_of(*matrix_.state->pattern),
                               values_of(matrix_.state->values),
                               values_of(left),
                               values_of(right),
                               static_cast<const float*>(noise_.operand.data)});
    if (made_.levels.empty()) {
      noise_ = new_list(DType::float32, rows, call_.device());
      assign(noise_.operand,
             number(DType::float32, real_type(left.type) == DType::float32 ? 2 * epsilon(left.type) : 1e-13));
    } else {
      Level& finer = made_.levels.back();
      finer.prolongator = scaled_matrix(call_, finer.prolongator, single_, {}, right);
      finer.restrictor = scaled_matrix(call_, finer.restrictor, single_, left, {});
      assign(noise_.operand, Formula(noise_) * cast(squared(Formula(right)), DType::float32));
      if (earlier_ == nullptr) assign(smooth_.vectors.operand, Formula(smooth_.vectors) / transposed(right));
    }
    row_sums_ = new_list(DType::float32, rows, call_.device());
    Level& level = made_.levels.emplace_back();
    level.a = scaled_matrix(call_, matrix_, single_, left, right, row_sums_.operand);
    level.radius = spectral_radius(level.a, std::max(largest_of(row_sums_), 1.0));
  }

  void keep_earlier_if_it_suits() {
    if (earlier_ == nullptr) return;
    const Csr& now = made_.levels[0].a;
    const Csr changes = on_pattern(now, evaluate(Formula(now.values()) - earlier_->levels[0].a.values(), 1));
    const Storage sums = new_list(DType::float32, now.rows(), call_.device());
    scaled_matrix(call_, changes, single_, {}, {}, sums.operand);
    made_.drift = earlier_->drift + largest_of(sums);
    if (!(made_.drift <= most_drift)) earlier_ = nullptr, made_.drift = 0;
  }

  SmoothVectors first_vectors(const SmoothVectors& given) const {
    const Operand& known = given.vectors.operand;
    const std::int64_t count = known.data != nullptr ? known.cols() : given.block_size;
    Storage vectors = allocate(describe(matrix_.type(), 2, 1, matrix_.rows(), count), call_.device());
    const Term all = leaf(vectors.operand);
    const Term constants =
        apply(Op::equal, apply(Op::modulo, index_along(all, row_axis), constant(count)), index_along(all, col_axis));
    const Formula scaled = Formula(known.data != nullptr ? leaf(known) : cast(constants, matrix_.type())) /
                           transposed(scales_.right.operand);
    // An unknown that a penalty or a row of the identity holds would outweigh the rest of its aggregate.
    const bool has_blocks = given.block_size > 1 || count > 1;
    assign(vectors.operand,
           has_blocks ? either(Formula(transposed(row_sums_.operand)) > 1 + 1e-5, scaled, scaled.like(0)) : scaled);
    return {std::move(vectors), given.block_size};
  }

  /// False if it can make no useful next level. This one is then left to the smoother alone.
  bool coarsen() {
    const Level& level = made_.levels.back();
    Aggregates aggregates = find_aggregates(call_, level.a, smooth_);
    const std::int64_t coarse_rows = aggregates.count * smooth_.vectors.operand.cols();
    if (coarse_rows == 0 || 4 * coarse_rows > 3 * matrix_.rows()) return false;
    Prolongation prolongation(call_, level, aggregates, smooth_);
    // Where smoothing fills in too much, as among the hubs of a graph, the aggregates serve as they are.
    for (const bool smoothed : {true, false}) {
      const std::int64_t most_entries = room_ * 9 / 10 / static_cast<std::int64_t>(4 + size_of(single_));
      std::optional<Csr> p = prolongation.matrix(smoothed, most_entries / 2);
      if (!p) continue;
      Csr r = transpose(conjugate_of(*p));
      const std::int64_t left = most_entries - 2 * p->entries();
      if (!descend(std::move(*p), std::move(r), static_cast<int>(smooth_.vectors.operand.cols()), left)) continue;
      smooth_ = std::move(prolongation.coarse);
      return true;
    }
    return false;
  }
  static SparseOperand conjugate_of(const Csr& a) { return {a.operand().state, false, true}; }

  /// The earlier one interpolates as it did, between the new scales.
  bool reuse_prolongator() {
    const std::size_t depth = made_.levels.size();
    if (depth == earlier_->levels.size()) return false;
    const Level& old = earlier_->levels[depth - 1];
    const Formula ratios =
        (depth == 1 ? Formula(earlier_->scales.right) : Formula(scales_.right).like(1)) / scales_.right;
    const Storage factors = evaluate(ratios / reduced(Reducer::max, abs(ratios)), 1);
    return descend(scaled_matrix(call_, old.prolongator, single_, factors.operand, {}),
                   scaled_matrix(call_, old.restrictor, single_, {}, factors.operand), old.vectors, INT64_MAX);
  }

  /// Makes R A P the matrix, unless it has more than `most_entries`. R A is the largest array of all, so it is made in
  /// bands of rows.
  bool descend(Csr p, Csr r, int vectors, std::int64_t most_entries) {
    const Csr wide_p = scaled_matrix(call_, p, matrix_.type(), scales_.right.operand, {});
    const std::int64_t by_size = ceil_div(tuned_.most_bands * matrix_.entries(), made_.levels[0].a.entries());
    const std::int64_t count =
        std::clamp<std::int64_t>(std::min(r.entries() / tuned_.band_entries, by_size), 1, tuned_.most_bands);
    const std::int64_t band_rows = round_up(ceil_div(r.rows(), count), vectors);
    const Storage all_rows = positions(DType::int32, r.rows(), call_.device());
    std::vector<Csr> bands;
    for (std::int64_t first = 0; first < r.rows(); first += band_rows) {
      const Csr some = count == 1 ? Csr()
                                  : gather_rows(r, slice("multigrid", all_rows.operand, col_axis, first,
                                                         std::min(band_rows, r.rows() - first)));
      const auto ra =
          matmul_within(scaled_matrix(call_, count == 1 ? r : some, matrix_.type(), {}, scales_.left.operand), matrix_,
                        earlier_ != nullptr ? INT64_MAX : 4 * matrix_.entries() / count + free_bytes, vectors);
      auto band = ra ? matmul_within(*ra, wide_p, most_entries, vectors) : std::nullopt;
      if (!band) return false;
      most_entries -= bands.emplace_back(std::move(*band)).entries();
    }
    coarse_ = stacked(call_, std::move(bands));
    matrix_ = coarse_;
    noise_ = matmul(on_pattern(r, evaluate(squared(Formula(r.values())), 1)), noise_.operand);
    room_ -= bytes_of(p) + bytes_of(r) + pattern_of(coarse_).bytes() +
             coarse_.entries() * static_cast<std::int64_t>(size_of(single_));
    made_.levels.back().vectors = vectors;
    made_.levels.back().prolongator = std::move(p);
    made_.levels.back().restrictor = std::move(r);
    return true;
  }

  /// Directions in which the matrix is no more than its rounding are left to the smoother, so it may be singular.
  void invert_coarsest() {
    const DType wide = wide_type(single_);
    const Storage dense = to_dense(scaled_matrix(call_, matrix_, wide, scales_.left.operand, scales_.right.operand));
    const Spectrum svd = singular_triplets(dense.operand, Vectors::thin, Checking::no);
    const Formula v = svd.right.operand, values = svd.values.operand;
    const Term floors = reduce(Reducer::sum, squared(v) * cast(leaf(transposed(noise_.operand)), DType::float64),
                               reduced_axes(Per::col));
    made_.expansion = evaluate(cast(either(values - floors > 0, v / values, values.like(0)), single_), 2);
    made_.projection = evaluate(cast(leaf(adjoint(svd.left.operand)), single_), 2);
  }

  const Call& call_;
  const MultigridTuning& tuned_;
  SparseOperand matrix_;  ///< of the last level, not scaled
  const Hierarchy* earlier_;
  DType single_;
  Hierarchy made_;
  std::int64_t room_ = 0;  ///< bytes
  Csr coarse_;
  // Of the last level.
  Scales scales_;
  SmoothVectors smooth_{};
  Storage row_sums_;
  Storage noise_;  ///< how much of each diagonal element may be rounding
};

}  // namespace

Csr scaled_matrix(const Call& call, const SparseOperand& a, DType type, const Operand& left, const Operand& right,
                  const Operand& sums) {
  const SparsePattern& pattern = *a.state->pattern;
  Storage values = new_list(type, a.entries(), call.device());
  for_each_row(call, pattern,
               steps::ScaleEntries{{},
                                   indices_of(pattern.columns),
                                   values_of(values),
                                   values_of(a.state->values),
                                   values_of(left),
                                   values_of(right),
                                   static_cast<float*>(sums.data)});
  return on_pattern(a, std::move(values));
}

Hierarchy build_hierarchy(const Call& call, const SparseOperand& a, const SmoothVectors& smooth,
                          const Hierarchy* earlier) {
  const PrecisionScope exact(Precision::exact);
  return HierarchyBuilder(call, a, earlier).run(smooth);
}

}  // namespace gable::detail::amg
