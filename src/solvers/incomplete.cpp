// ILU(0) and IC(0). Where a pivot is bad or the factors are unstable, they are made again for a matrix with a larger
// diagonal (Manteuffel, 1980).
#include <cmath>

#include "families/sparse_triangle.hpp"
#include "portable/steps/sparse_algebra.hpp"
#include "runtime/fail.hpp"
#include "solvers/method.hpp"

namespace gable::detail {
namespace {

using krylov::Formula;

class IncompleteFactors final : public SparsePreconditioner {
 public:
  IncompleteFactors(const SparseOperand& a, bool cholesky)
      : SparsePreconditioner(cholesky ? "incomplete_cholesky" : "incomplete_lu", a),
        factors(a.type()),
        cholesky_(cholesky) {}

  void apply(const Operand& x, const Operand& y) const override { solve_with(factors, x, y); }

  std::string description() const override {
    return fmt::format("incomplete {} of {} entries{}", cholesky_ ? "Cholesky" : "LU", factors.entries(),
                       shift > 0 ? fmt::format(", with a shift of {:.3g}", shift) : "");
  }

  Csr factors;
  double shift = 0;

 private:
  static void solve_with(const Csr& lu, const Operand& x, const Operand& y) {
    const Call call("incomplete_solve", x.device, pattern_of(lu).bytes() + lu.values().bytes() + 4 * x.bytes());
    const auto& routines = call.routines<SparseTriangleRoutines>();
    const Storage between = allocate_scratch(x, x.device);
    routines.solve(call, pattern_of(lu), lu.values(), Triangle::lower, true, x, between.operand);
    routines.solve(call, pattern_of(lu), lu.values(), Triangle::upper, false, between.operand, y);
  }

  /// The sum of each row's magnitudes, or 1 if that is 0. For Cholesky it scales with the row and the column as the
  /// diagonal does.
  Storage row_sizes(const SparseOperand& a, const Operand& diagonal) const {
    const Csr sizes = absolute(*a.state);
    const Formula size = abs(Formula(diagonal)), one = size.like(1);
    const Formula root = either(size > 0, cholesky_ ? sqrt(size) : one, one);
    const Formula sums = root * leaf(matmul(sizes, evaluate(one / root, 1).operand));
    return evaluate(either(sums > 0, sums, one), 1);
  }

  /// Substitution can grow without bound where every pivot is fair (Chow and Saad, 1997). (L U)⁻¹ A shows it.
  static bool is_stable(const SparseOperand& a, const Csr& lu, const Formula& sizes) {
    const Formula noise = random(Op::uniform, real_type(a.type()), flat_index(sizes), constant(std::int64_t{1}));
    const Storage probe = evaluate(cast(noise / sqrt(sizes), a.type()), 1);
    solve_with(lu, transposed(matmul(a, probe.operand).operand), transposed(probe.operand));
    return reduced(Reducer::max, abs(Formula(probe)) * sqrt(sizes)).value() < 1 / std::sqrt(epsilon(a.type()));
  }

  void set_up(const Call& call, const SparseOperand& a) override {
    if (cholesky_ && !is_hermitian(a)) {
      fail<NumericalError>("incomplete_cholesky: the {} matrix is not {}; incomplete_lu takes any", shape_text(a),
                           is_complex(a.type()) ? "Hermitian" : "symmetric");
    }
    const Csr whole = add({1}, a, {0}, sparse_identity(a.type(), a.rows(), a.device()));
    const Storage given = diagonal(a), sizes = row_sizes(a, given.operand);
    const Formula size = abs(Formula(given)), start = cholesky_ ? size : Formula(given);
    const Formula outward = either(size > 0, start / size, size.like(1));
    // An earlier pattern has its levels.
    const Csr& like = factors.rows() > 0 ? factors : whole;
    constexpr int attempts = 12;
    for (int attempt = 0; attempt < attempts; ++attempt) {
      const double more = attempt == 0 ? 0 : std::ldexp(1, 2 * attempt - 12);
      Csr lu = with_values(like, whole.values());
      const Storage shifted = evaluate(cast(start + outward * sizes * size.like(more), a.type()), 1);
      run_step(call, a.rows(), steps::SetDiagonal{rows_of(pattern_of(lu)), values_of(lu.values()), values_of(shifted)});
      call.routines<SparseTriangleRoutines>().factor(call, pattern_of(lu), lu.values());
      const Formula pivots = leaf(diagonal(lu));
      const Formula least = (cholesky_ ? size : Formula(sizes)) * size.like(64 * epsilon(a.type()));
      const Formula sound = ((cholesky_ ? real(pivots) : abs(pivots)) - least > 0) & Formula(is_finite(pivots));
      // From a shift of 1 the diagonal dominates, and that is stable.
      if (reduced(Reducer::all, sound).value() == 0 || (more < 1 && !is_stable(a, lu, sizes))) continue;
      factors = std::move(lu);
      shift = more;
      return;
    }
    fail<NumericalError>("{}: the factors overflow", call.operation());
  }

  bool cholesky_;
};

}  // namespace

SharedOperator incomplete_factors(const SparseOperand& a, bool cholesky) {
  const auto made = std::make_shared<IncompleteFactors>(a, cholesky);
  made->update(a);
  return made;
}

Csr factors_of(const Operator& incomplete) {
  return copy_csr(dynamic_cast<const IncompleteFactors&>(incomplete).factors, incomplete.shape().device);
}

double shift_of(const Operator& incomplete) { return dynamic_cast<const IncompleteFactors&>(incomplete).shift; }

}  // namespace gable::detail
