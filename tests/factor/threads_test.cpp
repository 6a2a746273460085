// OpenBLAS has work areas for only so many callers.
#include <algorithm>
#include <cmath>
#include <latch>
#include <thread>

#include "problems.hpp"

namespace gable::test {
namespace {

TEST(ManyThreads, OfThePoolShareLapack) {
  if (on_gpu()) GTEST_SKIP() << "it is about the CPU";
  const auto body = [] {
    auto a = Batch<double>::identity(20000, 60);
    a += 1;
    // Each determinant is 1 + 60.
    EXPECT_LT(max(abs(try_lu(a).log_determinant() - std::log(61.0))), 1e-12);
  };
  EXPECT_EQ(run_in_child(body, {"GABLE_THREADS=96"}).status, 0);
}

TEST(ManyThreads, OfTheUserShareBlasAndLapack) {
  if (on_gpu()) GTEST_SKIP() << "it is about the CPU";
  const auto body = [] {
    constexpr int threads = 700;
    const Matrix<double> a = Matrix<double>::identity(200) + 1;
    std::latch ready(threads);
    std::vector<double> errors(threads, 1);
    std::vector<std::thread> running;
    running.reserve(threads);
    for (double& error : errors) {
      running.emplace_back([&] {
        ready.arrive_and_wait();
        error = max(abs(lu(a).solve(matmul(a, a)) - a));
      });
    }
    for (std::thread& thread : running) thread.join();
    EXPECT_LT(std::ranges::max(errors), 1e-9);
  };
  const auto [status, output] = run_in_child(body, {"GABLE_THREADS=1"});
  EXPECT_EQ(status, 0);
  EXPECT_EQ(output.find("OpenBLAS"), std::string::npos) << output;
}

}  // namespace
}  // namespace gable::test
