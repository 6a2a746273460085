// Level 1, and products of dense matrices: single, batched and listed.
#include <gable/detail/blas.hpp>
#include <gable/precision.hpp>

#include <gtest/gtest.h>

#include "property/linear.hpp"
#include "support/machine.hpp"

namespace gable::test::property {
namespace {

TEST(Property, VectorRoutines) {
  check([](Scene& s) {
    s.specials = nonfinite;
    const std::string op = s.draw.kind("op", {"axpy", "scal", "dot", "dotu", "asum"});
    const Operand whole = s.any_shape(s.type("type", inexact));
    if (op == "axpy" || op == "scal") {
      const Scale alpha = s.scale("alpha", whole.type);
      const Array y = s.output("y", whole), x = op == "axpy" ? s.input("x", whole) : y;
      s.run([&] { op == "axpy" ? detail::axpy(alpha, x, y) : detail::scal(alpha, y); });
      return s.expect(
          y, op == "axpy" ? combined(alpha.value, x.values(), 1, y.values()) : scaled(alpha.value, y.values()), 4);
    }
    const Array x = s.input("x", whole), y = op == "asum" ? x : s.input("y", whole);
    const detail::Term result = op == "asum" ? detail::asum(x) : detail::dot(x, y, op == "dot");
    Values row = reshaped(x.values(), {1, 1, whole.size()}), column = reshaped(y.values(), {1, whole.size(), 1});
    if (op == "asum") {
      for (Entry& entry : row.entries) entry = Entry::of(std::abs(entry.value.real()) + std::abs(entry.value.imag()));
      column = Values(column.shape, Entry::of(1));
    }
    s.expect(detail::stored(result), op == "asum" ? detail::real_type(whole.type) : detail::computing_type(whole.type),
             product(op == "dot" ? conjugated(row) : row, column), 16);
  });
}

/// Products of 16-bit numbers may be written as floats.
DType draw_output_type(Scene& s, DType type) {
  return detail::is_half(type) && s.draw.kind("widens", 2) != 0 ? DType::float32 : type;
}

/// m, k and n. Long sums and tall outputs have kernels of their own, which sizes drawn one by one would seldom reach.
std::vector<int64_t> draw_product_sizes(Scene& s, bool is_gemv) {
  const int64_t form = s.draw.rarely("form", 3, 3), room = s.draw.largest_order(1);
  if (form == 0) return is_gemv ? s.draw.sizes({"m", "k"}, 4) : s.draw.sizes({"m", "k", "n"}, 1);
  if (form == 3) {
    const int64_t most = std::min<int64_t>(s.draw.largest_order(5), 20);
    return {16384 + s.draw.size("m", 300), s.draw.size("k", most), is_gemv ? 1 : s.draw.size("n", most)};
  }
  const int64_t least = form == 1 ? 32 : 0, most = form == 1 ? s.draw.largest_order(3) : 24;
  const int64_t m = least + s.draw.size("m", most), n = is_gemv ? 1 : least + s.draw.size("n", most);
  return {m, (form == 1 ? 256 : 4096) + s.draw.size("k", std::min<int64_t>(4 * room / (m * n + 1), 70'000)), n};
}

TEST(Property, MatrixProducts) {
  check([](Scene& s) {
    s.specials = nonfinite;
    const std::string op = s.draw.kind("op", {"gemm", "gemv", "gram", "matmul", "split"});
    const DType type = op == "split" ? DType::float32 : s.type("type", inexact);
    const PrecisionScope scope(op == "split" ? Precision::split : Precision::exact);
    if (op == "split") detail::override_tuning("split_precision.taken", 1);
    if (on_emulator()) detail::override_tuning("split_precision.cluster", 1);  // it has no clusters
    tune_dense(s);
    const std::vector<int64_t> sizes = draw_product_sizes(s, op == "gemv");
    const int64_t k = sizes[1], n = op == "gemv" ? 1 : sizes[2], m = op == "gram" ? std::min(sizes[0], n) : sizes[0];
    if (op == "matmul") {
      const Array a = s.input("a", matrix_of(type, m, k)), b = s.input("b", matrix_of(type, k, n));
      return s.expect(detail::matmul(a, b).operand, type, product(a.values(), b.values()), s.for_sum_of(k));
    }

    const DType out = draw_output_type(s, type);
    const Scale alpha = s.scale("alpha", type), beta = s.scale("beta", type);
    const Array c =
        s.output("c", op == "gemv" ? vector_of(out, m) : matrix_of(out, m, op == "gram" ? m : n), !beta.is_zero());
    // One factor may be very large and the other as small.
    s.magnitude = op == "gram" ? 1 : draw_magnitude(s, type);
    if (s.magnitude != 1) s.keep_apart();
    const Array a = s.input("a", matrix_of(type, m, k));
    s.magnitude = 1 / s.magnitude;
    Array b = a;
    if (op == "gram") {
      b.layout = s.draw.below("adjoint", 2) != 0 ? adjoint(a.layout) : transposed(a.layout);
    } else {
      b = s.input("b", op == "gemv" ? vector_of(type, k) : matrix_of(type, k, n));
    }
    s.run([&] { op == "gemv" ? detail::gemv(alpha, a, b, beta, c) : detail::gemm(alpha, a, b, beta, c); });
    const Real bound = op == "split" ? 32 + static_cast<Real>(k) / 100 : s.for_sum_of(k);
    expect_update(s, alpha, product(a.values(), columns_of(b)), beta, c, bound);
  });
}

TEST(Property, BatchedProducts) {
  check([](Scene& s) {
    s.specials = nonfinite;
    const bool is_gemv = s.draw.kind("op", {"gemm", "gemv"}) == "gemv";
    const DType type = s.type("type", inexact), out = draw_output_type(s, type);
    tune_dense(s);
    s.tune("dense.small.most_blocks", {2});
    const std::vector<int64_t> sizes = s.draw.sizes({"count", "m", "k", "n"}, 2);
    const int64_t count = sizes[0], m = sizes[1], k = sizes[2], n = is_gemv ? 1 : sizes[3];
    const auto items = [&](DType of, bool is_shared, int64_t rows, int64_t cols) {
      return is_shared ? matrix_of(of, rows, cols) : shaped(of, 3, {count, rows, cols});
    };
    const int64_t shared = s.draw.rarely("shared", 3, 2);
    const Scale alpha = s.scale("alpha", type), beta = s.scale("beta", type);
    const Array c = s.output("c", is_gemv ? matrix_of(out, count, m) : items(out, false, m, n), !beta.is_zero());
    const Array a = s.input("a", items(type, shared == 1, m, k));
    const Array b = s.input("b", !is_gemv      ? items(type, shared == 2, k, n)
                                 : shared == 2 ? vector_of(type, k)
                                               : matrix_of(type, count, k));
    s.run([&] { is_gemv ? detail::gemv(alpha, a, b, beta, c) : detail::gemm(alpha, a, b, beta, c); });
    const Values right = is_gemv ? reshaped(b.values(), {b.layout.rows(), k, 1}) : b.values();
    expect_update(s, alpha, product(a.values(), right), beta, c, s.for_sum_of(k));
  });
}

TEST(Property, ListedProducts) {
  check([](Scene& s) {
    s.specials = nonfinite;
    const bool is_gemv = s.draw.kind("op", {"gemm", "gemv"}) == "gemv";
    const DType type = s.type("type", inexact), out = draw_output_type(s, type);
    const Scale alpha = s.scale("alpha", type), beta = s.scale("beta", type);
    const int64_t count = s.draw.below("count", 5), most = s.draw.largest_order(3);
    std::vector<Array> a, b, c;
    for (int64_t i = 0; i < count; ++i) {
      const std::string tag = std::to_string(i);
      const int64_t m = s.draw.size("m" + tag, most), k = s.draw.size("k" + tag, most);
      const int64_t n = is_gemv ? 1 : s.draw.size("n" + tag, most);
      // The first input may lie on the output before, which is written first.
      a.push_back(s.input("a" + tag, matrix_of(type, m, k)));
      c.push_back(s.output("c" + tag, is_gemv ? vector_of(out, m) : matrix_of(out, m, n), !beta.is_zero()));
      b.push_back(s.input("b" + tag, is_gemv ? vector_of(type, k) : matrix_of(type, k, n)));
    }
    s.run([&] {
      detail::multiply_lists("gemm", alpha, {a.begin(), a.end()}, {b.begin(), b.end()}, beta, {c.begin(), c.end()});
    });
    for (int64_t i = 0; i < count; ++i) {
      expect_update(s, alpha, product(a[i].values(), columns_of(b[i])), beta, c[i], s.for_sum_of(a[i].layout.cols()));
    }
  });
}

}  // namespace
}  // namespace gable::test::property
