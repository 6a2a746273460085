// The paths of Gable's own BLAS that small operands do not take by themselves. The other files reach the rest when the
// suite runs on HIP, with GABLE_VENDOR_LIBRARIES=0, or on the emulator with warps of 64.
#include <gable/detail/vendor_libraries.hpp>

#include "common.hpp"
#include "support/complex.hpp"

namespace gable::test {
namespace {

struct PortableBlas : testing::Test {
  void SetUp() override {
    if (!on_gpu()) GTEST_SKIP() << "it needs a GPU";
  }
  detail::WithoutVendorLibraries portable;
};

TEST_F(PortableBlas, LargeTilesTakeEveryLayoutAndEdge) {
  const Tuning tuning{{"dense.method", by_vendor}, {"portable.large_tiles", 1}, {"portable.wide_tiles", 0}};
  for (const Arrangement a : {row_major, col_major}) {
    for (const Arrangement b : {row_major, col_major})
      check_gemm<float>({132, 260, 20, a, b, col_major, a == b ? 0 : 0.5});
  }
  check_gemm<float>({257, 131, 11, padded, offset, padded, -1});
  check_gemm<float>({130, 50, 1});
  check_gemm<double>({130, 132, 18, row_major, row_major, row_major, 2});
  detail::override_tuning("portable.wide_tiles", 1);
  check_gemm<float>({132, 260, 20});
}

TEST_F(PortableBlas, LargeTilesConjugate) {
  const Tuning tuning{{"dense.method", by_vendor}, {"portable.large_tiles", 1}};
  const SampleMatrix<std::complex<float>> a(10, 130), b(10, 70), c(130, 70);
  gemm(std::complex<float>(1, 2), a.adjoint(), b, std::complex<float>(0, 1), c);
  EXPECT_TRUE(matches(c, complex_product({1, 2}, adjoint(a.initial()), b.initial(), {0, 1}, c.initial())));
}

TEST_F(PortableBlas, TilesSpanSeveralBandsAndLaunches) {
  const Tuning tuning{{"dense.method", by_vendor}, {"portable.large_tiles", 0}, {"portable.most_blocks", 7}};
  check_gemm<float>({1100, 70, 3, col_major, col_major, col_major, 1});
}

TEST_F(PortableBlas, LongSumsAreCutIntoPieces) {
  const Tuning tuning{{"dense.method", by_vendor}};
  for (const Arrangement a : {row_major, col_major}) {
    check_gemm<float>({9, 70, 1001, a, row_major, row_major, 0.5});
    check_gemm<float>({3, 1, 40001, a});
  }
}

TEST_F(PortableBlas, AVectorsSumsGetMoreLanesInASmallMatrix) {
  for (const int64_t terms : {700, 2049, 8200}) check_gemm<float>({19, 1, terms, col_major, padded, row_major, 0.5});
}

TEST_F(PortableBlas, ATriangleOfTheOutputLeavesTheOtherAlone) {
  for (const auto& [large, n, k] : {std::tuple{1, 260, 4}, {0, 150, 3}, {0, 20, 700}}) {
    const Tuning tuning{{"dense.method", by_vendor}, {"portable.large_tiles", large}, {"portable.wide_tiles", 0}};
    for (const bool is_lower : {true, false}) {
      const SampleMatrix<float> a(n, k), c(n, n);
      syrk(2, a, -1, triangle_of<float>(c, is_lower));
      const Reference& x = a.initial();
      EXPECT_TRUE(matches(c, in_triangle(product(2, x, x.t(), -1, c.initial()), c.initial(), is_lower))) << n;
    }
  }
}

TEST_F(PortableBlas, ALargeSymmetricMatrixIsHalvedAndReadInOneTriangle) {
  const Tuning tuning{{"portable.largest_copy", 16}};
  constexpr int64_t n = 70;
  for (const bool is_lower : {true, false}) {
    Reference whole = random_reference(detail::DType::float32, 1, n, n), half = whole;
    for (int64_t e = 0; e < n * n; ++e) {
      if (is_lower ? e % n <= e / n : e % n >= e / n) continue;
      whole[e] = whole(e % n, e / n);
      half[e] = not_a_number;
    }
    const SampleMatrix<float> a(half), b(n, 5), c(n, 5);
    gemm(2, symmetric(triangle_of<float>(a, is_lower)), b, 0.5, c);
    EXPECT_TRUE(matches(c, product(2, whole, b.initial(), 0.5, c.initial())));
  }
}

}  // namespace
}  // namespace gable::test
