// Triangular, symmetric and Hermitian operands, dense or packed, and the updates of rank 1, k and 2k.
#include <gable/detail/factor.hpp>
#include <gable/detail/packed.hpp>

#include <gtest/gtest.h>

#include "property/linear.hpp"

namespace gable::test::property {
namespace {

using detail::Triangle;

Triangle triangle_named(bool lower) { return lower ? Triangle::lower : Triangle::upper; }

int64_t draw_order(Scene& s) { return s.draw.size("n", s.draw.largest_order(2) / 3); }

/// The matrix that a triangle of `a` stands for.
Values as_triangular(const Values& a, bool lower, bool unit) {
  return unit ? with_unit_diagonal(triangle(a, lower)) : triangle(a, lower);
}

TEST(Property, StructuredProducts) {
  check([](Scene& s) {
    const std::string structure = s.draw.kind("structure", {"triangular", "unit", "symmetric", "hermitian"});
    const bool unit = structure == "unit", is_triangular = unit || structure == "triangular";
    // BLAS may multiply by the zeros of a triangle, which would spread a NaN.
    s.specials = is_triangular ? tame : nonfinite;
    const DType type = s.type("type", fields);
    tune_dense(s);
    const int64_t n = draw_order(s);
    const bool lower = s.draw.below("upper", 2) == 0;
    const Beside beside(s, type, n);
    const Scale alpha = s.scale("alpha", type), beta = s.scale("beta", type);
    const Array c = s.output("c", beside.shape, !beta.is_zero()), b = s.input("b", beside.shape);
    const Operand square = matrix_of(type, n, n);
    const Array a = s.draw.rarely("a.whole", 3) != 0
                        ? s.input("a", square)
                        : s.input("a", square, triangle(s.random("a", square), lower, unit));
    s.run([&] {
      const auto multiply = [&](const auto& matrix) {
        beside.on_left ? detail::gemm(alpha, b, matrix, beta, c) : detail::gemm(alpha, matrix, b, beta, c);
      };
      const detail::TriangularOperand part{a, triangle_named(lower), unit};
      is_triangular ? multiply(part) : multiply(detail::symmetric(part, structure == "hermitian"));
    });
    const Values part = as_triangular(a.values(), lower, unit);
    const Values matrix = is_triangular ? part : mirrored(part, structure == "hermitian");
    expect_update(s, alpha, beside.times(matrix, b.values()), beta, c, s.for_sum_of(n));
  });
}

TEST(Property, TriangularSolves) {
  check([](Scene& s) {
    const bool is_batch = s.draw.kind("op", {"trsm", "batched trsm"}) != "trsm";
    const DType type = s.type("type", fields);
    tune_dense(s);
    const int64_t n = is_batch ? s.draw.size("n", s.draw.largest_order(3)) : draw_order(s);
    const int64_t count = is_batch ? s.draw.size("count", 4096 / (n * n + 8) + 3) : 1;
    const bool lower = s.draw.below("upper", 2) == 0, unit = s.draw.rarely("unit", 3) != 0;
    const Beside beside(s, type, n);
    Operand right = beside.shape;
    const bool by_rows = is_batch && right.rank == 1;
    if (is_batch) right = by_rows ? matrix_of(type, count, n) : shaped(type, 3, {count, n, s.draw.size("columns", 70)});
    const Scale alpha = s.scale("alpha", type);
    const Operand square = shaped(type, is_batch ? 3 : 2, {count, n, n});
    const Values easy = triangle(easy_to_solve(s, square), lower, unit);
    s.magnitude = unit ? 1 : draw_magnitude(s, type);
    const Array b = s.output("b", right), a = s.input("a", square, scaled(s.magnitude, easy));
    s.run([&] {
      const detail::TriangularOperand part{a, triangle_named(lower), unit};
      if (is_batch) return detail::trsm_each(alpha, part, b);
      beside.on_left ? detail::trsm(alpha, b, part) : detail::trsm(alpha, part, b);
    });
    const Values matrix = as_triangular(a.values(), lower, unit), x = s.result(b);
    const Values image = is_batch ? product(matrix, by_rows ? reshaped(x, {count, n, 1}) : x) : beside.times(matrix, x);
    require_solved(reshaped(image, x.shape), alpha, b.values(), type, s.for_sum_of(n));
  });
}

/// A Bᵀ. In a symmetric update of rank 1, BLAS may skip a zero, so its product with a NaN or an infinity is anything.
Values symmetric_update(const Values& a, const Values& b) {
  Values result = product(a, transposed(b));
  for (int64_t at = 0; a.shape[2] == 1 && at < result.size(); ++at) {
    const auto [item, i, j] = result.position(at);
    const bool has_zero = a.entries[i].value == Number(0) || b.entries[j].value == Number(0);
    if (has_zero && !is_finite(result.entries[at].value)) result.entries[at].role = Entry::unspecified;
  }
  return result;
}

TEST(Property, RankUpdates) {
  check([](Scene& s) {
    s.specials = nonfinite;
    const std::string op = s.draw.kind("op", {"syrk", "syr2k", "syr", "ger"});
    const bool hermitian = s.draw.kind("conjugates", 2) != 0, of_vectors = op == "syr" || op == "ger";
    const DType type = s.type("type", fields);
    const bool widens = op == "syrk" && type == DType::float32 && s.draw.kind("widens", 3) == 2;
    const DType out = widens ? DType::float64 : type, real = hermitian ? detail::real_type(out) : out;
    tune_dense(s);
    const std::vector<int64_t> sizes = s.draw.sizes({"n", "k", "m"}, 1);
    const int64_t n = std::min(sizes[0], sizes[2] + 40), k = of_vectors ? 1 : sizes[1];
    const int64_t cols = op == "ger" ? sizes[1] : n, part = op == "ger" ? 0 : s.draw.below("part", 3);
    const Scale alpha = s.scale("alpha", op == "syr2k" || op == "ger" ? out : real);
    const Scale beta = of_vectors ? Scale{1, {1}} : s.scale("beta", real);
    const Array c = s.output("c", matrix_of(out, n, cols), !beta.is_zero());
    const Array a = s.input("a", of_vectors ? vector_of(type, n) : matrix_of(type, n, k));
    const Array b = op == "ger"     ? s.input("b", vector_of(type, cols))
                    : op == "syr2k" ? s.input("b", matrix_of(type, n, k))
                                    : a;
    s.run([&] {
      if (op == "ger") return detail::ger(alpha, a, b, c, hermitian);
      const auto update = [&](const auto& target) {
        if (op == "syr") return detail::syr(alpha, a, target, hermitian);
        op == "syrk" ? detail::syrk(alpha, a, beta, target, hermitian)
                     : detail::syr2k(alpha, a, b, beta, target, hermitian);
      };
      part == 0 ? update(Operand(c)) : update(detail::TriangularOperand{c, triangle_named(part == 1)});
    });

    const auto across = [&](const Values& x) { return hermitian ? adjoint(x) : transposed(x); };
    const Values half = part == 0 ? product(columns_of(a), across(columns_of(b)))
                                  : symmetric_update(columns_of(a), transposed(across(columns_of(b))));
    const bool real_diagonal = hermitian && op != "ger" && !((alpha.factor.is(0) || k == 0) && beta.factor.is(1));
    const Values old = real_diagonal ? with_real_diagonal(c.values()) : c.values();
    Values expected = combined(alpha.value, half, beta.value, old);
    if (op == "syr2k") expected = combined(hermitian ? std::conj(alpha.value) : alpha.value, across(half), 1, expected);
    if (real_diagonal) expected = with_real_diagonal(expected);
    s.expect(c, part == 0 ? expected : triangle(expected, part == 1), s.for_sum_of(2 * k));
  });
}

Values packed_elements(const Values& a) {
  Values elements({1, 1, 0});
  for (const Entry& entry : triangle(filled(a), true).entries) {
    if (entry.role != Entry::absent) elements.entries.push_back(entry);
  }
  return reshaped(elements, {1, 1, elements.size()});
}

/// The matrix that `p` stands for, given its elements.
Values unpacked_values(const detail::PackedOperand& p, const Values& elements) {
  Values a = triangle(Values({1, p.n, p.n}), true);
  auto next = elements.entries.begin();
  for (Entry& entry : a.entries) entry = entry.role == Entry::absent ? entry : *next++;
  if (p.packing == detail::Packing::symmetric) return mirrored(a, false);
  return as_triangular(p.transposed ? transposed(a) : a, !p.transposed, p.unit);
}

TEST(Property, PackedProductsAndSolves) {
  check([](Scene& s) {
    const std::string op = s.draw.kind("op", {"symmetric", "triangular", "solve", "unpack"});
    const DType type = s.type("type", reals);
    s.specials = op == "symmetric" || op == "unpack" ? nonfinite : tame;
    s.tune("packed.small", {0});
    detail::PackedOperand p{.n = draw_order(s)};
    if (op == "unpack" ? s.draw.below("triangular", 2) != 0 : op != "symmetric") {
      p = {{}, p.n, detail::Packing::triangular, s.draw.below("transposed", 2) != 0, s.draw.rarely("unit", 3) != 0};
    }
    const Operand square = matrix_of(type, p.n, p.n), flat = vector_of(type, detail::packed_size(p.n));
    const Beside beside(s, type, p.n);
    const Scale alpha = op == "solve" && beside.shape.rank == 1 ? Scale{1, {1}} : s.scale("alpha", type);
    const Scale beta = s.scale("beta", type);
    const Array c = s.output("c", op == "unpack" ? square : beside.shape, op == "solve" || !beta.is_zero());
    const Array b = op == "solve" || op == "unpack" ? c : s.input("b", beside.shape);
    const Array a = op == "solve" ? s.input("p", flat, packed_elements(easy_to_solve(s, square))) : s.input("p", flat);
    p.elements = a;
    s.run([&] {
      if (op == "unpack") return unpack(p, c);
      if (beside.shape.rank == 1) return op == "solve" ? tpsv(p, c) : gemv("gemv", alpha, p, b, beta, c);
      if (op == "solve") return beside.on_left ? trsm(alpha, c, p) : trsm(alpha, p, c);
      beside.on_left ? gemm(alpha, b, p, beta, c) : gemm(alpha, p, b, beta, c);
    });
    const Values matrix = unpacked_values(p, a.values());
    if (op == "unpack") return s.expect(c, filled(matrix), 0);
    if (op == "solve")
      return require_solved(beside.times(matrix, s.result(c)), alpha, c.values(), type, s.for_sum_of(p.n));
    expect_update(s, alpha, beside.times(matrix, b.values()), beta, c, s.for_sum_of(p.n));
  });
}

TEST(Property, PackedUpdates) {
  check([](Scene& s) {
    s.specials = nonfinite;
    const std::string op = s.draw.kind("op", {"spr", "spr2", "syrk", "pack"});
    const DType type = s.type("type", reals);
    const DType in = (op == "spr" || op == "syrk") && s.draw.kind("widens", 3) == 2 ? DType::float32 : type;
    const int64_t n = draw_order(s);
    const int64_t k =
        op == "syrk" ? s.draw.size("k", std::min<int64_t>(s.draw.largest_order(1) / (n * n + 8), 5000)) : 1;
    const Scale alpha = s.scale("alpha", type), beta = op == "syrk" ? s.scale("beta", type) : Scale{1, {1}};
    const Array c = s.output("p", vector_of(type, detail::packed_size(n)), !beta.is_zero());
    const Array a = s.input("a", op == "pack"   ? matrix_of(in, n, n)
                                 : op == "syrk" ? matrix_of(in, n, k)
                                                : vector_of(in, n));
    const Array b = op == "spr2" ? s.input("b", vector_of(in, n)) : a;
    s.run([&] {
      const detail::PackedOperand p{c, n};
      if (op == "pack") return pack(a, p);
      op == "syrk" ? syrk(alpha, a, beta, p) : op == "spr" ? spr(alpha, a, p) : spr2(alpha, a, b, p);
    });
    if (op == "pack") return s.expect(c, packed_elements(a.values()), 0);
    const Values half = symmetric_update(columns_of(a), columns_of(b));
    expect_update(s, alpha, packed_elements(combined(1, half, op == "spr2" ? 1 : 0, transposed(half))), beta, c,
                  s.for_sum_of(k));
  });
}

}  // namespace
}  // namespace gable::test::property
