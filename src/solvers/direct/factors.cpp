// What sparse Cholesky and LU share: their fronts, the check of memory, the estimate of condition, and refinement.
#include "solvers/direct/factors.hpp"

#include <gable/memory.hpp>

#include <cmath>

#include "ops/operands.hpp"
#include "runtime/fail.hpp"
#include "solvers/direct/elimination.hpp"

namespace gable::detail {
namespace direct {

double capacity_of(Device device) {
  return static_cast<double>(std::min(device.total_memory(), memory_usage(device).limit));
}

void require_room(const char* operation, double bytes, Device device) {
  const double capacity = capacity_of(device), left = capacity - static_cast<double>(memory_usage(device).used);
  if (bytes <= left) return;
  const std::string text = fmt::format("{}: factoring this matrix takes {:.1f} MiB, but {} has only {:.1f} MiB left",
                                       operation, bytes / (1 << 20), device.name(), std::max(left, 0.0) / (1 << 20));
  if (bytes > capacity) throw TooLarge(text);
  throw MemoryError(text);
}

// The norm's least value over all units is the spectral radius (Bauer, 1963), so this is the power method. As in
// Hager's estimate, a solve with the adjoint gives the signs under which the terms add up.
double scaled_rcond(const Csr& magnitudes, const Operand& col_scales, const InPlaceSolve& solve) {
  const DType real = magnitudes.type();
  const Formula units = abs(Formula(col_scales));
  const Formula noise = random(Op::uniform, real, flat_index(units), constant(std::int64_t{1}));
  const Storage signs = evaluate(cast(noise / units, col_scales.type), 1), x = scratch_copy(col_scales);
  solve(transposed(signs.operand), true);
  const Storage sizes = evaluate(units, 1);
  double best = 0;
  for (int step = 0; step < 8 && best < 64 * epsilon(real); ++step) {
    const Formula size = abs(Formula(signs)), terms = leaf(matmul(magnitudes, sizes.operand));
    assign(x.operand, either(size > 0, Formula(signs) / size, size.like(1)) * terms);
    solve(transposed(x.operand), false);
    const Formula growth = reduced(Reducer::max, abs(Formula(x)) / units);
    if (!std::isfinite(growth.value())) break;
    best = std::max(best, 1 / std::max(growth.value(), 1.0));
    assign(sizes.operand, abs(Formula(x)) / growth);
  }
  return best;
}

int solve_and_refine(const SparseOperand& a, const Csr& magnitudes, const InPlaceSolve& solve, const Operand& b,
                     const Operand& x) {
  assign(x, leaf(b));
  solve(x, false);
  const Storage r = allocate_scratch(x, x.device);
  const auto error_of = [&](const Operand& guess) {
    assign(r.operand, leaf(b));
    gemm({-1}, a, guess, {1}, r.operand);
    const Formula terms = leaf(matmul(magnitudes, evaluate(abs(Formula(guess)), 2).operand));
    return reduced(Reducer::max, ratio(abs(Formula(r)), terms + abs(Formula(b)))).value();
  };
  int steps = 0;
  for (double error = error_of(x); error > 4 * epsilon(x.type) && steps < 8;) {
    solve(r.operand, false);
    const Storage refined = evaluate(Formula(x) + r, 2);
    const double before = std::exchange(error, error_of(refined.operand));
    // An equation whose terms are all rounding has an error near 1 either way, so the first step is always taken.
    if (!(error < before) && steps > 0) break;
    assign(x, leaf(refined.operand));
    ++steps;
    if (!(error < before / 2)) break;
  }
  return steps;
}

double flops_to_factor(const SparsePattern& a) {
  if (std::max(a.rows, a.entries()) > most_entries) return HUGE_VAL;
  return by_minimum_degree(graph_of(rows_on_host("solve", a), true)).flops;
}

void check_sides(const char* operation, const Operand& a, const Operand& b) {
  require_one_type(operation, {a.type, b.type});
  common_device(operation, {a.device, b.device});
  if (b.rank > 2 || as_columns(b).rows() != a.rows())
    fail<ShapeError>("{}: A is {}, but B is {}", operation, shape_text(a), shape_text(b));
}

}  // namespace direct

namespace {

const direct::SparseFactors& as_factors(const Operator& a) { return dynamic_cast<const direct::SparseFactors&>(a); }

SharedOperator factored(const std::shared_ptr<direct::SparseFactors>& factors, const SparseOperand& a) {
  factors->update(a);
  return factors;
}

Storage one_number(DType type, Device device, const Term& value) {
  Storage one = new_list(type, 1, device);
  assign(one.operand, cast(value, type));
  return one;
}

}  // namespace

SharedOperator sparse_cholesky(const SparseOperand& a) { return factored(direct::new_cholesky(a), a); }
SharedOperator sparse_lu(const SparseOperand& a) { return factored(direct::new_lu(a), a); }

Storage solve(const Operator& factors, const Operand& b) {
  direct::check_sides("solve", factors.shape(), b);
  Storage x = allocate(b, b.device);
  apply_operator(factors, b, x.operand);
  return x;
}

std::int64_t entries_of(const Operator& factors) { return as_factors(factors).entries(); }

Storage log_determinant(const Operator& factors) {
  return one_number(real_type(factors.shape().type), factors.shape().device, as_factors(factors).log_determinant());
}
Storage determinant_sign(const Operator& factors) {
  return one_number(factors.shape().type, factors.shape().device, as_factors(factors).determinant_sign());
}

}  // namespace gable::detail
