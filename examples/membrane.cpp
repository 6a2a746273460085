// Finite elements on the device: assembles a square membrane of triangles, holds its rim, lets heat spread through it
// with one factorization, and finds its modes of vibration.
#include <gable/gable.hpp>

#include <iostream>
#include <numbers>

namespace gb = gable;

int main() {
  constexpr int cells = 96, side = cells + 1, nodes = side * side, triangles = 2 * cells * cells;
  constexpr double h = 1.0 / cells, pi = std::numbers::pi;

  // Each cell has two right triangles, which are listed from their right angle.
  auto corners = gb::Batch<int>::uninitialized(triangles, 3, 1);
  const auto cell = gb::item_index<int>(corners) / 2, corner = gb::row_index<int>(corners);
  const auto along = gb::where(corner == 2, side, corner);
  corners =
      cell / cells * side + cell % cells + gb::where(gb::item_index<int>(corners) % 2 == 0, along, side + 1 - along);

  // Each triangle adds a 3×3 matrix at its corners' rows and columns.
  auto rows = gb::Batch<int>::uninitialized(triangles, 3, 3), cols = rows.clone();
  rows = corners.view();
  cols = corners.t();
  const gb::Assembly plan(nodes, nodes, rows.flat(), cols.flat());
  auto elements = gb::Batch<double>::uninitialized(triangles, 3, 3);
  elements = 0.5 * gb::Matrix<double>::from_rows({{2, -1, -1}, {-1, 1, 0}, {-1, 0, 1}});
  const auto stiffness = plan.assemble(elements);
  elements = h * h / 24 * gb::Matrix<double>::from_rows({{2, 1, 1}, {1, 2, 1}, {1, 1, 2}});
  const auto mass = plan.assemble(elements);

  const auto x = gb::arange<int>(nodes) % side, y = gb::arange<int>(nodes) / side;
  const gb::Vector<bool> on_rim = x % cells == 0 || y % cells == 0;
  const auto rim = gb::nonzero(on_rim), inside = gb::nonzero(!on_rim);

  // Implicit Euler: (M + dt K) u' = M u, with u' = 0 on the rim.
  constexpr int steps = 200;
  constexpr double dt = 0.05 / steps;
  gb::Vector<double> heat = gb::sin(pi * h * gb::cast<double>(x)) * gb::sin(pi * h * gb::cast<double>(y));
  auto system = gb::add(1, mass, dt, stiffness);
  gb::constrain(system, rim, 0, heat);
  const auto factors = gb::cholesky(system);
  for (int step = 0; step < steps; ++step)
    heat = factors.solve(gb::Vector<double>(gb::where(on_rim, 0, gb::matmul(mass, heat))));
  std::cout << "peak after 0.05: " << gb::max(heat).value() << ", exactly " << std::exp(-0.1 * pi * pi) << '\n';

  const auto inner_mass = gb::submatrix(mass, inside, inside);
  const auto modes =
      gb::eigsh(gb::submatrix(stiffness, inside, inside), 6, {.which = gb::Which::smallest, .mass = &inner_mass});
  std::cout << "eigenvalues over pi^2, exactly 2 5 5 8 10 10:\n"
            << gb::Vector<double>(modes.values() / (pi * pi)) << '\n';
}
