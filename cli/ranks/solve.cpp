#include <gable/detail/factor.hpp>
#include <gable/stream.hpp>

#include "common/direct.hpp"
#include "job.hpp"

namespace gable::cli {
namespace {

using detail::Operand;
using detail::Reducer;

/// Up to here, a square matrix is small enough for each rank to hold.
constexpr std::int64_t most_rows_to_factor = 4096;

double reduced_on_ranks(Reducer reducer, const Partition& rows, const Operand& vector) {
  return value_of(split::reduce(reducer, {rows, 1, leaf(vector)}, detail::all_axes));
}

/// As `System`, with the rows of A, B and X split over the ranks.
class SplitSystem {
 public:
  SplitSystem(const Request& request, const Communicator& world) : request_(request), world_(world) {
    SplitSource a(request, request.inputs[0], world);
    std::optional<SplitSource> b;
    if (request.inputs.size() > 1) b.emplace(request, request.inputs[1], world);
    type_ = system_type(a.type(), b ? b->type() : a.type());
    a.convert(type_);
    a.require_finite();
    const bool is_row = a.shape().rank == 1;
    shape_ = with_rank(a.shape(), 2);
    check_method_fits(request, shape_.rows(), shape_.cols());
    dense_copy_ = a.dense_copy();
    a_ = a.place();
    if (is_row) a_ = split::transpose(std::get<split::DenseStorage>(*a_));
    b ? place_right_side(*b) : multiply_by_ones();
  }

  bool is_square() const { return shape_.rows() == shape_.cols(); }

  Plan choose_methods() const {
    if (!is_square()) return rectangular_plan(shape_.rows(), shape_.cols());
    const bool sparse = std::holds_alternative<split::Sparse>(*a_);
    if (!sparse && is_small()) return {{"qr"}, "A is dense, and small enough to factor"};
    Plan plan = may_be_definite() ? Plan{{"cg", "bicgstab", "gmres"}, definite_reason(sparse, type_)}
                                  : Plan{{"bicgstab", "gmres"}, "A is split over ranks, and not positive definite"};
    if (is_small()) plan.methods.emplace_back("qr");
    return plan;
  }

  Attempt try_method(const std::string& method) const {
    if (!is_iterative(method)) return solve_by_qr();
    const auto solve = [&](detail::IterativeMethod chosen, const Operand& x, const SolveOptions& options) {
      const split::Dense b = *b_;
      return std::visit([&](const auto& a) { return split::iterate(chosen, a, b, {b.rows, x}, options); }, *a_);
    };
    Attempt attempt = iterate(method, allocate_zeros(b_->local.operand, {}), request_, solve);
    if (!attempt.shortfall.empty() && method == "gmres" && request_.method == "auto" && !is_small()) {
      attempt.shortfall += "; --method qr factors A, and each rank then holds all of it";
    }
    return attempt;
  }

  split::Dense result(const Operand& x) const {
    return {Partition(world_, shape_.cols()), has_vector_ ? column(x, 0) : x};
  }

 private:
  bool is_small() const { return shape_.rows() <= most_rows_to_factor; }

  void place_right_side(SplitSource& b) {
    b.convert(type_, true);
    const Operand shape = b.shape();
    has_vector_ = shape.rank == 1;
    // A table of one row is a vector too.
    if (shape.rank == 2 && shape.rows() == 1 && shape_.rows() != 1) {
      b.read_as_vector();
      b.convert(type_, true);
    }
    b.require_finite();
    b_ = std::get<split::DenseStorage>(b.place());
    check_right_side(shape_.rows(), shape_.cols(), b_->rows.rows(), shape);
  }

  void multiply_by_ones() {
    const split::DenseStorage ones =
        split::allocate(Partition(world_, shape_.cols()), describe(type_, 2, 1, 0, 1), false);
    fill_with_ones(ones.local.operand);
    b_ = std::visit([&](const auto& a) { return split::matmul(a, split::Dense(ones)); }, *a_);
    check_default_right_side(is_finite(b_->local.operand));
  }

  bool may_be_definite() const {
    const Partition& rows = b_->rows;
    const auto* dense = std::get_if<split::DenseStorage>(&*a_);
    const detail::Storage own =
        dense == nullptr
            ? detail::diagonal(std::get<split::Sparse>(*a_).diagonal_block())
            : detail::Storage{
                  detail::diagonal(block(dense->local.operand, 0, rows.first(), rows.count(), rows.count())), {}};
    const detail::Term positive =
        apply(detail::Op::less, detail::constant(0.0), apply(detail::Op::real, leaf(own.operand)));
    return value_of(split::reduce(Reducer::all, {rows, 1, positive}, detail::all_axes)) != 0 &&
           std::visit([](const auto& a) { return split::is_hermitian(a); }, *a_);
  }

  /// Each rank solves the whole system, and keeps its share of X.
  Attempt solve_gathered(const split::Dense& a) const {
    Attempt attempt = solve_directly(split::gathered(a).operand, split::gathered(*b_).operand, "qr", request_);
    if (attempt.shortfall.empty()) attempt.x = own_share(attempt.x.operand, world_).local;
    return attempt;
  }

  Attempt solve_by_qr() const {
    const auto* sparse = std::get_if<split::Sparse>(&*a_);
    if (sparse != nullptr) dense_copy_.require_room();
    const detail::Storage expanded =
        sparse != nullptr ? to_dense(sparse->local_rows(world_.device())) : detail::Storage();
    const split::Dense a =
        sparse != nullptr ? split::Dense{sparse->rows(), expanded.operand} : std::get<split::DenseStorage>(*a_);
    // Each rank would hold an R as large as a square A.
    if (is_square()) return solve_gathered(a);
    const bool wide = shape_.rows() < shape_.cols();
    const split::QrFactors factors =
        wide ? split::qr(split::transpose({a.rows, conjugated(a.local)}), false) : split::qr(a, false);
    const Operand& r = factors.r.operand;
    const double rcond = rcond_of_columns(r);
    // The rank is judged on A's columns, of which the R of Aᴴ knows nothing.
    if (wide && !has_clear_rank(rcond)) return solve_gathered(a);
    // With Aᴴ = Q R, the shortest solution is Q R⁻ᴴ B.
    const auto shortest = [&] {
      const detail::Storage y = split::gathered(*b_);
      trsm({1}, {adjoint(r), detail::Triangle::lower}, y.operand);
      return split::matmul(factors.q, y.operand);
    };
    split::DenseStorage x = wide ? shortest() : own_share(split::solve(factors, *b_).operand, world_);
    const split::DenseStorage remainder = split::repartition(*b_, b_->rows);
    split::multiply({-1}, a, split::Dense(x), {1}, remainder);

    Attempt attempt{.method = "qr", .x = std::move(x.local), .rcond = rcond};
    for (std::int64_t j = 0; j < b_->local.operand.cols(); ++j) {
      const double r_norm = reduced_on_ranks(Reducer::norm, a.rows, column(remainder.local.operand, j));
      attempt.residual = worse_residual(attempt.residual, r_norm,
                                        reduced_on_ranks(Reducer::norm, a.rows, column(b_->local.operand, j)));
    }
    judge_residual(attempt, false, request_);
    return attempt;
  }

  const Request& request_;
  const Communicator& world_;
  detail::DType type_;
  Operand shape_;
  bool has_vector_ = true;
  DenseCopy dense_copy_;
  std::optional<SplitMatrix> a_;
  std::optional<split::DenseStorage> b_;
};

}  // namespace

void solve_on_ranks(const Request& request, const Communicator& world) {
  check_solve_options(request);
  if (request.method == "cholesky" || request.method == "lu" || request.method == "lsmr") {
    throw UsageError(request.method +
                     " needs all of A in one process; under an MPI launcher, take cg, minres, bicgstab, gmres or qr");
  }
  const std::unique_ptr<split::RowsWriter> writer(request.output.empty() ? nullptr
                                                                         : new auto(open_split_output(request, world)));
  const SplitSystem system(request, world);

  synchronize(world.device());
  Report report = report_on(world);
  const Attempt attempt = follow(
      request.method == "auto" ? system.choose_methods() : Plan{{request.method}}, request, system.is_square(),
      [&](const std::string& method) { return system.try_method(method); }, report);
  if (writer) writer->write(system.result(attempt.x.operand));
  print(request, report);
}

}  // namespace gable::cli
