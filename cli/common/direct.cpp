// The rows and columns are scaled first, so that neither the pivots, nor rcond, nor the verdict on a solution depend on
// their units. Where singularity or rank is in any doubt, the library's `try_solve` and `least_squares` decide.
#include "common/direct.hpp"

#include <gable/detail/factor.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/arrays.hpp"

namespace gable::cli {
namespace {

using detail::FactorKind;
using detail::Factors;
using detail::Op;
using detail::Operand;
using detail::Storage;
using detail::Term;

constexpr double epsilon = std::numeric_limits<double>::epsilon();

Term as_item(const Operand& a) { return leaf(with_rank(a, 3)); }

/// For each row or each column, the power of two that brings its largest magnitude, or the root of that, to about 1.
/// A power of two changes no digit.
Storage scales_of(const Operand& a, Per per, bool root = false) {
  const bool rows = per == Per::row;
  const Operand shape = describe(detail::DType::float64, 3, 1, rows ? a.rows() : 1, rows ? 1 : a.cols());
  std::vector<double> scales(shape.size());
  if (!a.empty()) {
    const Storage peaks = allocate(shape, a.device);
    assign(peaks.operand, reduce(detail::Reducer::max, apply(Op::abs, as_item(a)), detail::reduced_axes(per)));
    download(peaks.operand, scales.data());
  }
  for (double& x : scales) x = x == 0 ? 1 : std::ldexp(1, -std::clamp(std::ilogb(x), -1022, 1022) / (root ? 2 : 1));
  return allocate_from(shape, a.device, scales.data(), scales.size());
}

/// `a` times a row or a column of scales.
Storage scaled(const Operand& a, const Operand& scales) {
  Storage result = allocate(describe(a.type, 2, 1, a.rows(), a.cols()), a.device);
  assign(with_rank(result.operand, 3), apply(Op::multiply, as_item(a), cast(leaf(scales), a.type)));
  return result;
}

double rcond_of(const Factors& factors) { return reduced(detail::Reducer::max, leaf(rcond(factors))); }

class DirectSolve {
 public:
  DirectSolve(const Operand& a, const Operand& b, const std::string& method, const Request& request)
      : a_(a), b_(b), request_(request), attempt_{method} {}

  Attempt run() && {
    const bool square = a_.rows() == a_.cols();
    try {
      square ? solve_square() : solve_rectangular();
    } catch (const NumericalError& error) {
      attempt_.residual = std::numeric_limits<double>::quiet_NaN();
      attempt_.shortfall = error.what();
      return std::move(attempt_);
    }
    judge_residual(attempt_, square, request_);
    if (square) judge_scaled_rows();
    return std::move(attempt_);
  }

 private:
  using Solver = std::function<Storage(const Operand&)>;

  /// Factors R A C, for the scales R of the rows and C of the columns.
  Factors factor_scaled(FactorKind kind) {
    const bool symmetric = kind == FactorKind::cholesky;
    row_scales_ =
        symmetric ? scales_of(transposed(with_rank(diagonal(a_), 2)), Per::row, true) : scales_of(a_, Per::row);
    Storage matrix = scaled(a_, row_scales_.operand);
    col_scales_ = symmetric ? Storage{transposed(row_scales_.operand), {}} : scales_of(matrix.operand, Per::col);
    matrix = scaled(matrix.operand, col_scales_.operand);
    scaled_norm_ = norm_of(matrix.operand);
    return factor(kind, matrix.operand);
  }

  void solve_square() {
    const std::string& method = attempt_.method;
    const FactorKind kind = method == "cholesky" ? FactorKind::cholesky
                            : method == "lu"     ? FactorKind::lu
                                                 : FactorKind::qr;
    const Factors factors = factor_scaled(kind);
    const bool has_bad_pivot = reduced(detail::Reducer::max, leaf(factors.status.operand)) != 0;
    // That A is not positive definite says nothing of whether it is singular.
    if (kind == FactorKind::cholesky) require_pivots(factors);
    if (!has_bad_pivot) attempt_.rcond = rcond_of(factors);

    // The estimate is of the 1-norm, which may be kinder than the 2-norm by the order.
    const double doubtful = 16 * epsilon * static_cast<double>(std::max<std::int64_t>(a_.rows(), 16));
    if (!(attempt_.rcond > doubtful)) {
      const bool is_solved = library_solves();
      // The library has then found scales that suit A better.
      if (kind == FactorKind::lu && is_solved)
        return solve_and_refine([&](const Operand& b) { return try_solve(a_, b).x; });
      if (kind == FactorKind::lu) throw NumericalError("lu is unstable for A, since its pivots grow");
      if (!is_solved && !(attempt_.rcond >= epsilon)) fail_as_singular();
    }
    require_pivots(factors);
    solve_and_refine([&](const Operand& b) {
      return scaled(detail::solve(factors, scaled(b, row_scales_.operand).operand).operand,
                    transposed(col_scales_.operand));
    });
  }

  /// Throws if A is singular to working precision. False if the library's LU is too unstable to tell.
  bool library_solves() {
    constexpr double solved = 0, singular = 1;
    const double status = reduced(detail::Reducer::max, leaf(try_solve(a_, b_).status));
    if (status == singular) fail_as_singular();
    return status == solved;
  }

  [[noreturn]] void fail_as_singular() {
    attempt_.conclusive = true;
    throw NumericalError("A is singular to working precision");
  }

  void solve_rectangular() {
    const bool tall = a_.rows() > a_.cols();
    const Operand upright = tall ? a_ : adjoint(a_);
    const Storage scales = scales_of(upright, Per::col);
    Factors qr = factor(FactorKind::qr, scaled(upright, scales.operand).operand);
    attempt_.rcond = rcond_of(qr);
    if (!has_clear_rank(*attempt_.rcond)) {
      qr = {};
      return accept(least_squares(a_, b_));
    }
    const Operand by_row = transposed(scales.operand);
    if (tall) return accept(scaled(detail::solve(qr, b_).operand, by_row));
    solve_and_refine([&](const Operand& b) {
      // With Aᴴ D = Q R, the shortest solution is Q R⁻ᴴ D B.
      const Storage y = scaled(b, by_row);
      trsm({1}, {adjoint(qr.matrix.operand), detail::Triangle::lower}, y.operand);
      return matmul(qr.extra.operand, y.operand);
    });
  }

  /// Solves, then corrects X by the remainder's solution for as long as that is needed and helps.
  void solve_and_refine(const Solver& solver) {
    constexpr int most_steps = 5;
    accept(solver(b_));
    for (double excess = excess_of(attempt_.x.operand); excess > 1 && attempt_.iterations < most_steps;
         ++attempt_.iterations) {
      Storage refined =
          evaluate(apply(Op::add, leaf(attempt_.x.operand), leaf(solver(remainder(attempt_.x.operand).operand))), 2);
      const double smaller = excess_of(refined.operand);
      if (!(smaller < std::exchange(excess, smaller))) break;
      accept(std::move(refined));
    }
  }

  void accept(Storage x) {
    attempt_.residual = residual_of(x.operand);
    attempt_.x = std::move(x);
  }

  /// Large rows can hide from the plain residual that small ones are not solved.
  void judge_scaled_rows() {
    const bool is_stable = scaled_excess_of(attempt_.x.operand, 0) <= 1;
    // A remainder that the rounding of A X accounts for is as small as any method can make it.
    attempt_.conclusive = is_stable;
    if (is_stable && attempt_.residual < 0.01) attempt_.shortfall.clear();
    if (!attempt_.shortfall.empty() || scaled_excess_of(attempt_.x.operand, request_.tolerance) <= 1) return;
    attempt_.shortfall = fmt::format("{} left a residual above the tolerance of {:g} in the smaller rows of A",
                                     attempt_.method, request_.tolerance);
  }

  /// B − A X.
  Storage remainder(const Operand& x) const {
    Storage r = allocate_copy(b_, b_.device);
    gemm({-1}, a_, x, {1}, r.operand);
    return r;
  }

  /// The largest ‖b − Ax‖/‖b‖ of the columns. Where b is 0, ‖Ax‖.
  double residual_of(const Operand& x) const {
    const Storage r = remainder(x);
    double largest = 0;
    for (std::int64_t j = 0; j < b_.cols(); ++j)
      largest = worse_residual(largest, norm_of(column(r.operand, j)), norm_of(column(b_, j)));
    return largest;
  }

  /// In the scaled system, the largest ratio of a column's remainder to what `tolerance` and rounding allow it.
  double scaled_excess_of(const Operand& x, double tolerance) const {
    const Storage r = scaled(remainder(x).operand, row_scales_.operand), b = scaled(b_, row_scales_.operand);
    const Storage y = allocate(x, x.device);
    assign(with_rank(y.operand, 3), apply(Op::divide, as_item(x), cast(leaf(transposed(col_scales_.operand)), x.type)));
    double largest = 0;
    for (std::int64_t j = 0; j < b_.cols(); ++j) {
      const double allowed =
          tolerance * norm_of(column(b.operand, j)) + 16 * epsilon * scaled_norm_ * norm_of(column(y.operand, j));
      largest = worse_residual(largest, norm_of(column(r.operand, j)), allowed);
    }
    return largest;
  }

  /// At most 1 if X is good enough.
  double excess_of(const Operand& x) const {
    const double plain = residual_of(x) / request_.tolerance;
    return a_.rows() == a_.cols() ? std::max(plain, scaled_excess_of(x, request_.tolerance)) : plain;
  }

  const Operand& a_;
  const Operand& b_;
  const Request& request_;
  Attempt attempt_;
  // Of a square matrix.
  Storage row_scales_;
  Storage col_scales_;
  double scaled_norm_ = 0;
};

}  // namespace

Attempt solve_directly(const Operand& a, const Operand& b, const std::string& method, const Request& request) {
  return DirectSolve(a, b, method, request).run();
}

double rcond_of_columns(const Operand& a) {
  return rcond_of(factor(FactorKind::qr, scaled(a, scales_of(a, Per::col).operand).operand));
}

}  // namespace gable::cli
