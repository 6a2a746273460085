// Least squares for a matrix or each item of a batch, with no wait: by QR, and then carefully for the items whose rank
// is in doubt.
#include <gable/precision.hpp>

#include "ops/factor/items.hpp"
#include "runtime/rehearsal.hpp"
#include "tuning/table.hpp"

namespace gable::detail {
namespace {

/// Right-hand sides of random signs, whose solutions estimate the norm of an inverse.
constexpr std::int64_t sign_probes = 7;
/// The most columns for which a `CarefulFit` is about as quick as `fit_matrix`.
constexpr std::int64_t widest_careful_fit = 64;

class ItemFits {
 public:
  /// These are batches, and nothing is conjugated.
  ItemFits(const Call& call, const Operand& a, const Operand& b, const Operand& x, const Operand& status)
      : call_(call),
        lapack_(call.routines<Lapack>()),
        a_(a),
        b_(b),
        x_(x),
        status_(status),
        least_(clear_rank_floor(epsilon(a.type), std::min(a.rows(), a.cols()))) {}

  /// Waits. It is false unless each smallest singular value, with columns of length 1, seems to be above `least` too.
  bool try_solve(double least = 0) {
    least_ = std::max(least_, least);
    solve_and_screen();
    return !has_doubts();
  }

  void run(Checking checked) const {
    const Factors qr = solve_and_screen();
    if (checked == Checking::yes) {
      if (!has_doubts()) return;
      if (std::min(a_.rows(), a_.cols()) > widest_careful_fit) return settle_one_by_one();
    }
    // A GPU's block would take too long over many rows, and its R has no long sum in it.
    const bool from_r = qr.matrix.operand.data != nullptr && a_.device.is_gpu() && a_.rows() > 2 * a_.cols() + 256;
    lapack_.settle_fits(call_, a_.type, from_r ? fits(triangle(qr), projected(qr)) : fits(a_, b_));
  }

 private:
  bool has_doubts() const { return value_of<bool>(reduce(Reducer::any, leaf(status_), all_axes)); }

  Factors solve_and_screen() const {
    if (a_.rows() < a_.cols()) return solve_wide();
    return lapack_.try_small_fits(call_, a_, fits(a_, b_)) ? Factors{} : solve_tall();
  }

  Fits fits(const Operand& a, const Operand& b) const {
    return {{strided_items(a), strided_items(b), strided_items(x_), a.count(), a.cols(), b.cols(),
             static_cast<Verdict*>(status_.data), nullptr},
            a.rows(),
            least_};
  }
  Operand triangle(const Factors& qr) const {
    return range_of(qr.matrix.operand, col_axis, 0, qr.matrix.operand.rows());
  }
  Operand projected(const Factors& qr) const { return range_of(qr.matrix.operand, col_axis, a_.cols(), b_.cols()); }

  /// R has gathered the rounding of long sums.
  double least_in_r() const {
    return std::max(least_, long_sum_rounding(epsilon(a_.type), std::max(a_.rows(), a_.cols())));
  }

  /// The solution of R Y = C, or of Rᴴ Y = C. The items pass if R with its columns over `lengths` is clearly regular.
  Storage substitute_and_screen(const Operand& r, bool by_adjoint, const Operand& c, const Term& lengths) const {
    Storage y = allocate_scratch(describe(r.type, 3, r.count(), r.rows(), c.cols() + sign_probes), r.device);
    const Operand sides = range_of(y.operand, col_axis, 0, c.cols()),
                  probes = range_of(y.operand, col_axis, c.cols(), sign_probes);
    const DType real = real_type(r.type);
    const Term drawn =
        random(Op::normal, real, flat_index(leaf(range_of(probes, item_axis, 0, 1))), constant(std::int64_t{1}));
    assign(sides, leaf(c));
    assign(probes, cast(apply(Op::sign, drawn), r.type));
    trsm_each({1}, by_adjoint ? TriangularOperand{adjoint(r), Triangle::lower} : TriangularOperand{r, Triangle::upper},
              y.operand);

    const Term gain = reduce_items(Reducer::norm, apply(Op::multiply, leaf(probes), cast(lengths, r.type)));
    const Term clear = apply(Op::less, gain, number(real, std::sqrt(sign_probes) / least_in_r()));
    assign(elements_as_items(status_), where(clear, term_of(Verdict::solved), term_of(Verdict::doubtful)));
    y.operand = sides;
    return y;
  }

  Factors solve_tall() const {
    Factors qr = lapack_.qr(call_, a_, Vectors::none, b_);
    // For a small R, one launch does all the rest.
    Fits reduced = fits(triangle(qr), projected(qr));
    reduced.least = least_in_r();
    if (a_.device.is_gpu() && lapack_.try_small_fits(call_, triangle(qr), reduced)) return qr;
    const Term lengths = reduce_items(Reducer::norm, leaf(transposed(triangle(qr))), Per::row);
    assign(x_, leaf(substitute_and_screen(triangle(qr), false, projected(qr), lengths).operand));
    return qr;
  }

  /// With Aᴴ = Q R, x = Q R⁻ᴴ b has no part in A's null space. Rows that are clearly independent in these units are so
  /// in any.
  Factors solve_wide() const {
    Factors qr = lapack_.qr(call_, adjoint(a_), Vectors::thin, {});
    const Operand& r = qr.matrix.operand;
    const Storage y = substitute_and_screen(r, true, b_, reduce_items(Reducer::max, apply(Op::abs, leaf(r))));
    const PrecisionScope exact(Precision::exact);
    gemm({1}, qr.extra.operand, y.operand, {0}, x_);
    return qr;
  }

  void settle_one_by_one() const {
    for (const std::int64_t item : marked_items(status_)) {
      const auto own = [&](const Operand& all) { return with_rank(range_of(all, item_axis, item, 1), 2); };
      const bool finite = value_of<bool>(reduce(Reducer::all, is_finite(leaf(own(a_))), all_axes));
      if (finite) assign(own(x_), leaf(fit_matrix(own(a_), own(b_), {})));
      assign(range_of(status_, col_axis, item, 1), term_of(finite ? Verdict::solved : Verdict::not_finite));
    }
  }

  const Call& call_;
  const Lapack& lapack_;
  Operand a_, b_, x_, status_;
  double least_;
};

/// Gives `work` the fits of `a` and `b` into `result`.
template <class Work>
auto with_fits(const Call& call, const Operand& a, const Operand& b, const Solution& result, const Work& work) {
  const Storage plain_a = unconjugated(a), plain_b = unconjugated(b);
  const auto items = [&](const Operand& sides) { return with_rank(columns_of(a, sides), 3); };
  return work(
      ItemFits(call, items(plain_a.operand), items(plain_b.operand), items(result.x.operand), result.status.operand));
}

/// One matrix as a batch of one. False if its rank is in doubt. A small one that is ill-conditioned gets a step of
/// refinement, which factors it again.
bool try_quick_fit(const Call& call, const Operand& a, const Operand& b, Solution& result) {
  constexpr std::int64_t widest_refined = 128;
  const std::int64_t order = std::min(a.rows(), a.cols());
  const double at_ease = order <= widest_refined ? 1 / (64 * static_cast<double>(order)) : 0;
  result.status = one_for_each_item(a, DType::int32);
  if (with_fits(call, a, b, result, [&](ItemFits fits) { return fits.try_solve(at_ease); })) return true;
  if (at_ease == 0) return false;

  const Operand& x = result.x.operand;
  const Storage residual = scratch_copy(b);
  const Solution change{allocate_scratch(x, x.device), {result.status.operand}};
  const PrecisionScope exact(Precision::exact);
  gemm({-1}, a, as_matrix(x), {1}, as_matrix(residual.operand));
  if (!with_fits(call, a, residual.operand, change, [](ItemFits fits) { return fits.try_solve(); })) return false;
  assign(x, where(is_finite(leaf(change.x.operand)), apply(Op::add, leaf(x), leaf(change.x.operand)), leaf(x)));
  return true;
}

Storage fit_one(const Operand& a, const Operand& b, std::optional<double> cutoff) {
  Solution result{solution_for("least_squares", a, b, a.cols())};
  const Call call("least_squares", a.device, a.bytes() + b.bytes());
  // On a GPU, the many steps of `fit_matrix` cost more than the arithmetic of most matrices. So do those of Cholesky QR
  // for a few short columns of doubles, which may take it two passes and a step of refinement.
  const bool may_be_quick = a.device.is_gpu() && !cutoff && !a.empty() && !b.empty();
  const bool prefers_quick = may_be_quick && real_type(a.type) == DType::float64 &&
                             a.cols() + as_matrix(b).cols() <= call.tuning().items.thin_cols && a.rows() >= a.cols() &&
                             a.size() < 4 * call.tuning().tall.least_elements;
  if (prefers_quick && try_quick_fit(call, a, b, result)) return std::move(result.x);
  if (try_long_fit(call, a, as_matrix(b), cutoff, as_matrix(result.x.operand))) return std::move(result.x);
  if (may_be_quick && !prefers_quick && try_quick_fit(call, a, b, result)) return std::move(result.x);
  result = {};
  return fit_matrix(a, b, cutoff);
}

Solution fit_items(const Operand& a, const Operand& b, std::optional<double> cutoff, Checking checked) {
  Solution result{solution_for("least_squares", a, b, a.cols()), one_for_each_item(a, DType::int32)};
  const Call call("least_squares", a.device, a.bytes() + b.bytes());
  if (a.empty() || b.empty()) {
    assign(result.x.operand, number(a.type, 0));
    result.status = finiteness(a);
  } else if (may_wait(call, checked) && a.rank == 2 &&
             try_long_fit(call, a, as_matrix(b), cutoff, as_matrix(result.x.operand))) {
    assign(result.status.operand, term_of(Verdict::solved));
  } else if (cutoff) {
    Spectrum parts = singular_triplets(a, Vectors::thin, Checking::no);
    result = {solve(parts, b, cutoff), std::move(parts.status)};
  } else {
    with_fits(call, a, b, result, [&](const ItemFits& fits) { fits.run(checked); });
  }
  return result;
}

}  // namespace

Storage least_squares(const Operand& a, const Operand& b, std::optional<double> cutoff) {
  require_cutoff("least_squares", cutoff);
  return Rehearsal::of(a.device, [&] {
    if (a.rank == 2) return fit_one(a, b, cutoff);
    Solution found = fit_items(a, b, cutoff, Checking::yes);
    require_solved(Task::least_squares, leaf(found.status.operand), true);
    return std::move(found.x);
  });
}

Solution try_least_squares(const Operand& a, const Operand& b, std::optional<double> cutoff) {
  require_cutoff("least_squares", cutoff);
  return Rehearsal::of(a.device, [&] { return fit_items(a, b, cutoff, Checking::no); });
}

}  // namespace gable::detail
