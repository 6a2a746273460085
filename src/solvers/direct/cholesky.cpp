// Sparse Cholesky: the pattern is analysed on the host, once, and all numbers stay on the device.
#include <algorithm>

#include "ops/operands.hpp"
#include "portable/steps/sparse_editing.hpp"
#include "runtime/fail.hpp"
#include "solvers/direct/factors.hpp"
#include "solvers/direct/supernodes.hpp"

namespace gable::detail::direct {
namespace {

class Cholesky final : public SparseFactors {
 public:
  explicit Cholesky(const SparseOperand& a) : SparseFactors("cholesky", a) {}

  void apply(const Operand& x, const Operand& y) const override {
    // The work beside the sides is several times their size.
    constexpr std::int64_t most_sides = 32;
    const Call call("cholesky_solve", x.device, 2 * l_.operand.bytes());
    for (std::int64_t first = 0; first < x.cols(); first += most_sides) {
      const std::int64_t count = std::min(most_sides, x.cols() - first);
      const Storage sides = allocate_scratch(describe(x.type, 2, 1, count, x.rows()), x.device);
      const auto permute = [&](const Operand& all, bool back) {
        const Operand some = slice("solve", all, col_axis, first, count);
        run_step(call, x.rows(),
                 steps::PermuteSides{{},
                                     values_of(sides),
                                     {values_of(some), some.row_stride(), some.col_stride()},
                                     indices_of(plan_.order),
                                     x.rows(),
                                     count,
                                     back});
      };
      permute(x, false);
      call.routines<MultifrontalRoutines>().solve(call, plan_, l_.operand, sides.operand);
      permute(y, true);
    }
  }
  void apply_adjoint(const Operand& x, const Operand& y) const override { apply(x, y); }

  std::string description() const override {
    return fmt::format("Cholesky factor of {} entries, in {} fronts on {} levels", entries(),
                       plan_.fronts.operand.size(), plan_.levels.size());
  }
  std::int64_t entries() const override { return plan_.factor_size; }
  Term determinant_sign() const override { return constant(1.0); }
  Term log_determinant() const override {
    if (plan_.rows == 0) return constant(0.0);
    return reduced(Reducer::sum, detail::apply(Op::log, cast(leaf(pivots_.operand), DType::float64))) * constant(2.0);
  }

  double rcond(const SparseOperand& a) const override {
    const Formula root = sqrt(abs(Formula(leaf(diagonal(a)))));
    return scaled_rcond(absolute(*a.state), evaluate(cast(root.like(1) / root, a.type()), 1).operand,
                        [&](const Operand& sides, bool /*adjoint*/) { apply(sides, sides); });
  }

 private:
  static bool is_lower_triangle(const Lists& rows) {
    for (std::int32_t i = 0; i < rows.count(); ++i) {
      if (!rows[i].empty() && rows[i].back() > i) return false;
    }
    return true;
  }

  void require_hermitian(const SparseOperand& a) const {
    if (is_triangle_ || is_hermitian(a)) return;
    fail<NumericalError>("cholesky: the {} matrix is not {}; lu takes any", shape_text(a),
                         is_complex(a.type()) ? "Hermitian" : "symmetric");
  }

  void analyse(const Call& call, const SparseOperand& a) {
    const Lists rows = rows_on_host("cholesky", *a.state->pattern);
    is_triangle_ = is_lower_triangle(rows);
    require_hermitian(a);
    const DirectTuning& tuned = call.tuning().direct;
    const Supernodes supernodes(by_best_order(graph_of(rows), tuned),
                                call.routines<MultifrontalRoutines>().layout(a.type()), tuned);
    require_room("cholesky", supernodes.bytes(size_of(a.type()), a.entries()), call.device());
    plan_ = plan_fronts(supernodes, rows, call.device());
  }

  void set_up(const Call& call, const SparseOperand& a) override {
    plan_.rows == 0 ? analyse(call, a) : require_hermitian(a);
    Storage l = new_list(a.type(), plan_.factor_size, call.device());
    Storage pivots = new_list(real_type(a.type()), a.rows(), call.device());
    call.routines<MultifrontalRoutines>().factor(call, plan_, a.state->values.operand, l.operand, pivots.operand);
    const Formula sound = (Formula(pivots) > 0) & Formula(is_finite(leaf(pivots.operand)));
    if (!value_of<bool>(reduced(Reducer::all, sound))) {
      const auto first = value_of<std::int64_t>(reduced(Reducer::argmin, cast(sound, DType::int32)));
      fail<NumericalError>(
          "cholesky: the pivot of row {} (counting from 0) is not positive, so the matrix is not positive definite",
          read_index(call, plan_.order.operand, first));
    }
    l_ = std::move(l);
    pivots_ = std::move(pivots);
  }

  FrontalPlan plan_;
  bool is_triangle_ = false;
  Storage l_, pivots_;
};

}  // namespace

std::shared_ptr<SparseFactors> new_cholesky(const SparseOperand& a) { return std::make_shared<Cholesky>(a); }

}  // namespace gable::detail::direct
