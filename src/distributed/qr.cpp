#include <gable/detail/factor.hpp>

#include <algorithm>

#include "distributed/dense.hpp"

// Tall QR over a binary tree. Each rank factors its rows. At each level a parent takes its child's triangle, and
// factors the two as one matrix. On the way back it hands the child R, and the small matrix that turns its Q into the
// final one.
namespace gable::detail::split {
namespace {

class QrTree {
 public:
  explicit QrTree(const Dense& a) : a_(a), group_(group_of(a.rows)), rank_(group_.rank()) {}

  QrFactors run() {
    Factors own = refined_qr(a_.local);
    r_ = allocate_copy(own.matrix.operand, group_.device());
    int span = 1;
    for (; span < group_.size(); span *= 2) ascend(span);

    const std::int64_t k = triangle_rows(0, group_.size());
    if (rank_ == 0) {
      turn_ = allocate_zeros(shape(k, k), group_.device());
      detail::assign(diagonal(turn_.operand), cast(constant(1.0), a_.local.type));
    } else {
      r_ = fresh(k, a_.cols());
    }
    while ((span /= 2) > 0) descend(span, k);
    return {{a_.rows, group_.size() == 1 ? std::move(own.extra) : detail::matmul(own.extra.operand, turn_.operand)},
            std::move(r_)};
  }

 private:
  Operand shape(std::int64_t rows, std::int64_t cols) const { return describe(a_.local.type, 2, 1, rows, cols); }
  Storage fresh(std::int64_t rows, std::int64_t cols) const {
    return detail::allocate(shape(rows, cols), group_.device());
  }

  /// The height of R for `span` ranks from `first` on.
  std::int64_t triangle_rows(int first, int span) const {
    const int last = std::min(first + span, group_.size()) - 1;
    return std::min(range_of(a_.rows, last).end() - a_.rows.first(first), a_.cols());
  }
  bool is_parent(int span) const { return rank_ % (2 * span) == 0 && rank_ + span < group_.size(); }
  bool is_child(int span) const { return rank_ % (2 * span) == span; }

  void ascend(int span) {
    std::vector<Message> out, in;
    Storage pair;
    if (is_child(span)) out.push_back({rank_ - span, r_.operand});
    if (is_parent(span)) {
      const std::int64_t upper = r_.operand.rows(), lower = triangle_rows(rank_ + span, span);
      pair = fresh(upper + lower, a_.cols());
      transfer("qr", some_rows(pair.operand, {0, upper}), r_.operand);
      in.push_back({rank_ + span, some_rows(pair.operand, {upper, lower})});
    }
    group_.send_and_receive(out, in);
    if (!is_parent(span)) return;
    Factors joint = factor(FactorKind::qr, pair.operand);
    r_ = allocate_copy(joint.matrix.operand, group_.device());
    pair_qs_.push_back(std::move(joint.extra));
  }

  void descend(int span, std::int64_t k) {
    std::vector<Message> out, in;
    Storage lower;
    if (is_parent(span)) {
      const Storage both = detail::matmul(pair_qs_.back().operand, turn_.operand);
      pair_qs_.pop_back();
      const std::int64_t upper = triangle_rows(rank_, span);
      turn_ = allocate_copy(some_rows(both.operand, {0, upper}), group_.device());
      lower = allocate_copy(some_rows(both.operand, {upper, both.operand.rows() - upper}), group_.device());
      out = {{rank_ + span, lower.operand}, {rank_ + span, r_.operand}};
    }
    if (is_child(span)) {
      turn_ = fresh(triangle_rows(rank_, span), k);
      in = {{rank_ - span, turn_.operand}, {rank_ - span, r_.operand}};
    }
    group_.send_and_receive(out, in);
  }

  const Dense& a_;
  Group& group_;
  int rank_;
  Storage r_;
  Storage turn_;  ///< the final Q's rows for this subtree are its own Q times this
  std::vector<Storage> pair_qs_;
};

/// Each rank's `reduced_rows`, one below another. They have the same R as A has, and the same least-squares solutions.
Storage stacked_triangles(const Dense& a, const Operand& beside) {
  Group& group = group_of(a.rows);
  const std::int64_t n = a.cols(), width = n + beside.cols();
  const auto height_of = [&](int rank) { return std::min(a.rows.count(rank), n); };
  std::int64_t height = 0, total = 0;
  for (int rank = 0; rank < group.size(); ++rank) height = std::max(height, height_of(rank)), total += height_of(rank);
  const Storage own = reduced_rows(a.local, beside);
  Storage all =
      group.stack(allocate_resized(own.operand, describe(a.local.type, 2, 1, height, width), group.device()).operand);
  all.operand = reshaped(all.operand, 2, 1, group.size() * height, width);
  if (total == all.operand.rows()) return all;

  Storage packed = allocate(with_rows(all.operand, total), group.device());
  std::int64_t top = 0;
  for (int rank = 0; rank < group.size(); top += height_of(rank++)) {
    transfer("qr", some_rows(packed.operand, {top, height_of(rank)}),
             some_rows(all.operand, {rank * height, height_of(rank)}));
  }
  return packed;
}

}  // namespace

Storage qr_r(const Dense& a) {
  Group& group = group_of(a.rows);
  return group.together("qr_r", [&] {
    group.agree(claim_of(a));
    const Storage all = stacked_triangles(a, slice("qr_r", a.local, col_axis, 0, 0));
    return factor_qr(all.operand, Vectors::none, Checking::yes).matrix;
  });
}

Storage least_squares(const Dense& a, const Dense& b) {
  Group& group = group_of(a.rows);
  return group.together("least_squares", [&] {
    require_same_split("least_squares", a.rows, b.rows);
    group.require_here("least_squares", b.local);
    group.agree(claim_of(a) + " and " + claim_of(b));
    const Operand sides = b.local.rank == 1 ? transposed(b.local) : b.local;
    const Storage all = stacked_triangles(a, sides);
    const Operand projected = slice("least_squares", all.operand, col_axis, a.cols(), sides.cols());
    return detail::least_squares(slice("least_squares", all.operand, col_axis, 0, a.cols()),
                                 b.local.rank == 1 ? select("least_squares", projected, col_axis, 0) : projected);
  });
}

QrFactors qr(const Dense& a, bool check_pivots) {
  Group& group = group_of(a.rows);
  return group.together("qr", [&] {
    group.agree(claim_of(a));
    QrFactors factors = QrTree(a).run();
    if (check_pivots) require_pivots(factor(FactorKind::qr, factors.r.operand));
    return factors;
  });
}

Storage solve(const QrFactors& factors, const Dense& b) {
  return group_of(b.rows).together("least_squares", [&] {
    require_same_split("least_squares", factors.q.rows, b.rows);
    const Storage projected = matmul(Transposed{{factors.q.rows, conjugated(factors.q.local.operand)}}, b);
    return detail::least_squares(factors.r.operand, projected.operand);
  });
}

}  // namespace gable::detail::split
