// Determinants and condition numbers. Both come from the factors alone, so a factorization pays nothing for them.
#include <algorithm>
#include <cmath>
#include <complex>
#include <numeric>

#include "families/steps.hpp"
#include "ops/factor/items.hpp"
#include "portable/steps/determinants.hpp"
#include "runtime/rehearsal.hpp"

namespace gable::detail {
namespace {

/// The triangles whose product is A, but for a unitary matrix or a permutation on the left.
using Triangles = std::vector<TriangularOperand>;

Triangles triangles_of(const char* operation, const Factors& f) {
  const Operand& a = f.matrix.operand;
  require_square(operation, a);
  if (f.kind == FactorKind::qr) return {{a, Triangle::upper}};
  if (f.kind == FactorKind::lu) return {{a, Triangle::lower, true}, {a, Triangle::upper}};
  return {{a, Triangle::lower}, {adjoint(a), Triangle::upper}};
}

Term one_norms(const Operand& a) {
  return reduce_items(Reducer::max, reduce_items(Reducer::sum, apply(Op::abs, items_of(a)), Per::col));
}

Term exact_condition(const Factors& f, const Triangles& triangles) {
  Storage product = filled_out(triangles.front());
  if (triangles.size() == 2) product = matmul(product.operand, filled_out(triangles.back()).operand);
  const Storage inverted = f.kind == FactorKind::qr ? inverse(factor(triangles.front())) : inverse(f);
  return apply(Op::multiply, one_norms(product.operand), one_norms(inverted.operand));
}

/// A vector on the host. For a real matrix, its imaginary parts stay 0.
using HostVector = std::vector<std::complex<double>>;

/// The product of triangles, or its inverse, applied to vectors on the host.
class TriangleProduct {
 public:
  TriangleProduct(const Triangles& triangles, bool inverted)
      : triangles_(triangles),
        inverted_(inverted),
        x_(allocate(describe(first().type, 1, 1, 1, first().rows()), first().device)),
        wide_(allocate(describe(wide_type(first().type), 1, 1, 1, first().rows()), first().device)) {}

  std::int64_t order() const { return first().rows(); }

  HostVector times(HostVector v, bool by_adjoint = false) const {
    const Operand &x = x_.operand, &wide = wide_.operand;
    const Operand on_host = wrap(wide, v.data(), 0, 0, is_complex(x.type) ? 1 : 2, Device::cpu());
    transfer("rcond", wide, on_host);
    assign(x, cast(leaf(wide), x.type));
    for (std::size_t step = 0; step < triangles_.size(); ++step) {
      const TriangularOperand& next = triangles_[inverted_ != by_adjoint ? step : triangles_.size() - 1 - step];
      const TriangularOperand a = by_adjoint ? adjoint(next) : next;
      inverted_ ? trsm({1}, a, x) : gemm({1}, a, x, {0}, x);
    }
    assign(wide, cast(leaf(x), wide.type));
    transfer("rcond", on_host, wide);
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
  const auto size_of_product = [](const HostVector& y) {
    const double sum = std::accumulate(y.begin(), y.end(), 0.0, [](double s, auto e) { return s + std::abs(e); });
    return std::isnan(sum) ? std::numeric_limits<double>::infinity() : sum;
  };

  HostVector x(n, 1.0 / n);
  double best = 0;
  for (int step = 0; step < most_steps; ++step) {
    HostVector y = a.times(x);
    const double size = size_of_product(y);
    if (step > 0 && size <= best) break;
    best = size;
    for (auto& e : y) e = std::isnormal(std::abs(e)) ? e / std::abs(e) : 1;
    const HostVector slope = a.times(y, true);
    x.assign(n, 0);
    x[std::ranges::max_element(slope, {}, [](auto e) { return std::abs(e); }) - slope.begin()] = 1;
  }
  for (std::int64_t i = 0; i < n; ++i)
    x[i] = (i % 2 == 0 ? 1 : -1) * (1 + static_cast<double>(i) / (n - 1)) / (1.5 * n);
  return std::max(best, size_of_product(a.times(x)));
}

/// For each item, the product of its complex pivots over their sizes. Each step folds the list in half.
Term product_of_phases(const Operand& a) {
  const auto phase = [&](const Term& z) { return apply(Op::divide, z, cast(apply(Op::abs, z), a.type)); };
  if (a.empty()) return number(a.type, 1);
  Storage phases = stored_like(with_rank(range_of(a, row_axis, 0, 1), 3), phase(diagonals_of(a)));
  for (Operand& list = phases.operand; list.cols() > 1; list.shape[col_axis] -= list.cols() / 2) {
    const std::int64_t pairs = list.cols() / 2;
    const Operand front = range_of(list, col_axis, 0, pairs),
                  back = range_of(list, col_axis, list.cols() - pairs, pairs);
    assign(front, apply(Op::multiply, leaf(front), leaf(back)));
  }
  return phase(leaf(std::move(phases)));
}

}  // namespace

Storage rcond(const Factors& factors) {
  const Factors f = thin_part(factors);
  const Triangles triangles = triangles_of("rcond", f);
  const Operand& a = f.matrix.operand;
  const DType real = real_type(a.type);
  if (a.empty()) return one_for_each_item(a, real, number(real, 1));

  const Call call("rcond", a.device, a.bytes());
  const Term condition =
      a.rank == 3 || a.rows() <= largest_small_order
          ? exact_condition(f, triangles)
          : number(real, estimate_one_norm({triangles, false}) * estimate_one_norm({triangles, true}));
  const Term sound = apply(Op::equal, leaf(elements_as_items(f.status.operand)), number(DType::int32, 0));
  return one_for_each_item(a, real,
                           where(apply(Op::logical_and, sound, is_finite(condition)),
                                 apply(Op::divide, number(real, 1), condition), number(real, 0)));
}

Storage determinant(const Operand& a) {
  require_square("determinant", a);
  const Call call("determinant", a.device, a.bytes());
  return Rehearsal::of(a.device, [&] {
    const Factors f = factor(FactorKind::lu, a);
    const Operand& u = f.matrix.operand;
    Storage products = one_for_each_item(a, a.type);
    run_step(call, a.count(), steps::Determinants{values_of(u), values_of(products), integers_of(f.extra), a.rows()});
    return products;
  });
}

Storage log_determinant(const Factors& f) {
  const Operand a = thin_part(f).matrix.operand;
  const DType real = real_type(a.type);
  require_square("log_determinant", a);
  const Term sum = reduce_items(Reducer::sum, apply(Op::log, apply(Op::abs, diagonals_of(a))));
  return one_for_each_item(a, real, apply(Op::multiply, sum, number(real, f.kind == FactorKind::cholesky ? 2 : 1)));
}

// The pivots' own sign turns once for each pair of rows that the permutation has out of order.
Storage determinant_sign(const Factors& f) {
  const Operand& a = f.matrix.operand;
  const Operand column = rows_as_items(f.extra.operand);
  const Term reversed = apply(Op::less, leaf(transposed(column)), leaf(column));
  const Term later = apply(Op::less, index_along(reversed, row_axis), index_along(reversed, col_axis));
  const Term pivots = diagonals_of(a), zero = number(a.type, 0);
  const auto by_parity = [&](const Term& marks, const Term& value) {
    const Term odd = apply(Op::bit_and, reduce_items(Reducer::sum, marks), number(DType::int64, 1));
    return where(cast(odd, DType::boolean), apply(Op::negate, value), value);
  };
  const Term own =
      is_complex(a.type) ? product_of_phases(a) : by_parity(apply(Op::less, pivots, zero), number(a.type, 1));
  const Term singular = reduce_items(Reducer::any, apply(Op::equal, pivots, zero));
  return one_for_each_item(a, a.type, where(singular, zero, by_parity(apply(Op::logical_and, reversed, later), own)));
}

}  // namespace gable::detail
