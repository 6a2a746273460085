// Dense products, rank-1 updates and triangular solves.
#include <fmt/core.h>

#include "gpu/dense_product.hpp"
#include "harness/data.hpp"
#include "harness/random.hpp"
#include "harness/vendor.hpp"

namespace gable::bench {
namespace {

/// Adds a case of the scoreboard, and its neighbours in double, by columns and off alignment.
void add_with_neighbours(const std::string& name, const DenseProduct& product) {
  Register(name, product.form == DenseProduct::gram ? product.against_syrk() : product);
  Register("near/" + name + "_f64", product.in_double());
  Register("near/" + name + "_columns", product.by_columns());
  Register("near/" + name + "_offset", product.unaligned());
}

const bool dense_products_added = [] {
  constexpr std::int64_t rows = 1 << 22;
  Register("gpu/gemm/square", square_product(8192));
  Register("gpu/gemm/square_f64", square_product(8192).in_double());
  Register("near/gpu/gemm/square_odd", square_product(4099));
  Register("near/gpu/gemm/square_small", square_product(64));
  Register("near/gpu/syrk/wide64", gram_product(64, 8192).against_syrk());

  add_with_neighbours("gpu/syrk/tall40", gram_product(rows, 40));
  add_with_neighbours("gpu/syrk/tall13", gram_product(2 * rows, 13));
  Register("near/gpu/syrk/tall41", gram_product(rows - 3, 41));
  Register("near/gpu/syrk/square", gram_product(8192, 8192).against_syrk());

  for (const int n : {8, 40}) {
    add_with_neighbours(fmt::format("gpu/gemm/tall_inner{}", n), inner_product(rows, n, n));
    add_with_neighbours(fmt::format("gpu/gemm/tall_apply{}", n), {rows, n, n});
    Register(fmt::format("near/gpu/gemm/tall_inner{}", n - 1), inner_product(rows + 5, n - 1, n - 1));
    Register(fmt::format("near/gpu/gemm/tall_apply{}", n - 1), DenseProduct{rows + 5, n - 1, n - 1});
  }
  Register("near/gpu/gemm/tall_apply40_adding", DenseProduct{rows, 40, 40}.adding());

  add_with_neighbours("gpu/gemv/square", {16384, 1, 16384});
  add_with_neighbours("gpu/gemv/tall8", {4 * rows, 1, 8});
  Register("near/gpu/gemv/square_odd", DenseProduct{16383, 1, 16381});
  Register("near/gpu/gemv/tall8_t", inner_product(4 * rows, 8, 1));

  for (const int n : {3, 16, 32}) add_with_neighbours(fmt::format("gpu/batched/gemm{}", n), batched_product(n, n, n));
  Register("gpu/batched/gemm8", batched_product(8, 8, 8));
  Register("gpu/batched/gemm8_f64", batched_product(8, 8, 8).in_double());
  Register("near/gpu/batched/gemm8_adding", batched_product(8, 8, 8).adding());
  for (const int n : {7, 17, 31}) Register(fmt::format("near/gpu/batched/gemm{}", n), batched_product(n, n, n));
  return true;
}();

template <class T>
void measure_ger(Case& c, int n) {
  const auto x = random_vector<T>(n, c.device()), y = random_vector<T>(n, c.device());
  auto a = Matrix<T>::zeros(n, n), expected = Matrix<T>::full(n, n, 1);
  const auto vendor = [&](Matrix<T>& to) {
    const T alpha = 0.5;
    check(for_type<T>(cublasSger, cublasDger)(cublas(), n, n, &alpha, y.data(), 1, x.data(), 1, to.data(), n));
  };
  vendor(expected);
  c.measure({.gable = [&] { ger(0.5, x, y, a); },
             .baselines = {{"cuBLAS", [&] { vendor(a); }}},
             .bytes = 2.0 * sizeof(T) * (a.size() + n),
             .prepare = [&] { a = 1; },
             .error = [&] { return relative_error(a, expected); },
             .tolerance = 4 * std::numeric_limits<T>::epsilon()});
}

const Register ger_case("gpu/ger", [](Case& c) { measure_ger<float>(c, 16384); });
const Register odd_ger_case("near/gpu/ger_odd", [](Case& c) { measure_ger<float>(c, 16383); });
const Register double_ger_case("near/gpu/ger_f64", [](Case& c) { measure_ger<double>(c, 8192); });

/// L⁻¹ B, or with `on_right` B L⁻ᵀ.
template <class T>
void measure_trsm(Case& c, int n, int sides, bool on_right = false) {
  auto l = random_matrix<T>(n, n, c.device(), -1.0 / n, 1.0 / n);
  l.diagonal() += 1;
  const auto b = random_matrix<T>(on_right ? sides : n, on_right ? n : sides, c.device());
  auto x = b.clone(), expected = b.clone();
  // By columns, these matrices are their transposes.
  const auto vendor = [&](Matrix<T>& to) {
    const T one = 1;
    check(for_type<T>(cublasStrsm, cublasDtrsm)(cublas(), on_right ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT,
                                                CUBLAS_FILL_MODE_UPPER, on_right ? CUBLAS_OP_T : CUBLAS_OP_N,
                                                CUBLAS_DIAG_NON_UNIT, to.cols(), to.rows(), &one, l.data(), n,
                                                to.data(), to.cols()));
  };
  vendor(expected);
  c.measure({.gable = [&] { on_right ? trsm(1, x, lower(l).t()) : trsm(1, lower(l), x); },
             .baselines = {{"cuBLAS", [&] { vendor(x); }}},
             .flops = 1.0 * n * n * sides,
             .reset = [&] { x = b.view(); },
             .error = [&] { return relative_error(x, expected); },
             .tolerance = 100 * std::numeric_limits<T>::epsilon()});
}

const Register trsm_case("gpu/trsm", [](Case& c) { measure_trsm<float>(c, 8192, 8192); });
const Register right_trsm_case("near/gpu/trsm_right", [](Case& c) { measure_trsm<float>(c, 8192, 8192, true); });
const Register odd_trsm_case("near/gpu/trsm_odd", [](Case& c) { measure_trsm<float>(c, 3001, 3001); });
const Register small_trsm_case("near/gpu/trsm_small", [](Case& c) { measure_trsm<float>(c, 1100, 1100); });
const Register double_trsm_case("near/gpu/trsm_f64", [](Case& c) { measure_trsm<double>(c, 4096, 4096); });
const Register few_trsm_case("near/gpu/trsm_few", [](Case& c) { measure_trsm<float>(c, 4096, 4); });
const Register leaf_trsm_case("near/gpu/trsm_leaf", [](Case& c) { measure_trsm<float>(c, 128, 8192); });
const Register tiny_trsm_case("near/gpu/trsm_tiny", [](Case& c) { measure_trsm<float>(c, 10, 10); });
const Register tall_trsm_case("near/gpu/trsm_tall", [](Case& c) { measure_trsm<float>(c, 40, 1 << 20, true); });

const RandomFamily random_trsm("trsm", [](Draw& draw) -> Register::Body {
  const auto n = static_cast<int>(draw.size(16, 6000)), sides = static_cast<int>(draw.size(1, 6000));
  draw.note("{}_sides{}", n, sides);
  const bool on_right = draw.noted(draw.chance(0.3), "right");
  return [=, measure = draw.in_double() ? measure_trsm<double> : measure_trsm<float>](Case& c) {
    measure(c, n, sides, on_right);
  };
});

}  // namespace
}  // namespace gable::bench
