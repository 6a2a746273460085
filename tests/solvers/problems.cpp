#include "solvers/problems.hpp"

#include <cmath>
#include <map>

#include "support/sample.hpp"

namespace gable::test {
namespace {

class SummedEntries {
 public:
  void add(int64_t row, int64_t col, double value) { sums_[{row, col}] += value; }
  void join(int64_t i, int64_t j, double weight) {
    add(i, i, weight), add(j, j, weight), add(i, j, -weight), add(j, i, -weight);
  }

  SparseReference matrix(int64_t n) const {
    SparseReference a{n, n};
    for (const auto& [place, value] : sums_) a.entries.push_back({place.first, place.second, value});
    return a;
  }

 private:
  std::map<std::pair<int64_t, int64_t>, double> sums_;
};

}  // namespace

SparseReference plane(int64_t n, bool is_held, const EdgeWeight& weight) {
  SummedEntries sums;
  for (int64_t point = 0; point < n * n; ++point) {
    const int64_t x = point % n, y = point / n;
    const auto along = [&](int axis) { return weight ? weight(x, y, axis) : 1; };
    if (x + 1 < n) sums.join(point, point + 1, along(0));
    if (y + 1 < n) sums.join(point, point + n, along(1));
    if (x == 0 && is_held) sums.add(point, point, along(0));
  }
  return sums.matrix(n * n);
}

SparseReference power_law_laplacian(int64_t vertices) {
  const Reference draws = random_reference(detail::DType::float64, 1, vertices, 2, {.seed = 1, .low = 0});
  SummedEntries sums;
  for (int64_t k = 2; k < draws.size(); ++k) {
    const int64_t vertex = k / 2;
    sums.join(vertex, static_cast<int64_t>(vertex * std::pow(draws[k], 3)), 1.0);
  }
  return sums.matrix(vertices);
}

Truss::Truss(int64_t length, int64_t width) {
  SummedEntries sums;
  std::vector<double> modes;
  for (int64_t joint = 0; joint < length * width; ++joint) {
    const int64_t x = joint / width, y = joint % width;
    modes.insert(modes.end(), {1, 0, static_cast<double>(-y), 0, 1, static_cast<double>(x)});
    if (x == 0) sums.add(2 * joint, 2 * joint, 1), sums.add(2 * joint + 1, 2 * joint + 1, 1);
    for (const auto& bar : {std::array{0, 1}, {1, -1}, {1, 0}, {1, 1}}) {
      if (x + bar[0] >= length || y + bar[1] < 0 || y + bar[1] >= width) continue;
      const int64_t ends[] = {joint, joint + bar[0] * width + bar[1]};
      for (int k = 0; k < 16; ++k) {
        const int from = k & 1, to = k >> 1 & 1, p = k >> 2 & 1, q = k >> 3;
        sums.add(2 * ends[from] + p, 2 * ends[to] + q, (from == to ? 1 : -1) * bar[p] * bar[q]);
      }
    }
  }
  stiffness = sums.matrix(2 * length * width);
  rigid_modes = Matrix<double>::from(stiffness.rows, 3, modes);
}

Vector<double> right_side(const SparseReference& a) {
  auto b = Vector<double>::zeros(a.rows);
  product(1, a, random_reference(detail::DType::float64, 1, a.cols, 1)).value.store(b);
  return b;
}

testing::AssertionResult solved_within(int64_t most, const SolveReport& report, const SparseReference& a,
                                       const detail::Array& b, const detail::Array& x) {
  const double residual = residual_of(a, b, x);
  if (report.converged && report.iterations <= most && residual <= 1.05e-8) return testing::AssertionSuccess();
  return testing::AssertionFailure() << to_string(report.reason) << " after " << report.iterations
                                     << " iterations, with a residual of " << residual;
}

}  // namespace gable::test
