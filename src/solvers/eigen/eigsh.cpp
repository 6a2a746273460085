// A few eigenpairs. The largest are the smallest of −A. An end of the spectrum is first sought by products, with
// multigrid if A suits that; where that is slow, or a factorization is cheap, by the inverse of A less a shift just
// below it.
#include <gable/precision.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ops/operands.hpp"
#include "runtime/fail.hpp"
#include "solvers/direct/factors.hpp"
#include "solvers/eigen/lobpcg.hpp"

namespace gable::detail::eigen {
namespace {

using Form = BlockProblem::Form;

Which checked_choice(const Operand& a, const EigshOptions& options) {
  if (a.rows() != a.cols()) fail<ShapeError>("eigsh: needs a square matrix, not {}", shape_text(a));
  if (options.mass.state) {
    const Operand& b = options.mass.state->shape();
    require_one_type("eigsh", {a.type, b.type});
    common_device("eigsh", {a.device, b.device});
    if (b.rows() != a.rows() || b.cols() != a.cols())
      fail<ShapeError>("eigsh: A is {}, but the mass matrix is {}", shape_text(a), shape_text(b));
  }
  const Which which = options.which.value_or(options.shift ? Which::nearest : Which::largest);
  if (options.shift && which != Which::nearest)
    fail<ArgumentError>("eigsh: a shift asks for the nearest eigenvalues, and not for the smallest or the largest");
  if (!std::isfinite(options.shift.value_or(0))) fail<ArgumentError>("eigsh: the shift is not finite");
  return which;
}

SystemMatrix checked_matrix(const Operator& a, const char* name) {
  SystemMatrix matrix = a.for_solving(describe(a.shape().type, 1, 1, 1, 0));
  if (matrix.sparse != nullptr) require_finite("eigsh", name, matrix.sparse->values.operand);
  if (matrix.is_hermitian && !matrix.is_hermitian())
    fail<NumericalError>("eigsh: {} is not {}", name, is_complex(a.shape().type) ? "Hermitian" : "symmetric");
  return matrix;
}

class Eigsh {
 public:
  Eigsh(const Operator& a, std::int64_t count, const EigshOptions& options)
      : a_(a),
        mass_(options.mass.state.get()),
        shape_(a.shape()),
        options_(options),
        count_(count),
        width_(block_width(count)),
        which_(checked_choice(shape_, options)),
        tolerance_(
            checked_tolerance("eigsh", shape_.type, count, shape_.rows(), options.tolerance, options.max_iterations)),
        sign_(which_ == Which::largest ? -1 : 1),
        left_(options.max_iterations),
        matrix_(checked_matrix(a, "the matrix")),
        mass_matrix_(mass_ != nullptr ? checked_matrix(*mass_, "the mass matrix") : SystemMatrix{}) {}

  Spectrum run() && {
    const std::int64_t n = shape_.rows();
    if (count_ == 0) return chosen({}, describe(shape_.type, 2, 1, n, 0));
    const bool is_dense = matrix_.is_hermitian && matrix_.sparse == nullptr;
    if (n < width_ * (is_dense ? 24 : least_rows_for_each_column) || (is_dense && which_ == Which::nearest))
      return by_eigh();
    start_ = random_block(shape_.type, shape_.device, n, width_);
    if (matrix_.sparse != nullptr && (mass_ == nullptr || mass_matrix_.sparse != nullptr))
      return which_ == Which::nearest ? by_lu() : end_of_sparse();
    if (which_ == Which::nearest) return by_minres();
    // This many products cost about what all the eigenpairs do.
    if (by_products({}, is_dense, is_dense ? n / width_ / 8 + 8 : left_)) return found();
    if (is_dense && left_ > 0) return by_eigh();
    give_up();
  }

 private:
  [[noreturn]] void give_up() const { search_->fail_to_converge(options_.max_iterations); }

  bool advance(std::int64_t most) {
    std::int64_t allowed = std::min(most, left_);
    left_ -= allowed;
    const bool converged = search_->run(allowed);
    left_ += allowed;
    return converged;
  }

  void begin(BlockProblem problem, std::int64_t wanted) {
    if (search_) start_ = allocate_copy(search_->vectors(), shape_.device);
    const bool is_first = !std::exchange(search_, nullptr);
    if (mass_ != nullptr) problem.mass = map_of(*mass_);
    // Random vectors are large where A is stiff, and its products with them would drown the rest.
    if (problem.form == Form::inverse)
      start_ = problem.image(problem.mass ? problem.mass(start_.operand).operand : start_.operand);
    if (is_first && problem.precondition) start_ = problem.precondition(start_.operand);
    search_ = std::make_unique<Lobpcg>("eigsh", std::move(problem), start_.operand, wanted, tolerance_);
  }

  bool by_products(BlockMap precondition, bool is_strict, std::int64_t most) {
    const auto image = [map = map_of(a_), sign = sign_](const Operand& x) {
      Storage y = map(x);
      if (sign < 0) assign(y.operand, apply(Op::negate, leaf(y.operand)));
      return y;
    };
    if (!precondition && mass_matrix_.diagonal_blocks) {
      const Storage blocks = mass_matrix_.diagonal_blocks(1);
      const Formula diagonal = leaf(allocate_copy(reshaped(blocks.operand, 2, 1, shape_.rows(), 1), shape_.device));
      precondition = [diagonal](const Operand& r) { return evaluate(Formula(r) / diagonal, 2); };
    }
    shift_.reset();
    begin({.form = Form::lowest,
           .image = image,
           .precondition = std::move(precondition),
           .norm_bound = norm_bound_,
           .is_strict = is_strict},
          count_);
    return advance(most);
  }

  /// Of ±A, for the block.
  std::vector<double> eigenvalues() const {
    std::vector<double> values(search_->values().begin(), search_->values().end());
    for (double& value : values) value = shift_ ? *shift_ + 1 / value : value;
    return values;
  }

  /// The positions of those of `values`, which are of ±A, that are asked for, in the order of the result.
  std::vector<std::int64_t> choose(const std::vector<double>& values) const {
    std::vector<std::int64_t> order(values.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::int64_t j) {
      return which_ == Which::nearest ? std::abs(values[j] - options_.shift.value_or(0)) : values[j];
    });
    order.resize(count_);
    std::ranges::stable_sort(order, {}, [&](std::int64_t j) { return sign_ * values[j]; });
    return order;
  }

  Spectrum chosen(const std::vector<double>& values, const Operand& vectors) const {
    Storage columns = allocate(describe(shape_.type, 2, 1, shape_.rows(), count_), shape_.device);
    std::vector<double> kept;
    for (const std::int64_t j : choose(values)) {
      assign(select("eigsh", columns.operand, col_axis, std::ssize(kept)), leaf(select("eigsh", vectors, col_axis, j)));
      kept.push_back(sign_ * values[j]);
    }
    const Storage narrowed = evaluate(cast(leaf(host_list(kept.data(), kept.size())), real_type(shape_.type)), 1);
    return {allocate_copy(narrowed.operand, shape_.device),
            std::move(columns),
            {},
            allocate_zeros(describe(DType::int32, 1, 1, 1, 1), shape_.device)};
  }

  Spectrum found() const {
    if (!shift_) return chosen(eigenvalues(), search_->vectors());
    // The images are rid of what A magnifies most. Their Gram matrix makes them orthonormal again.
    const Operand images = slice("eigsh", search_->images(), col_axis, 0, search_->wanted);
    const Storage x = evaluate(Formula(images) / reduce(Reducer::norm, leaf(images), reduced_axes(Per::col)), 2);
    const Storage gram = matmul(adjoint(x.operand), mass_ != nullptr ? map_of(*mass_)(x.operand).operand : x.operand);
    const Storage root = factor(FactorKind::cholesky, allocate_copy(gram.operand, Device::cpu()).operand).matrix;
    const Storage turn = inverse(TriangularOperand{adjoint(root.operand), Triangle::upper});
    std::vector<double> values = eigenvalues();
    values.resize(search_->wanted);
    return chosen(values, matmul(x.operand, allocate_copy(turn.operand, shape_.device).operand).operand);
  }

  Spectrum by_eigh() const {
    const auto dense = [&](const Operator& a) {
      Storage all = map_of(a)(identity_block(shape_.type, shape_.device, shape_.rows()).operand);
      require_finite("eigsh", "the matrix", all.operand);
      return all;
    };
    const Spectrum all = mass_ != nullptr
                             ? eigenpairs(dense(a_).operand, dense(*mass_).operand, Vectors::thin, Checking::yes)
                             : eigenpairs(dense(a_).operand, Vectors::thin, Checking::yes);
    std::vector<double> values(shape_.rows());
    download(evaluate(Formula(cast(leaf(all.values.operand), DType::float64)) * constant(sign_), 1).operand,
             values.data());
    return chosen(values, all.left.operand);
  }

  /// ±A − `shift` B, whose pattern is the same for any shift.
  Csr shifted(double shift) const {
    if (mass_ != nullptr) return add({sign_}, {matrix_.sparse}, {-shift}, {mass_matrix_.sparse});
    return add({sign_}, {matrix_.sparse}, {-shift}, sparse_identity(shape_.type, shape_.rows(), shape_.device));
  }

  /// False if the matrix is not definite enough, or for LU singular.
  bool try_shift(double shift, bool by_lu) {
    const Csr matrix = shifted(shift);
    if (!factors_) factors_ = by_lu ? direct::new_lu(matrix) : direct::new_cholesky(matrix);
    try {
      factors_->update(matrix);
    } catch (const NumericalError&) {
      return false;
    }
    shift_ = shift;
    begin({.form = Form::inverse, .image = map_of(*factors_)}, count_);
    return true;
  }

  /// How much nearer the shift one eigenvalue may lie than another, before the other loses too many digits.
  double widest_spread() const { return 1 / std::cbrt(epsilon(shape_.type)); }
  bool is_shift_too_near() const {
    return std::abs(search_->values()[0]) > widest_spread() * std::abs(search_->values()[count_ - 1]);
  }

  /// The least of the diagonal's Rayleigh quotients that are not 0.
  double least_scale() const {
    const Formula sizes = abs(Formula(leaf(diagonal(SparseOperand{matrix_.sparse}))));
    const Formula quotients =
        mass_ != nullptr ? sizes / abs(Formula(leaf(diagonal(SparseOperand{mass_matrix_.sparse})))) : sizes;
    const double least = reduced(Reducer::min, either(quotients > 0, quotients, sizes.like(HUGE_VAL))).value();
    return std::isfinite(least) ? least : norm_bound_ > 0 ? norm_bound_ : 1;
  }
  void bound_norm() {
    norm_bound_ = reduced(Reducer::max, leaf(sum_lines(absolute(*matrix_.sparse), Per::row))).value();
  }

  Spectrum by_lu() {
    bound_norm();
    const double target = options_.shift.value_or(0);
    double nudge = std::sqrt(epsilon(shape_.type)) * std::max(std::abs(target), least_scale()) / 64;
    try {
      for (int tries = 0; !try_shift(target + (tries > 0 ? nudge *= 64 : 0), true); ++tries) {
        if (tries == 4)
          fail<NumericalError>("eigsh: A less the shift times B is singular for every shift that was tried");
      }
    } catch (const direct::TooLarge&) {
      return by_minres();
    }
    for (int round = 0; round < 3 && (advance(2), is_shift_too_near()); ++round)
      try_shift(*shift_ + 8 / (widest_spread() * std::abs(search_->values()[count_ - 1])), true);
    // A shift that was moved may rank the eigenvalues otherwise.
    while (advance(left_)) {
      const std::int64_t needed = std::ranges::max(choose(eigenvalues())) + 1;
      if (needed <= search_->wanted) return found();
      search_->wanted = needed;
    }
    give_up();
  }

  Spectrum by_minres() {
    shift_ = options_.shift.value_or(0);
    const SharedOperator system = operator_of(
        [this](const Operand& x, const Operand& y) {
          const Operand column = transposed(x);
          a_.apply(column, transposed(y));
          const Formula weighted = mass_ != nullptr ? Formula(leaf(map_of(*mass_)(column))) : column;
          assign(transposed(y), Formula(transposed(y)) - weighted * weighted.like(*shift_));
        },
        shape_);
    const auto image = [this, system](const Operand& b) {
      Storage x = allocate_zeros(b, b.device);
      const SolveReport report =
          iterate(IterativeMethod::minres, *system, b, x.operand, {.tolerance = tolerance_ / 16});
      if (!(report.residual <= std::sqrt(tolerance_ * std::sqrt(epsilon(b.type)))))
        fail<NumericalError>("eigsh: the shift may be an eigenvalue, since {}",
                             shortfall_of(IterativeMethod::minres, report, tolerance_ / 16));
      return x;
    };
    begin({.form = Form::inverse, .image = image}, count_);
    if (!advance(left_)) give_up();
    return found();
  }

  bool is_cheap_to_factor() const {
    const DirectTuning& tuned = backend_of(shape_.device).tuning().direct;
    const SparsePattern& pattern = *matrix_.sparse->pattern;
    return pattern.rows <= tuned.few_rows ||
           (pattern.rows <= tuned.most_analysed_rows &&
            direct::flops_to_factor(pattern) <= static_cast<double>(4 * tuned.cheap_flops * pattern.entries()));
  }

  Spectrum end_of_sparse() {
    bound_norm();
    const Formula diagonal_entries = real(Formula(leaf(diagonal(SparseOperand{matrix_.sparse}))));
    bool may_be_definite = reduced(Reducer::min, diagonal_entries * diagonal_entries.like(sign_)).value() >= 0;
    const double below_zero = -std::sqrt(epsilon(shape_.type)) * least_scale();
    try {
      if (may_be_definite && is_cheap_to_factor()) {
        may_be_definite = try_shift(below_zero, false);
      } else if (may_be_definite) {
        cycle_ = multigrid(shifted(0), {});
        // Multigrid leads toward the eigenvalues nearest 0, which are the smallest only if none is negative.
        for (bool done = by_products(map_of(*cycle_), true, 2); (may_be_definite = eigenvalues()[0] >= below_zero);
             done = advance(4)) {
          if (done) return found();
          if (left_ == 0 || options_.max_iterations - left_ >= 80) break;
        }
      }
      if (!may_be_definite && by_products({}, true, 60)) return found();
      return by_cholesky();
    } catch (const direct::TooLarge&) {
      if (by_products(cycle_ && may_be_definite ? map_of(*cycle_) : BlockMap(), false, left_)) return found();
    }
    give_up();
  }

  /// The shift follows the Ritz values. That the factorization succeeds proves it to lie below all eigenvalues.
  Spectrum by_cholesky() {
    for (std::int64_t stretch = 2; left_ > 0; stretch *= 2) {
      const bool converged = shift_ && advance(stretch);
      const bool is_too_near = shift_ && is_shift_too_near();
      if (converged && !is_too_near) return found();
      const std::vector<double> values = eigenvalues();
      const double lowest = values[0], spread = values[is_too_near ? count_ - 1 : width_ - 1] - lowest;
      double margin = std::max(std::abs(spread) / 16, 64 * epsilon(shape_.type) * std::abs(lowest));
      if (!(margin > 0)) margin = least_scale();
      const double farthest = shift_ && !is_too_near ? (lowest - *shift_) / 64 : HUGE_VAL;
      while (margin < farthest && !try_shift(lowest - margin, false)) {
        if (margin *= 8; !std::isfinite(margin * norm_bound_))
          fail<NumericalError>("eigsh: the mass matrix is not positive definite");
      }
      if (converged) --left_;
    }
    give_up();
  }

  const Operator& a_;
  const Operator* mass_;
  const Operand& shape_;
  const EigshOptions& options_;
  std::int64_t count_, width_;
  Which which_;
  double tolerance_, sign_;
  std::int64_t left_;  ///< iterations
  SystemMatrix matrix_, mass_matrix_;
  double norm_bound_ = 0;
  Storage start_;
  SharedOperator cycle_;
  std::shared_ptr<direct::SparseFactors> factors_;
  std::optional<double> shift_;  ///< if the search is on an inverse
  std::unique_ptr<Lobpcg> search_;
};

}  // namespace
}  // namespace gable::detail::eigen

namespace gable::detail {

Spectrum eigsh(const Operator& a, std::int64_t count, const EigshOptions& options) {
  const Call call("eigsh", a.shape().device);
  call.require_waitable();
  const PrecisionScope exact(Precision::exact);
  return eigen::Eigsh(a, count, options).run();
}

}  // namespace gable::detail
