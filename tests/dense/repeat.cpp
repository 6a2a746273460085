#include <functional>

#include "common.hpp"

namespace gable::test {
namespace {

// Each job is large enough for many blocks or threads to share a sum, and they finish in another order each time.
TEST(Dense, EveryResultRepeatsToTheBit) {
  const int64_t rows = on_real_gpu() ? 1 << 20 : 6000;
  Generator random(7);
  const Matrix<float> a = random.normal<float>(rows, 24), b = random.normal<float>(rows, 24);
  const Matrix<float> small = random.normal<float>(24, 24);
  const auto wide = a.reshaped(rows / 8, 8 * 24);
  const auto items = a.reshaped(rows / 8, 8, 24);
  const auto single = [](const Scalar<float>& x) { return Vector<float>::full(1, x); };
  const auto flat = [](const auto& x) { return x.flat().clone(); };
  const std::pair<const char*, std::function<Vector<float>()>> jobs[] = {
      {"dot", [&] { return single(dot(a, b)); }},
      {"asum", [&] { return single(asum(a)); }},
      {"nrm2", [&] { return single(nrm2(a)); }},
      {"gemv", [&] { return matmul(a, small.row(0)); }},
      {"gemv down the columns", [&] { return matmul(a.t(), b.col(0)); }},
      {"gemv down wide columns", [&] { return matmul(wide.t(), b.flat().segment(0, wide.rows())); }},
      {"tall inner product", [&] { return flat(matmul(a.t(), b)); }},
      {"tall times small", [&] { return flat(matmul(a, small)); }},
      {"batched", [&] { return flat(matmul(items, items.t())); }}};
  for (const auto& [name, job] : jobs) {
    const Vector<float> first = job();
    for (int again = 0; again < (on_emulator() ? 1 : 4); ++again) EXPECT_TRUE(same_bits(job(), first)) << name;
  }
}

/// Multiplies when it is destroyed. A wrong result, or a crash, fails the process.
struct LastProduct {
  bool may_be_too_late;  ///< for the device's runtime, which is then an error

  ~LastProduct() {
    try {
      const auto a = Matrix<float>::full(40, 30, 1), b = Matrix<float>::full(30, 20, 2);
      if (matmul(a, b).to_vector() != std::vector<float>(800, 60)) std::puts("a wrong product");
    } catch (const Error& error) {
      if (!may_be_too_late) std::puts(error.what());
    }
  }
};

TEST(Teardown, AStaticObjectMayMultiplyInItsDestructor) {
  EXPECT_TRUE(passes_in_child([] {
    detail::override_tuning("dense.method", by_vendor);
    static const LastProduct before_the_device{true};
    const auto a = Matrix<float>::identity(50);
    static const LastProduct before_the_vendor{false};
    EXPECT_TRUE(equals(matmul(a, a), a));
    static const LastProduct after_both{false};
  }));
}

}  // namespace
}  // namespace gable::test
