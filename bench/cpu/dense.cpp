// Dense products on the CPU, beside OpenBLAS on as many threads.
#include <cblas.h>
#include <gable/detail/parallel.hpp>

#include <limits>

#include "harness/case.hpp"
#include "harness/data.hpp"

namespace gable::bench {
namespace {

template <class T>
void openblas_square(int n, const T* a, const T* b, T* c) {
  if constexpr (std::is_same_v<T, float>) {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, b, n, 0, c, n);
  } else {
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, b, n, 0, c, n);
  }
}

/// One large product has OpenBLAS's own threads, and a batch is a loop that Gable's threads share.
template <class T>
void measure_square_products(Case& c, std::int64_t count, int n) {
  openblas_set_num_threads(cpu_threads());
  const auto a = random_batch<T>(count, n, n, c.device()), b = random_batch<T>(count, n, n, c.device());
  auto out = zeros_like(a), expected = zeros_like(a);
  const auto vendor = [&](Batch<T>& result, std::int64_t grain) {
    const T *left = a.data(), *right = b.data();
    T* to = result.data();
    detail::parallel_ranges(count, grain, [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t at = first * n * n; at < last * n * n; at += n * n) {
        openblas_square(n, left + at, right + at, to + at);
      }
    });
  };
  vendor(expected, count);
  std::vector<Baseline> baselines = {{"OpenBLAS", [&] { vendor(out, 1024); }}};
  // On some processors each call takes a lock, and then a loop on one thread is the faster.
  if (count > 1) baselines.push_back({"OpenBLAS, serial", [&] { vendor(out, count); }});
  c.measure({.gable = [&] { count == 1 ? gemm(1, a[0], b[0], 0, out[0]) : gemm(1, a, b, 0, out); },
             .baselines = baselines,
             .flops = 2.0 * a.size() * n,
             .prepare = [&] { out = std::numeric_limits<T>::quiet_NaN(); },
             .error = [&] { return relative_error(out, expected); },
             .tolerance = 16 * std::numeric_limits<T>::epsilon()});
}

const bool cpu_products_added = [] {
  constexpr std::int64_t elements = 1 << 22;
  Register("cpu/gemm/square", [](Case& c) { measure_square_products<float>(c, 1, 2048); });
  Register("near/cpu/gemm/square_f64", [](Case& c) { measure_square_products<double>(c, 1, 1025); });
  Register("cpu/batched/gemm4", [](Case& c) { measure_square_products<float>(c, elements / 16, 4); });
  Register("near/cpu/batched/gemm4_f64", [](Case& c) { measure_square_products<double>(c, elements / 16, 4); });
  for (const int n : {3, 5, 7, 8, 11, 12, 16, 32}) {
    Register("near/cpu/batched/gemm" + std::to_string(n),
             [n](Case& c) { measure_square_products<float>(c, elements / (n * n), n); });
  }
  return true;
}();

}  // namespace
}  // namespace gable::bench
