#pragma once

#include <gable/gable.hpp>

// Positive definite systems, on the default device.
namespace gable::bench {

/// The 5-point Laplacian of a square grid, with its points shuffled within runs of `run`.
CsrMatrix<double> plane(int side, int run = 1);

/// The triplets of linear elasticity on a beam of unit cubes that is clamped at one end, element by element.
struct Beam {
  Beam(int length, int width);

  std::int64_t unknowns;
  Vector<int> rows, cols;
  Vector<double> values;
  Matrix<double> rigid_modes;
};

}  // namespace gable::bench
