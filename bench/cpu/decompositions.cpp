#include <gable/detail/parallel.hpp>

#include <limits>

#include "harness/case.hpp"
#include "harness/data.hpp"

// OpenBLAS has LAPACK in it.
extern "C" void sgesvd_(const char* left, const char* right, const int* m, const int* n, float* a, const int* lda,
                        float* s, float* u, const int* ldu, float* vt, const int* ldvt, float* work, const int* size,
                        int* info, std::size_t, std::size_t);

namespace gable::bench {
namespace {

void small_svds(Case& c, int n, std::int64_t count) {
  auto a = random_batch<float>(count, n, n, c.device());
  auto copy = a.clone(), u = zeros_like(a), vt = zeros_like(a);
  auto values = Matrix<float>::zeros(count, n, c.device());
  const auto loop = [&](std::int64_t grain) -> Job {
    return [&, grain] {
      detail::parallel_ranges(count, grain, [&](std::int64_t first, std::int64_t last) {
        constexpr int size = 1024;
        float work[size];
        int info = 0;
        for (std::int64_t k = first, at = k * n * n; k < last; ++k, at += std::int64_t{n} * n) {
          sgesvd_("S", "S", &n, &n, copy.data() + at, &n, values.data() + k * n, u.data() + at, &n, vt.data() + at, &n,
                  work, &size, &info, 1, 1);
        }
      });
    };
  };
  BatchSvd<float> found;
  const auto error = [&] {
    const Batch<float> scaled = found.u() * found.s().reshaped(count, 1, n);
    return relative_error(matmul(scaled, found.v().t()), a) +
           max(abs(matmul(found.u().t(), found.u()) - Matrix<float>::identity(n))).value();
  };
  // On some processors OpenBLAS takes a lock for each call, and then a loop on one thread is the faster.
  c.measure({.gable = [&] { found = {}, found = svd(a); },
             .baselines = {{"LAPACK", loop(1024)}, {"LAPACK, serial", loop(count)}},
             .reset = [&] { copy.copy_from(a); },
             .prepare = [&] { a *= -1; },
             .error = error,
             .tolerance = 30.0 * n * std::numeric_limits<float>::epsilon()});
}

const Register small_svd_cases[] = {{"cpu/items/svd3", [](Case& c) { small_svds(c, 3, 1 << 18); }},
                                    {"near/cpu/items/svd12", [](Case& c) { small_svds(c, 12, 1 << 13); }}};

}  // namespace
}  // namespace gable::bench
