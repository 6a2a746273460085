#include "eigen/sparse.hpp"

#include <limits>

#include "harness/case.hpp"
#include "harness/patterns.hpp"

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

const Pattern& cpu_stencil() { return stencil(100, Stencil::faces); }
const Pattern& cpu_graph() { return power_law(1 << 18); }

const Register cpu_sparse_cases[] = {
    {"cpu/spmm/stencil7_k8", cpu_spmm_case(cpu_stencil, 8)},
    {"near/cpu/spmm/stencil7_k7", cpu_spmm_case(cpu_stencil, 7)},
    {"near/cpu/spmm/stencil7_k64", cpu_spmm_case(cpu_stencil, 64)},
    {"near/cpu/spmm/graph_k8", cpu_spmm_case(cpu_graph, 8)},
};

}  // namespace
}  // namespace gable::bench
