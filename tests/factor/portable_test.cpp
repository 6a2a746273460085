// The paths of Gable's own LAPACK that small operands do not take by themselves. The other files reach the rest when
// the suite runs on HIP, with GABLE_VENDOR_LIBRARIES=0, or on the emulator with warps of 64.
#include <gable/detail/tuning.hpp>
#include <gable/detail/vendor_libraries.hpp>

#include <cmath>

#include "problems.hpp"

namespace gable::test {
namespace {

struct PortableLapack : testing::Test {
  void SetUp() override {
    if (!on_gpu()) GTEST_SKIP() << "it needs a GPU";
  }
  void TearDown() override { detail::reset_tuning(); }
  detail::WithoutVendorLibraries portable;
};

TEST_F(PortableLapack, CholeskyTakesOneMatrixOrABatchOfSeveralPanels) {
  Reference whole = positive_definite(2, 135, 1e6);
  const auto expect_factors = [](const auto& factors, const Reference& a) {
    const Reference l = factors.l();
    EXPECT_TRUE(equals(factors.l(), lower_part(l)));
    EXPECT_TRUE(reproduces(type_of<double>, times(l, l.t()), a));
  };
  expect_factors(cholesky(SampleBatch<double>(whole)), whole);
  expect_factors(cholesky(SampleMatrix<double>(whole.item(0))), whole.item(0));

  whole(1, 70, 70) = 0;
  EXPECT_ERROR(NumericalError, cholesky(SampleBatch<double>(whole)), "item 1", "pivot 70");
}

TEST_F(PortableLapack, LuPivotsInPanelsThatSharedMemoryDoesNotHold) {
  const int64_t n = on_emulator() ? 75 : 1100;
  detail::override_tuning("portable.panel_bytes", n * 20);
  detail::override_tuning("large.own_lu", n);
  const SampleMatrix<float> a(n, n), b(n, 2);
  const Lu<float> factors = lu(a);
  EXPECT_TRUE(solves(type_of<float>, a, factors.solve(b), b));
  EXPECT_EQ(max(abs(factors.l())).value(), 1);
}

TEST_F(PortableLapack, QrHasSeveralBlocksOfReflectors) {
  for (const auto& [rows, cols] : {std::pair{300, 135}, {130, 150}, {on_emulator() ? 4200 : 100000, 3}}) {
    const SampleMatrix<float> a(rows, cols);
    const Qr<float> factors = qr(a);
    EXPECT_TRUE(is_orthonormal(type_of<float>, factors.q())) << rows;
    EXPECT_TRUE(reproduces(type_of<float>, times(factors.q(), factors.r()), a)) << rows;
  }
}

TEST_F(PortableLapack, QrTakesColumnsWhoseSquaresAreOutOfRange) {
  const Reference plain = random_reference(type_of<double>, 1, 20, 3);
  const Reference scales = Reference::from_rows({{0x1p900, 0x1p-900, 1}});
  const Qr<double> expected = qr(SampleMatrix<double>(plain));
  const Qr<double> scaled = qr(SampleMatrix<double>(scale_columns(plain, scales)));
  EXPECT_TRUE(reproduces(type_of<double>, times(expected.q(), expected.r()), plain));
  EXPECT_TRUE(same_bits(scaled.q(), expected.q()));
  EXPECT_TRUE(equals(scaled.r(), scale_columns(expected.r(), scales)));
}

TEST_F(PortableLapack, TheProfileSaysThatLargeSpectraComputeOnTheHost) {
  const auto body = [] {
    detail::override_tuning("items.jacobi_words", 0);
    detail::override_tuning("items.largest_spectral", 1);
    const auto a = Matrix<float>::from_rows({{2, 1}, {1, 2}});
    const auto eigen = eigh(a);
    const auto singular = svd(a);
    EXPECT_TRUE(near(eigen.values(), Reference::from_rows({{1, 3}}), 8));
    EXPECT_TRUE(near(singular.s(), Reference::from_rows({{3, 1}}), 8));
    static_cast<void>(qr(a));
  };
  const auto [status, output] = run_in_child(body, {"GABLE_PROFILE=1", "GABLE_VENDOR_LIBRARIES=0"});
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(mentions(output, {"\neigh (on host) ", "\nsvd (on host) ", "\nqr   "}));
}

}  // namespace
}  // namespace gable::test
