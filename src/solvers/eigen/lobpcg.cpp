// Products with the long side run on the device. The small dense problems run on the host, in double precision.
#include "solvers/eigen/lobpcg.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "families/dense.hpp"
#include "ops/operands.hpp"
#include "runtime/fail.hpp"

namespace gable::detail::eigen {
namespace {

using Form = BlockProblem::Form;

Storage on_host(const Storage& a) {
  return evaluate(cast(leaf(allocate_copy(a.operand, Device::cpu())), wide_type(a.operand.type)), 2);
}
Storage beside(const Operand& like, const Term& small) {
  return allocate_copy(evaluate(cast(small, like.type), 2).operand, like.device);
}

std::vector<double> numbers_of(const Term& reals) {
  const Storage list = evaluate(cast(reals, DType::float64), 1);
  std::vector<double> numbers(list.operand.size());
  download(list.operand, numbers.data());
  return numbers;
}
Operand row_of(const std::vector<double>& numbers) { return host_list(numbers.data(), numbers.size()); }

Formula lengths_of(const Formula& a) { return reduce(Reducer::norm, a, reduced_axes(Per::col)); }
Formula normalized(const Formula& a, const Formula& lengths) {
  return a / either(lengths > 0, lengths, lengths.like(1));
}

Formula noise_like(const Operand& a, std::int64_t seed) {
  return random(Op::normal, real_type(a.type), flat_index(leaf(a)), constant(seed));
}

}  // namespace

BlockMap map_of(const Operator& a, bool adjoint) {
  return [&a, adjoint](const Operand& x) {
    Storage y = allocate(describe(x.type, 2, 1, adjoint ? a.shape().cols() : a.shape().rows(), x.cols()), x.device);
    adjoint ? a.apply_adjoint(x, y.operand) : a.apply(x, y.operand);
    return y;
  };
}

double checked_tolerance(const char* operation, DType type, std::int64_t count, std::int64_t most,
                         std::optional<double> tolerance, std::int64_t max_iterations) {
  require_one_type(operation, {type});
  if (count < 0 || count > most)
    fail<ArgumentError>("{}: {} are asked for, but the matrix has {}", operation, count, most);
  if (!(tolerance.value_or(0) >= 0) || max_iterations < 0)
    fail<ArgumentError>("{}: the tolerance and max_iterations must be 0 or more", operation);
  return tolerance.value_or(real_type(type) == DType::float32 ? 1e-5 : 1e-10);
}

Storage random_block(DType type, Device device, std::int64_t rows, std::int64_t cols) {
  Storage block = allocate(describe(type, 2, 1, rows, cols), device);
  assign(block.operand, cast(noise_like(block.operand, 0), type));
  return block;
}

Storage identity_block(DType type, Device device, std::int64_t n) {
  Storage block = allocate_zeros(describe(type, 2, 1, n, n), device);
  assign(diagonal(block.operand), number(type, 1));
  return block;
}

Lobpcg::Lobpcg(const char* operation, BlockProblem problem, const Operand& start, std::int64_t wanted, double tolerance)
    : wanted(wanted), operation_(operation), problem_(std::move(problem)), width_(start.cols()), tolerance_(tolerance) {
  basis_ = allocate(describe(start.type, 2, 1, start.rows(), 3 * width_), start.device);
  if (problem_.mass) masses_ = allocate(basis_.operand, start.device);
  restart(start);
}

bool Lobpcg::run(std::int64_t& iterations) {
  while (true) {
    Storage residuals = unit_residuals();
    // The images drift from the vectors, so they are made anew before they are believed. An inverse would only bring
    // new rounding.
    const bool is_stale = problem_.form != Form::inverse && steps_ > steps_at_restart_;
    if (is_stale && (excess_ <= 1 || steps_ - steps_at_restart_ >= 48)) {
      restart(vectors());
      continue;
    }
    if (excess_ <= 1 || iterations == 0) return excess_ <= 1;
    --iterations, ++steps_;
    extend(problem_.precondition ? problem_.precondition(residuals.operand) : filtered(std::move(residuals)));
    rayleigh_ritz();
  }
}

void Lobpcg::fail_to_converge(std::int64_t iterations) const {
  fail<NumericalError>("{}: did not converge in {} iterations: a residual is still {:.3g}, above the tolerance of {:g}",
                       operation_, iterations, worst_, tolerance_);
}

void Lobpcg::restart(const Operand& block) {
  Storage copy = allocate_copy(block, block.device);
  used_ = 0;
  steps_at_restart_ = steps_;
  extend(std::move(copy));
  rayleigh_ritz();
}

void Lobpcg::project_out(const Operand& block) const {
  if (used_ == 0) return;
  gemm({-1}, columns(basis_, 0, used_), matmul(adjoint(columns(weighted(), 0, used_)), block).operand, {1}, block);
}

// The block is made orthonormal through the eigenvectors of its Gram matrix (Stathopoulos and Wu, 2002), until a pass
// finds it nearly so. A direction that it lacks comes out as rounding noise, which serves as well as any.
void Lobpcg::extend(Storage block) {
  const double eps = epsilon(block.operand.type);
  assign(block.operand, normalized(block, lengths_of(block)));
  Storage weighted_block;
  for (int pass = 0;; ++pass) {
    project_out(block.operand);
    weighted_block = problem_.mass ? problem_.mass(block.operand) : Storage{block.operand};
    const Storage gram = on_host(matmul(adjoint(block.operand), weighted_block.operand));
    require_finite(operation_, "a product with the matrix", gram.operand);
    const Formula size = abs(Formula(diagonal(gram.operand)));
    const Formula scales = normalized(size.like(1), sqrt(size));
    const Spectrum spectrum = eigenpairs(evaluate(Formula(gram) * scales * transposed(Term(scales)), 2).operand,
                                         Vectors::thin, Checking::yes);
    const Formula values = spectrum.values;
    const double least = reduced(Reducer::min, values).value();
    if (least < -std::sqrt(eps) || (pass == 8 && problem_.mass))
      fail<NumericalError>("{}: the mass matrix is not positive definite", operation_);
    const Storage turn = beside(block.operand, Formula(transposed(Term(scales))) * spectrum.left /
                                                   sqrt(Formula(apply(Op::maximum, values, constant(eps)))));
    if (pass == 8 || (pass > 0 && least > 0.25 && reduced(Reducer::min, size).value() > 0.25)) {
      if (problem_.mass) weighted_block = matmul(weighted_block.operand, turn.operand);
      block = matmul(block.operand, turn.operand);
      break;
    }
    block = matmul(block.operand, turn.operand);
    if (pass >= 3)
      assign(block.operand,
             Formula(block) + noise_like(block.operand, steps_ + pass) * lengths_of(block) * Formula(block).like(eps));
  }
  const Storage image =
      problem_.image((problem_.form == Form::inverse && problem_.mass ? weighted_block : block).operand);
  if (images_.operand.empty())
    images_ = allocate(describe(image.operand.type, 2, 1, image.operand.rows(), 3 * width_), image.operand.device);
  assign(columns(basis_, used_, width_), leaf(block.operand));
  assign(columns(images_, used_, width_), leaf(image.operand));
  if (problem_.mass) assign(columns(masses_, used_, width_), leaf(weighted_block.operand));
  used_ += width_;
}

void Lobpcg::rayleigh_ritz() {
  const Operand images = columns(images_, 0, used_);
  Spectrum small;
  if (problem_.form == Form::singular) {
    require_finite(operation_, "a product with the matrix", images);
    small = singular_triplets(on_host(factor_qr(images, Vectors::none, Checking::yes).matrix).operand);
    small.left = std::move(small.right);
  } else {
    const Storage projected =
        on_host(matmul(adjoint(columns(problem_.form == Form::inverse ? weighted() : basis_, 0, used_)), images));
    require_finite(operation_, "a product with the matrix", projected.operand);
    // The lower triangle has the newer vectors against the older images, which are the less magnified by an inverse.
    small = eigenpairs(projected.operand, Vectors::thin, Checking::yes);
  }
  const std::vector<double> found = numbers_of(leaf(small.values.operand));
  std::vector<std::int64_t> order(used_);
  std::iota(order.begin(), order.end(), 0);
  if (problem_.form == Form::inverse)
    std::ranges::stable_sort(order, {}, [&](std::int64_t j) { return -std::abs(found[j]); });
  const Storage turn = allocate(small.left.operand, Device::cpu());
  values_.resize(used_);
  for (std::int64_t j = 0; j < used_; ++j) {
    values_[j] = found[order[j]];
    top_ = std::max(top_, found[j]);
    largest_ = std::max(largest_, std::abs(found[j]));
    assign(columns(turn, j, 1), leaf(columns(small.left, order[j], 1)));
  }

  // The steps are the part of the old vectors that the new ones lack.
  const std::int64_t kept = std::min(used_, 2 * width_);
  if (used_ > kept) {
    const Operand rest = columns(turn, width_, used_ - width_);
    const Factors steps = factor_qr(adjoint(slice("eigsh", rest, row_axis, 0, width_)), Vectors::thin, Checking::no);
    assign(columns(turn, width_, width_), leaf(matmul(rest, steps.extra.operand)));
  }
  const Storage mix = beside(images, leaf(columns(turn, 0, kept)));
  for (Storage* array : {&basis_, &masses_, &images_}) {
    if (array->operand.empty()) continue;
    if (spare_.operand.rows() != array->operand.rows()) spare_ = allocate(array->operand, images.device);
    gemm({1}, columns(*array, 0, used_), mix.operand, {0}, columns(spare_, 0, kept));
    std::swap(*array, spare_);
  }
  used_ = kept;
}

Storage Lobpcg::unit_residuals() {
  const Form form = problem_.form;
  const double eps = epsilon(basis_.operand.type);
  std::vector<double> thetas(values().begin(), values().end());
  for (double& theta : thetas) theta *= form == Form::singular ? theta : 1;
  const Operand along = form == Form::lowest ? columns(weighted(), 0, width_) : vectors();
  const Formula images =
      form == Form::singular ? Formula(leaf(problem_.adjoint(scratch_copy(this->images()).operand))) : this->images();
  Storage residuals = evaluate(images - Formula(leaf(beside(along, leaf(row_of(thetas))))) * along, 2);
  // What lies within the basis is rounding, which the largest values magnify.
  if (form != Form::lowest) project_out(residuals.operand);

  const Formula sizes = lengths_of(residuals);
  const std::vector<double> ones(width_, 1), left = numbers_of(sizes);
  const std::vector<double> lengths = problem_.mass ? numbers_of(lengths_of(vectors())) : ones;
  const std::vector<double> weights = problem_.mass ? numbers_of(lengths_of(along)) : ones;
  const double block_size = std::max(std::abs(thetas.front()), std::abs(thetas.back()));
  excess_ = worst_ = 0;
  for (std::int64_t j = 0; j < wanted; ++j) {
    double floor = 32 * eps * std::max(largest_ * weights[j], problem_.norm_bound * lengths[j]);
    if (form == Form::singular) floor *= values_[j] + floor;
    if (problem_.is_strict) floor = std::min(floor, std::cbrt(eps) * block_size * weights[j]);
    const double whole = std::abs(thetas[j]) * weights[j], allowed = std::max(tolerance_ * whole, floor);
    if (left[j] <= allowed) continue;
    excess_ = std::max(excess_, std::isnan(left[j]) ? HUGE_VAL : left[j] / allowed);
    worst_ = std::max(worst_, left[j] / whole);
  }
  assign(residuals.operand, normalized(residuals, sizes) +
                                noise_like(residuals.operand, -1 - steps_) * sizes.like(eps / std::sqrt(along.rows())));
  return residuals;
}

// Chebyshev's iteration toward (A − θ)⁻¹ R, for the most wanted θ. Its products cost less than the work on the basis
// that they save. With an odd degree it stays definite even if the spectrum is wider than it has seemed.
Storage Lobpcg::filtered(Storage residuals) const {
  if (problem_.mass || problem_.form == Form::inverse || steps_ <= 4) return residuals;
  const bool is_singular = problem_.form == Form::singular;
  const auto value = [&](std::int64_t j) { return is_singular ? -values_[j] * values_[j] : values_[j]; };
  const double pole = value(0), high = is_singular ? -pole : 1.05 * (top_ - pole);
  const int degree = static_cast<int>(std::lround(std::sqrt(std::min(225.0, high / (value(width_ - 1) - pole))))) | 1;
  if (!(high > 0) || degree <= 1) return residuals;
  const double low = 1.0 / (degree * degree), middle = (1 + low) / 2, radius = (1 - low) / 2;
  const Formula r = residuals;
  const Storage step = evaluate(r / r.like(middle), 2);
  Storage sum = allocate_copy(step.operand, step.operand.device);
  double rho = radius / middle;
  for (int k = 1; k < degree; ++k) {
    Storage image = problem_.image(step.operand);
    if (is_singular) image = problem_.adjoint(image.operand);
    const double before = std::exchange(rho, 1 / (2 * middle / radius - rho));
    const Formula rest =
        r - Formula(image) * r.like((is_singular ? -1 : 1) / high) + Formula(step) * r.like(pole / high);
    const Formula next = Formula(step) * r.like(rho * before) + rest * r.like(2 * rho / radius);
    krylov::fused({{residuals.operand, rest}, {step.operand, next}, {sum.operand, Formula(sum) + next}});
  }
  return sum;
}

}  // namespace gable::detail::eigen
