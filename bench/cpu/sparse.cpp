#include "eigen/sparse.hpp"

#include <limits>

#include "harness/case.hpp"
#include "harness/patterns.hpp"
#include "harness/sparse_checks.hpp"

namespace gable::bench {
namespace {

Register::Body cpu_spmm_case(const Pattern& (*pattern)(), int cols) {
  return [=](Case& c) {
    const auto a = random_sparse<float>(pattern(), c.device());
    const auto b = random_matrix<float>(a.cols(), cols, c.device());
    auto result = zeros_like(b);
    auto expected = zeros_like(b);
    const Job peer = [&] {
      eigen::spmm(static_cast<int>(a.rows()), a.offsets().data(), a.col_indices().data(), a.values().data(), b.data(),
                  expected.data(), cols, cpu_threads());
    };
    peer();
    c.measure({.gable = [&] { gemm(1, a, b, 0, result); },
               .baselines = {{"Eigen", peer}},
               .prepare = [&] { result = std::numeric_limits<float>::quiet_NaN(); },
               .error = [&] { return relative_error(result, expected); },
               .tolerance = 2e-5});
  };
}

Register::Body cpu_csrmv_case(const Pattern& (*pattern)()) {
  return [=](Case& c) {
    const auto a = random_sparse<double>(pattern(), c.device());
    const auto x = random_vector<double>(a.cols(), c.device());
    auto result = zeros_like(x), expected = zeros_like(x);
    const Job peer = [&] {
      eigen::spmv(static_cast<int>(a.rows()), a.offsets().data(), a.col_indices().data(), a.values().data(), x.data(),
                  expected.data(), cpu_threads());
    };
    peer();
    c.measure({.gable = [&] { gemv(1, a, x, 0, result); },
               .baselines = {{"Eigen", peer}},
               .prepare = [&] { result = std::numeric_limits<double>::quiet_NaN(); },
               .error = [&] { return relative_error(result, expected); },
               .tolerance = 1e-13});
  };
}

void cpu_cg_case(Case& c) {
  constexpr int iterations = 50;
  const auto a = poisson<double>(100);
  const auto b = random_vector<double>(a.rows(), c.device());
  auto x = zeros_like(b), expected = zeros_like(b);
  const Job peer = [&] {
    eigen::cg(static_cast<int>(a.rows()), a.offsets().data(), a.col_indices().data(), a.values().data(), b.data(),
              expected.data(), iterations, cpu_threads());
  };
  peer();
  c.measure({.gable = [&] { cg(a, b, x, {.tolerance = 0, .max_iterations = iterations, .check_symmetry = false}); },
             .baselines = {{"Eigen", peer}},
             .operations = iterations,
             .reset = [&] { x = 0; },
             .error = [&] { return relative_error(x, expected); },
             .tolerance = 1e-9});
}

Register::Body cpu_spgemm_case(const PatternSource& pattern) {
  return [=](Case& c) {
    const auto a = random_sparse<double>(pattern(), c.device());
    const auto peer = [&] {
      return eigen::square(static_cast<int>(a.rows()), a.offsets().data(), a.col_indices().data(), a.values().data());
    };
    CsrMatrix<double> product;
    c.measure({.gable = [&] { product = matmul(a, a); },
               .baselines = {{"Eigen", peer}},
               .error = [&] { return product_error(a, a, product, peer()); },
               .tolerance = 1e-13});
  };
}

const Pattern& cpu_stencil() { return stencil(100, Stencil::faces); }
const Pattern& cpu_graph() { return power_law(1 << 18); }

const Register cpu_sparse_cases[] = {
    {"cpu/spmm/stencil7_k8", cpu_spmm_case(cpu_stencil, 8)},
    {"cpu/lost/csrmv", cpu_csrmv_case(cpu_stencil)},
    {"cpu/lost/cg", cpu_cg_case},
    {"cpu/spgemm/stencil", cpu_spgemm_case([]() -> const Pattern& { return stencil(64, Stencil::faces); })},
    {"near/cpu/spgemm/graph", cpu_spgemm_case(made_by([] { return kronecker(12); }))},
    {"near/cpu/csrmv/graph", cpu_csrmv_case(cpu_graph)},
    {"near/cpu/spmm/stencil7_k7", cpu_spmm_case(cpu_stencil, 7)},
    {"near/cpu/spmm/stencil7_k64", cpu_spmm_case(cpu_stencil, 64)},
    {"near/cpu/spmm/graph_k8", cpu_spmm_case(cpu_graph, 8)},
};

}  // namespace
}  // namespace gable::bench
