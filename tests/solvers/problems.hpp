#pragma once

#include <gable/gable.hpp>

#include "support/sparse.hpp"

// Sparse systems of the kinds that people solve.
namespace gable::test {

/// Of the edge from the point (x, y) to the next along `axis`.
using EdgeWeight = std::function<double(int64_t x, int64_t y, int axis)>;

/// The Laplacian of an n×n grid. If it `is_held`, the side x = 0 is tied to the ground; otherwise it is singular.
SparseReference plane(int64_t n, bool is_held = true, const EdgeWeight& weight = {});
/// The Laplacian of a graph whose first vertices are its hubs.
SparseReference power_law_laplacian(int64_t vertices);

/// A cantilever of `length`×`width` joints in a plane, and bars among neighbours, with two unknowns for each joint.
struct Truss {
  Truss(int64_t length, int64_t width);

  SparseReference stiffness;
  Matrix<double> rigid_modes;
};

/// A times random numbers, which has a solution even if A is singular.
Vector<double> right_side(const SparseReference& a);

/// Whether a solve converged within `most` iterations, and x has the residual to show for it.
testing::AssertionResult solved_within(int64_t most, const SolveReport& report, const SparseReference& a,
                                       const detail::Array& b, const detail::Array& x);

}  // namespace gable::test
