// Factorizations and solves, judged by their residuals.
#include <gable/detail/factor.hpp>

#include <gtest/gtest.h>

#include "property/linear.hpp"

namespace gable::test::property {
namespace {

using detail::FactorKind;

void tune_factorizations(Scene& s) {
  tune_dense(s);
  s.tune("portable.panel_bytes", {2048});
  s.tune("factor.most_blocks", {2});
}

void require_orthonormal(const std::string& what, const Values& q, DType type) {
  require_residual(what + "ᴴ " + what, product(adjoint(q), q), identity(q.shape[2]), type, q.shape[1]);
}

/// One matrix, or each of a batch, that is regular but for one pivot, if that is drawn.
struct SquareSystem {
  FactorKind kind;
  Operand shape;
  Real magnitude;
  int64_t bad_item = -1, bad_pivot = -1;

  Values draw_values(Scene& s) {
    const int64_t n = shape.rows();
    const bool needs_no_help = kind == FactorKind::lu && s.draw.below("general", 2) != 0;
    Values a = needs_no_help
                   ? random_values(shape_of(shape), shape.type, Mix::uniform, tame, s.draw.below("seed", 1 << 16))
                   : dominant(s.random("a", shape));
    // A dominant matrix with its rows turned round needs every exchange.
    const int64_t turn = kind == FactorKind::lu && n > 0 ? s.draw.below("turn", n) : 0;
    for (auto item = a.entries.begin(); item != a.entries.end(); item += n * n) {
      std::rotate(item, item + turn * n, item + n * n);
    }
    if (const int64_t fault = shape.empty() ? 0 : s.draw.rarely("fault", 4, 3); fault != 0) {
      bad_item = s.draw.below("bad_item", shape.count());
      bad_pivot = s.draw.below("bad_pivot", n);
      for (int64_t i = 0; i < n; ++i) a[{bad_item, i, bad_pivot}].value = fault == 1 ? 0 : fault == 2 ? NAN : INFINITY;
    }
    return scaled(magnitude, kind == FactorKind::cholesky ? triangle(a, true) : a);
  }

  /// `factors` multiply to `a`, whose rows `order` permutes.
  void require_factors(const Values& a, const Values& factors, const Values& order) const {
    const Real scale = static_cast<Real>(shape.rows()) * one_norm(a);
    if (kind == FactorKind::cholesky) {
      return require_residual("L Lᴴ", product(factors, adjoint(factors)), a, shape.type, scale);
    }
    Values permuted = a;
    for (int64_t at = 0; at < a.size(); ++at) {
      const auto [item, i, j] = a.position(at);
      const Real row = order.entries[i].value.real();
      require(row >= 0 && row < static_cast<Real>(shape.rows()), "the permutation is out of range");
      permuted.entries[at] = a[{item, static_cast<int64_t>(row), j}];
      require(j >= i || std::abs(factors.entries[at].value) < 1.42, "a pivot was not the largest");
    }
    require_residual("L U", product(with_unit_diagonal(triangle(factors, true)), triangle(factors, false)), permuted,
                     shape.type, scale);
  }
};

TEST(Property, CholeskyAndLu) {
  check([](Scene& s) {
    const auto kind = static_cast<FactorKind>(s.draw.position_among("op", {"cholesky", "lu"}));
    const std::string then = s.draw.kind("then", {"solve", "solve_in_place", "inverse", "log_determinant"});
    const DType type = s.type("type", fields);
    tune_factorizations(s);
    const int rank = 2 + static_cast<int>(s.draw.below("batch", 2));
    const int64_t n = s.draw.size("n", s.draw.largest_order(3));
    const int64_t count = rank == 3 ? s.draw.size("count", 8192 / (n * n + 16) + 2) : 1;
    SquareSystem system{kind, shaped(type, rank, {count, n, n}), draw_magnitude(s, type)};
    const Array a = s.input("a", system.shape, system.draw_values(s));
    const bool of_vectors = s.draw.below("vectors", 2) != 0;
    const Shape columns{count, n, of_vectors ? 1 : s.draw.size("width", 70)};
    const Operand right = of_vectors ? shaped(type, rank - 1, {1, count, n}) : shaped(type, rank, columns);
    const Array b = then == "solve_in_place" ? s.output("b", right) : s.input("b", right);

    const detail::Factors f = detail::factor(kind, a);
    detail::Storage made;
    s.run([&] {
      if (then == "solve_in_place") return solve_in_place(f, b);
      made = then == "solve" ? solve(f, b) : then == "inverse" ? inverse(f) : log_determinant(f);
    });
    const Values x = then == "solve_in_place" ? s.result(b) : read(made.operand);

    Values status({1, 1, count});
    if (system.bad_item >= 0) status.entries[system.bad_item].value = system.bad_pivot + 1;
    require_close("the status", read(f.status.operand), status, DType::int32, 0);
    const Values all = kind == FactorKind::cholesky ? mirrored(triangle(a.values(), true), true) : a.values();
    const Values factors = read(f.matrix.operand), given = reshaped(b.values(), columns);
    const Values orders = kind == FactorKind::lu ? reshaped(read(f.extra.operand), {count, 1, n}) : factors;
    const Values solutions = then.starts_with("solve") ? reshaped(x, columns) : x;
    const Values conditions = then == "inverse" ? read(rcond(f).operand) : status;
    for (int64_t item = 0; item < count; ++item) {
      if (item == system.bad_item) {
        require(then != "inverse" || conditions.entries[item].value == Number(0), "rcond is not 0 after a bad pivot");
        continue;
      }
      const Values matrix = item_of(all, item);
      system.require_factors(matrix, item_of(factors, item), item_of(orders, item));
      if (then == "log_determinant") {
        Entry sum;
        for (int64_t i = 0; i < n; ++i) {
          const Real log = std::log(std::abs(factors[{item, i, i}].value)) * (kind == FactorKind::cholesky ? 2 : 1);
          sum = added(sum, {log, 1 + std::abs(log)}, type);
        }
        require_close(then, Values({1, 1, 1}, x.entries[item]), Values({1, 1, 1}, sum), detail::real_type(type), 16);
        continue;
      }
      const Values solution = item_of(solutions, item);
      if (then == "inverse" && n > 0) {
        // For a large matrix it is an estimate, which can only be too high.
        const Real exact = 1 / (one_norm(matrix) * one_norm(solution)),
                   ratio = conditions.entries[item].value.real() / exact;
        require(exact < 100 * limits_of(type).epsilon || (ratio > 0.9 && ratio < 10),
                "rcond is " + std::to_string(ratio) + " times the true one");
      }
      const Real least = static_cast<Real>(n) * limits_of(type).smallest / limits_of(type).epsilon;
      require_residual("A X", product(matrix, solution), then == "inverse" ? identity(n) : item_of(given, item), type,
                       static_cast<Real>(n) * (one_norm(matrix) * (one_norm(solution) + least) + least));
    }
  });
}

// It is here since it needs checking mode. A GPU pads the factor's columns, and works on several rows at once.
TEST(Cholesky, LeavesThePaddingOfItsFactorAlone) {
  Case plain = Case::parse("");
  Scene s(plain);
  const Operand square = matrix_of(DType::float32, 131, 131);
  const Array a = s.input("a", square, dominant(Values(shape_of(square))));
  EXPECT_NO_THROW(require_pivots(detail::factor(FactorKind::cholesky, a)));
  EXPECT_NO_THROW(s.finish());
}

/// `vectors` with each column scaled by its entry of `values`.
Values times_diagonal(Values vectors, const Values& values) {
  for (int64_t at = 0; at < vectors.size(); ++at)
    vectors.entries[at].value *= values[vectors.position(at)].value.real();
  return vectors;
}

void require_sorted(const Values& values, Real direction) {
  for (int64_t i = 1; i < values.size(); ++i) {
    require(direction * (values.entries[i].value - values.entries[i - 1].value).real() >= 0, "values are out of order");
  }
}

TEST(Property, OrthogonalFactorizations) {
  check([](Scene& s) {
    const std::string op = s.draw.kind("op", {"qr", "svd", "eigh", "least_squares"});
    const DType type = s.type("type", fields);
    tune_factorizations(s);
    const int64_t shorter = s.draw.size("n", s.draw.largest_order(3));
    const int64_t more = op == "eigh" ? 0 : s.draw.size("more", s.draw.largest_order(1) / (shorter * shorter + 16) / 2);
    const bool is_wide = s.draw.rarely("wide", 3) != 0;
    const Operand shape = matrix_of(type, shorter + (is_wide ? 0 : more), shorter + (is_wide ? more : 0));
    // Strides that repeat give matrices of low rank.
    const Real magnitude = draw_magnitude(s, type);
    const Array a = magnitude == 1 ? s.input("a", shape) : s.input("a", shape, scaled(magnitude, s.random("a", shape)));
    const Values matrix = op == "eigh" ? mirrored(triangle(a.values(), true), true) : a.values();
    const auto longer = static_cast<Real>(shorter + more);
    const Real least = longer * limits_of(type).smallest / limits_of(type).epsilon;
    const Real scale = longer * (one_norm(matrix) + least);

    if (op == "qr") {
      const detail::Factors f = detail::factor(FactorKind::qr, a);
      const Values q = read(f.extra.operand), r = read(f.matrix.operand);
      require_orthonormal("Q", q, type);
      require_close("R", r, filled(triangle(r, false)), type, 0);
      return require_residual("Q R", product(q, r), matrix, type, scale);
    }
    if (op == "least_squares") {
      const Operand right = matrix_of(type, shape.rows(), s.draw.size("width", 5));
      const Array b =
          s.input("b", right, scaled(magnitude, random_values(shape_of(right), type, Mix::uniform, tame, 1)));
      const Values x = read(detail::least_squares(a, b).operand), back = adjoint(matrix);
      if (one_norm(matrix) < least) return;  // the solution is out of range
      return require_residual("Aᴴ A X", product(back, product(matrix, x)), product(back, b.values()), type,
                              longer * one_norm(back) * (one_norm(matrix) * one_norm(x) + one_norm(b.values())));
    }
    const detail::Spectrum spectrum = op == "svd" ? detail::singular_triplets(a)
                                                  : detail::eigenpairs(a, detail::Vectors::thin, detail::Checking::yes);
    const Values values = read(spectrum.values.operand), u = read(spectrum.left.operand);
    const Values v = op == "svd" ? read(spectrum.right.operand) : u;
    require_sorted(values, op == "svd" ? -1 : 1);
    require_orthonormal("U", u, type);
    require_orthonormal("V", v, type);
    require_residual("U S Vᴴ", product(times_diagonal(u, values), adjoint(v)), matrix, type, scale);
  });
}

}  // namespace
}  // namespace gable::test::property
