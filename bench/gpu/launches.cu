#include "harness/case.hpp"
#include "harness/data.hpp"
#include "harness/vendor.hpp"

// What a statement costs the host.
namespace gable::bench {
namespace {

__global__ void empty_kernel() {}

const Register small_statement("gpu/fused/small", [](Case& bench) {
  constexpr int statements = 5000;
  const auto a = random_matrix<float>(64, 64, bench.device());
  const auto b = random_matrix<float>(64, 64, bench.device());
  auto c = zeros_like(a);
  const auto repeat_statement = [&] {
    for (int i = 0; i < statements; ++i) c = a * b + c;
  };
  const auto repeat_launch = [] {
    for (int i = 0; i < statements; ++i) empty_kernel<<<1, 32>>>();
    check(cudaGetLastError());
  };
  bench.measure({.gable = repeat_statement,
                 .baselines = {{"empty launches", repeat_launch}},
                 .clock = Clock::host,
                 .operations = statements,
                 .prepare = [&] { c = 0; },
                 .error = [&] { return relative_error(c, statements * a * b); },
                 .tolerance = 1e-4});  // 5000 roundings
});

}  // namespace
}  // namespace gable::bench
