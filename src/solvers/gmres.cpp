#include <gable/detail/blas.hpp>

#include <algorithm>
#include <cmath>
#include <complex>

#include "solvers/method.hpp"

namespace gable::detail::krylov {
namespace {

double conjugate_of(double x) { return x; }
std::complex<double> conjugate_of(std::complex<double> x) { return std::conj(x); }

/// min ‖e₁ − H y‖ for a Hessenberg matrix that grows by columns, kept triangular by Givens rotations.
template <class Number>
class GrowingLeastSquares {
 public:
  std::int64_t size() const { return std::ssize(columns_); }
  double residual() const { return std::abs(right_.back()); }

  /// Takes `size()` + 2 elements. False, with nothing changed, if they depend on the earlier columns within `epsilon`.
  bool append(std::vector<Number> column, double epsilon) {
    double largest = 0;
    for (const Number element : column) largest = std::max(largest, std::abs(element));
    for (std::size_t i = 0; i < rotations_.size(); ++i) rotations_[i].apply(column[i], column[i + 1]);
    const Number below = column.back();
    column.pop_back();
    const double length = std::hypot(std::abs(column.back()), std::abs(below));
    if (length <= epsilon * largest) return false;
    rotations_.push_back({column.back() / length, below / length});
    column.back() = length;
    right_.push_back(0);
    rotations_.back().apply(right_[right_.size() - 2], right_.back());
    columns_.push_back(std::move(column));
    return true;
  }

  std::vector<Number> solution() const {
    std::vector<Number> y(right_.begin(), right_.end() - 1);
    for (std::size_t j = y.size(); j-- > 0;) {
      y[j] /= columns_[j][j];
      for (std::size_t i = 0; i < j; ++i) y[i] -= columns_[j][i] * y[j];
    }
    return y;
  }

 private:
  struct Rotation {
    Number cosine, sine;
    void apply(Number& a, Number& b) const {
      std::tie(a, b) = std::pair(conjugate_of(cosine) * a + conjugate_of(sine) * b, cosine * b - sine * a);
    }
  };

  std::vector<std::vector<Number>> columns_;
  std::vector<Rotation> rotations_;
  std::vector<Number> right_{1};
};

/// The Arnoldi process runs on the device, with classical Gram-Schmidt done twice, which is four products with the
/// basis. Its coefficients stay there until the host looks, and finds how many of the new vectors it needs.
/// `Number` is the host's type for them.
template <class Number>
class Gmres final : public Method {
 public:
  Gmres(const System& system, std::int64_t restart)
      : system_(system),
        restart_(std::min(restart, system.rows())),
        basis_(allocate(describe(system.x.type, 2, 1, restart_ + 1, system.x.size()),
                        {.device = system.x.device, .stride = round_up(system.x.size(), 32)})),
        coefficients_(allocate_zeros(describe(system.x.type, 3, restart_, 2, restart_ + 1), system.x.device)) {
    if (system.is_preconditioned()) z_ = system.new_vector();
  }

  void start(const Cycle& cycle) override {
    cycle_ = cycle;
    problem_ = {};
    assign(vector(0), leaf(cycle.r));
  }

  Advance advance(std::int64_t count) override {
    const std::int64_t first = problem_.size();
    count = std::min(count, restart_ - first);
    for (std::int64_t j = first; j < first + count; ++j) extend(j);

    const Storage wide =
        evaluate(cast(leaf(slice("gmres", coefficients_.operand, item_axis, first, count)), dtype_of<Number>), 3);
    const std::vector<Number> found = to_std_vector<Number>(wide.operand);
    auto state = Advance::State::going;
    for (std::int64_t i = 0; i < count && state == Advance::State::going; ++i)
      state = take_column(&found[i * 2 * (restart_ + 1)]);
    return {problem_.size() - first, problem_.residual(), state};
  }

  void finish() override {
    const std::vector<Number> y = problem_.solution();
    if (y.empty()) return;
    const Storage wide = allocate_copy(host_list(y.data(), y.size()), system_.x.device);
    const Storage weights = evaluate(cast(leaf(wide.operand), system_.x.type), 1);
    gemv({1}, transposed(vectors(problem_.size())), weights.operand, {0}, cycle_.r);
    const Formula correction = system_.preconditioned(cycle_.r, z_);
    assign(system_.x, Formula(system_.x) + correction.like(cycle_.scale) * correction);
  }

 private:
  Operand vector(std::int64_t j) const { return select("gmres", basis_.operand, row_axis, j); }
  Operand vectors(std::int64_t count) const { return slice("gmres", basis_.operand, row_axis, 0, count); }

  /// Makes vector j + 1. Column j of H is the sum of the two rows of item j of the coefficients.
  void extend(std::int64_t j) const {
    const Operand w = vector(j + 1);
    const Operand known = vectors(j + 1);
    const Operand rows = select("gmres", coefficients_.operand, item_axis, j);
    system_.multiply(system_.preconditioned(vector(j), z_), w);
    for (const int round : {0, 1}) {
      const Operand h = slice("gmres", select("gmres", rows, row_axis, round), col_axis, 0, j + 1);
      gemv({1}, conjugated(known), w, {0}, h);
      if (system_.peers != nullptr) system_.peers->sum({&h, 1});
      gemv({-1}, transposed(known), h, {1}, w);
    }
    const Formula norm = system_.norm(w).settled();
    assign(block(rows, 0, j + 1, 1, 1), norm);
    assign(w, ratio(w, norm));
  }

  Advance::State take_column(const Number* rows) {
    using enum Advance::State;
    std::vector<Number> column(problem_.size() + 2);
    std::transform(rows, rows + column.size(), rows + restart_ + 1, column.begin(), std::plus());
    if (!std::ranges::all_of(column, [](Number element) { return std::isfinite(std::abs(element)); }))
      return not_finite;
    if (!problem_.append(std::move(column), epsilon(system_.x.type))) return broken;
    return problem_.residual() <= cycle_.target ? arrived : problem_.size() == restart_ ? exhausted : going;
  }

  const System& system_;
  std::int64_t restart_;
  Storage basis_, coefficients_, z_;
  Cycle cycle_{};
  GrowingLeastSquares<Number> problem_;
};

}  // namespace

std::unique_ptr<Method> make_gmres(const System& system, std::int64_t restart) {
  if (is_complex(system.x.type)) return std::make_unique<Gmres<std::complex<double>>>(system, restart);
  return std::make_unique<Gmres<double>>(system, restart);
}

}  // namespace gable::detail::krylov
