#include "harness/systems.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>

namespace gable::bench {
namespace {

/// The 24×24 stiffness of a unit cube for Poisson's ratio 0.3, by Gauss's rule. A corner's bits are its coordinates.
std::vector<double> cube_stiffness() {
  constexpr double mu = 1 / 2.6, lambda = 1.5 * mu;
  std::vector<double> k(576);
  for (int point = 0; point < 8; ++point) {
    const auto slope = [&](int corner, int axis) {
      double product = 1;
      for (int d = 0; d < 3; ++d) {
        const double sign = (corner >> d & 1) != 0 ? 1 : -1;
        product *= d == axis ? sign : 0.5 + sign * ((point >> d & 1) - 0.5) / std::sqrt(3);
      }
      return product;
    };
    for (int e = 0; e < 576; ++e) {
      const int a = e / 72, p = e / 24 % 3, b = e % 24 / 3, q = e % 3;
      double term = lambda * slope(a, p) * slope(b, q) + mu * slope(a, q) * slope(b, p);
      for (int d = 0; d < 3 && p == q; ++d) term += mu * slope(a, d) * slope(b, d);
      k[e] += term / 8;
    }
  }
  return k;
}

}  // namespace

CsrMatrix<double> plane(int side, int run) {
  const int n = side * side;
  std::vector<int> order(n);
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 engine(1);
  for (int first = 0; first < n; first += run)
    std::shuffle(order.begin() + first, order.begin() + std::min(first + run, n), engine);
  std::vector<int> rows, cols;
  std::vector<double> values;
  for (int point = 0; point < n; ++point) {
    for (const int step : {-side, -1, 0, 1, side}) {
      const int other = point + step;
      if (other < 0 || other >= n || (std::abs(step) == 1 && other / side != point / side)) continue;
      rows.push_back(order[point]), cols.push_back(order[other]), values.push_back(step == 0 ? 4 : -1);
    }
  }
  return CsrMatrix<double>::from_coo(n, n, Vector<int>::from(rows), Vector<int>::from(cols),
                                     Vector<double>::from(values));
}

Beam::Beam(int length, int width) {
  const int across = width + 1, layer = across * across;
  unknowns = 3L * length * layer;
  std::vector<double> modes;
  for (int node = 0; node < length * layer; ++node) {
    const std::array place{node / layer + 1, node / across % across, node % across};
    const double x = place[0], y = place[1], z = place[2];
    modes.insert(modes.end(), {1, 0, 0, 0, z, -y, 0, 1, 0, -z, 0, x, 0, 0, 1, y, -x, 0});
  }
  rigid_modes = Matrix<double>::from(unknowns, 6, modes);

  // The unknowns of the clamped end are negative. Their entries become zeros of the next layer.
  std::vector<int> firsts, steps;
  for (int cube = 0; cube < length * width * width; ++cube)
    firsts.push_back(3 * ((cube / width / width - 1) * layer + cube / width % width * across + cube % width));
  for (int i = 0; i < 24; ++i) steps.push_back(3 * ((i / 3 & 1) * layer + (i / 6 & 1) * across + i / 12) + i % 3);
  const auto count = std::ssize(firsts);
  const auto first = Batch<int>::from(count, 1, 1, firsts);
  const auto down = Matrix<int>::from(24, 1, steps), along = Matrix<int>::from(1, 24, steps);
  const auto stiffness = Matrix<double>::from(24, 24, cube_stiffness());
  const auto is_free = first + down >= 0 && first + along >= 0;
  rows = Vector<int>::uninitialized(576 * count), cols = Vector<int>::uninitialized(576 * count);
  values = Vector<double>::uninitialized(576 * count);
  rows.reshaped(count, 24, 24) = first + down + where(first + down < 0, 3 * layer, 0);
  cols.reshaped(count, 24, 24) = first + along + where(first + along < 0, 3 * layer, 0);
  values.reshaped(count, 24, 24) = where(is_free, stiffness, 0.0);
}

}  // namespace gable::bench
