#pragma once

#include <gable/detail/tuning.hpp>

#include "property/scene.hpp"

// What the properties of products and solves share.
namespace gable::test::property {

inline void tune_dense(Scene& s) {
  s.tune("dense.longest_sum", {300});
  s.tune("dense.method", {0});
  s.tune("dense.narrowest_syrk", {0, 1000});
  s.tune("dense.halves.padded_order", {8});
  s.tune("portable.large_tiles", {1});
  s.tune("portable.largest_copy", {16});
}

/// 1, or a power of two whose square leaves the type's range.
inline Real draw_magnitude(Scene& s, DType type) {
  const int64_t far = s.draw.rarely("far", 3, 2);
  const int exponent = std::ilogb(limits_of(type).largest) * 5 / 8;
  return std::ldexp(1.0L, far == 0 ? 0 : far == 1 ? exponent : -exponent);
}

/// A matrix or batch as it is, and a vector as a column.
inline Values columns_of(const Array& x) { return x.layout.rank == 1 ? transposed(x.values()) : x.values(); }

/// c = alpha `term` + beta c, where the items, rows and columns of `term` follow each other as those of `c` do.
inline void expect_update(Scene& s, const Scale& alpha, const Values& term, const Scale& beta, const Array& c,
                          Real epsilons) {
  const Values old = c.values();
  s.expect(c, combined(alpha.value, reshaped(term, old.shape), beta.value, old), epsilons);
}

/// A dense operand beside a square matrix of order n: a vector on its right, or a matrix on either side.
struct Beside {
  bool on_left;
  Operand shape;

  Beside(Scene& s, DType type, int64_t n) {
    const std::string side = s.draw.kind("side", {"right", "vector", "left"});
    const int64_t most = std::min<int64_t>(s.draw.largest_order(1) / (n * n + 8) + 2, 2000);
    const int64_t width = side == "vector" ? 1 : s.draw.size("width", most);
    on_left = side == "left";
    shape = side == "vector" ? vector_of(type, n) : on_left ? matrix_of(type, width, n) : matrix_of(type, n, width);
  }

  /// The product of `square` and `x`, in the shape of `x`.
  Values times(const Values& square, const Values& x) const {
    if (shape.rank == 1) return transposed(product(square, transposed(x)));
    return on_left ? product(x, square) : product(square, x);
  }
};

/// Well conditioned in either triangle, also with a unit diagonal.
inline Values easy_to_solve(Scene& s, const Operand& shape) {
  Values a = dominant(s.random("a", shape));
  const Real norm = one_norm(a);
  return scaled(2 / norm, std::move(a));
}

/// `image`, which is the matrix times the solution, is alpha b, with each error relative to the terms of its sum.
inline void require_solved(const Values& image, const Scale& alpha, const Values& b, DType type, Real epsilons) {
  Values expected = combined(alpha.value, b, 0, b);
  for (int64_t at = 0; at < expected.size(); ++at) expected.entries[at].size += image.entries[at].size;
  for (const Entry& entry : image.entries) require(is_finite(entry.value), "the solution is not finite");
  require_close("A X", image, expected, type, epsilons);
}

}  // namespace gable::test::property
