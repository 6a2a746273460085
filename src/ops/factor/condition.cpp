// Determinants and condition numbers. Both come from the factors alone, so a factorization pays nothing for them.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "ops/factor/items.hpp"

namespace gable::detail {
namespace {

/// The triangles whose product is A, but for an orthogonal matrix or a permutation on the left.
using Triangles = std::vector<TriangularOperand>;

Triangles triangles_of(const char* operation, const Factored& f) {
  const Operand& a = f.matrix.operand;
  require_square(operation, a);
  if (f.kind == FactorKind::qr) return {{a, Triangle::upper}};
  if (f.kind == FactorKind::lu) return {{a, Triangle::lower, true}, {a, Triangle::upper}};
  return {{a, Triangle::lower}, {transposed(a), Triangle::upper}};
}

Term one_norms(const Operand& a) {
  return reduce_items(Reducer::max, reduce_items(Reducer::sum, apply(Op::abs, items_of(a)), Per::col));
}

Term exact_condition(const Factored& f, const Triangles& triangles) {
  Storage product = filled_out(triangles.front());
  if (triangles.size() == 2) product = matmul(product.operand, filled_out(triangles.back()).operand);
  const Storage inverted = f.kind == FactorKind::qr ? inverse(factor(triangles.front())) : inverse(f);
  return apply(Op::multiply, one_norms(product.operand), one_norms(inverted.operand));
}

/// The product of triangles, or its inverse, applied to vectors on the host.
class TriangleProduct {
 public:
  TriangleProduct(const Triangles& triangles, bool inverted)
      : triangles_(triangles),
        inverted_(inverted),
        x_(allocate(describe(first().type, 1, 1, 1, first().rows()), first().device)),
        wide_(allocate(describe(DType::float64, 1, 1, 1, first().rows()), first().device)) {}

  std::int64_t order() const { return first().rows(); }

  std::vector<double> times(std::vector<double> v, bool transpose = false) const {
    const Operand& x = x_.operand;
    transfer("rcond", wide_.operand, wrap(wide_.operand, v.data(), Device::cpu()));
    assign(x, cast(leaf(wide_.operand), x.type));
    for (std::size_t step = 0; step < triangles_.size(); ++step) {
      const TriangularOperand& next = triangles_[inverted_ != transpose ? step : triangles_.size() - 1 - step];
      const TriangularOperand a = transpose ? transposed(next) : next;
      inverted_ ? trsm({1}, a, x) : gemm({1}, a, x, {0}, x);
    }
    assign(wide_.operand, cast(leaf(x), DType::float64));
    download(wide_.operand, v.data());
    return v;
  }

 private:
  const Operand& first() const { return triangles_.front().matrix; }

  const Triangles& triangles_;
  bool inverted_;
  Storage x_, wide_;
};

// Hager's method with Higham's safeguard: climb from column to column of a larger 1-norm, then try a vector of
// alternating signs that defeats the matrices on which the climb stalls. The result is never too large.
double estimate_one_norm(const TriangleProduct& a) {
  constexpr int most_steps = 5;
  const std::int64_t n = a.order();
  const auto size_of_product = [](const std::vector<double>& y) {
    const double sum = std::accumulate(y.begin(), y.end(), 0.0, [](double s, double e) { return s + std::abs(e); });
    return std::isnan(sum) ? std::numeric_limits<double>::infinity() : sum;
  };

  std::vector<double> x(n, 1.0 / n);
  double best = 0;
  for (int step = 0; step < most_steps; ++step) {
    std::vector<double> y = a.times(x);
    const double size = size_of_product(y);
    if (step > 0 && size <= best) break;
    best = size;
    for (double& e : y) e = e < 0 ? -1 : 1;
    const std::vector<double> slope = a.times(y, true);
    x.assign(n, 0);
    x[std::ranges::max_element(slope, {}, [](double e) { return std::abs(e); }) - slope.begin()] = 1;
  }
  for (std::int64_t i = 0; i < n; ++i)
    x[i] = (i % 2 == 0 ? 1 : -1) * (1 + static_cast<double>(i) / (n - 1)) / (1.5 * n);
  return std::max(best, size_of_product(a.times(x)));
}

}  // namespace

Storage rcond(const Factored& f) {
  require_factors("rcond", f);
  const Triangles triangles = triangles_of("rcond", f);
  const Operand& a = f.matrix.operand;
  if (a.empty()) return one_for_each_item(a, a.type, number(a.type, 1));

  const Call call("rcond", a.device, a.bytes());
  const Term condition =
      a.rank == 3 || a.rows() <= largest_small_order
          ? exact_condition(f, triangles)
          : number(a.type, estimate_one_norm({triangles, false}) * estimate_one_norm({triangles, true}));
  const Term sound = apply(Op::equal, leaf(elements_as_items(f.status.operand)), number(DType::int32, 0));
  return one_for_each_item(a, a.type,
                           where(apply(Op::logical_and, sound, is_finite(condition)),
                                 apply(Op::divide, number(a.type, 1), condition), number(a.type, 0)));
}

Storage log_determinant(const Factored& f) {
  require_factors("log_determinant", f);
  const Operand& a = f.matrix.operand;
  require_square("log_determinant", a);
  const Term sum = reduce_items(Reducer::sum, apply(Op::log, apply(Op::abs, diagonals_of(a))));
  return one_for_each_item(a, a.type, apply(Op::multiply, sum, number(a.type, f.kind == FactorKind::cholesky ? 2 : 1)));
}

// The sign turns once for each negative pivot, and once for each pair of rows that the permutation has out of order.
Storage determinant_sign(const Factored& f) {
  require_factors("determinant_sign", f);
  const Operand& a = f.matrix.operand;
  const Operand column = rows_as_items(f.extra.operand);
  const Term reversed = apply(Op::less, leaf(transposed(column)), leaf(column));
  const Term later = apply(Op::less, index_along(reversed, row_axis), index_along(reversed, col_axis));
  const Term pivots = diagonals_of(a), zero = number(a.type, 0);
  const Term turns = apply(Op::add, reduce_items(Reducer::sum, apply(Op::logical_and, reversed, later)),
                           reduce_items(Reducer::sum, apply(Op::less, pivots, zero)));
  const Term odd = cast(apply(Op::bit_and, turns, number(DType::int64, 1)), DType::boolean);
  const Term singular = reduce_items(Reducer::any, apply(Op::equal, pivots, zero));
  return one_for_each_item(a, a.type, where(singular, zero, where(odd, number(a.type, -1), number(a.type, 1))));
}

}  // namespace gable::detail
