// The largest eigenvalue of a level, from a few steps of Lanczos's method whose scalars stay on the device.
#include <cmath>

#include "solvers/multigrid/hierarchy.hpp"

namespace gable::detail::amg {
namespace {

/// Of a symmetric tridiagonal matrix, by bisection on the signs of its pivots. `squares[i]` is that of the element
/// beside the diagonal in row i.
double largest_eigenvalue(const std::vector<double>& diagonal, const std::vector<double>& squares, double bound) {
  double low = 0, high = bound;
  for (int step = 0; step < 16; ++step) {
    const double middle = (low + high) / 2;
    double pivot = middle - diagonal[0];
    for (std::size_t i = 1; i < diagonal.size() && pivot > 0; ++i) pivot = middle - diagonal[i] - squares[i] / pivot;
    (pivot > 0 ? high : low) = middle;
  }
  return high;
}

}  // namespace

double spectral_radius(const Csr& a, double bound) {
  const MultigridTuning& tuned = backend_of(a.device()).tuning().multigrid;
  const auto new_vector = [&] { return allocate_zeros(describe(a.type(), 1, 1, 1, a.rows()), a.device()); };
  Storage u = new_vector(), before = new_vector();
  const Storage product = new_vector();
  const Formula noise = random(Op::uniform, DType::float32, flat_index(leaf(u.operand)), constant(std::int64_t{1}));
  const Formula start = noise - noise.like(0.5);
  // Each vector keeps the length that it has when it is made.
  std::vector<Formula> alphas, squares{krylov::fused({{u.operand, start}}, squared(start))[0].settled()};
  for (int step = 0; step < tuned.lanczos_steps; ++step) {
    gemv({1}, a, u.operand, {0}, product.operand);
    const Formula square = squares[step], length = sqrt(square).settled();
    alphas.push_back((krylov::fused({}, real_inner(Formula(u), product))[0] / square).settled());
    const Formula next = (Formula(product) - alphas.back() * u) / length -
                         sqrt(square / squares[std::max(step - 1, 0)]).settled() * before;
    squares.push_back(krylov::fused({{before.operand, next}}, squared(next))[0].settled());
    std::swap(u, before);
  }

  std::vector<double> diagonal, beside;
  for (std::size_t i = 0; i < alphas.size(); ++i) {
    const double square = squares[i].value();
    if (i > 0 && !(square > 1e-8)) break;  // the vectors so far span an invariant subspace
    diagonal.push_back(alphas[i].value());
    beside.push_back(square);
  }
  return std::min(bound, std::max(1.0, 0.01 * tuned.radius_percent * largest_eigenvalue(diagonal, beside, bound)));
}

}  // namespace gable::detail::amg
