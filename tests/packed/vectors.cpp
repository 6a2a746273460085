#include <gable/detail/tuning.hpp>

#include <bit>
#include <cmath>

#include "packed/common.hpp"
#include "support/large.hpp"

namespace gable::test {
namespace {

/// Calls `check(n, arrangement)` for sizes on both sides of every warp, tile and strip.
template <class Check>
void for_each_size(const Check& check) {
  int turn = 0;
  for (const int64_t n : {0, 1, 2, 3, 5, 31, 32, 33, 63, 64, 65, 127, 129, 255, 256, 257, 520}) {
    const Arrangement how = arrangements[turn++ % 6];
    SCOPED_TRACE(testing::Message() << "n = " << n << ", " << how);
    check(n, how);
  }
}

Reference column(const Poisoned& x) { return x.initial().t(); }

template <class T>
class PackedVectors : public testing::Test {};
TYPED_TEST_SUITE(PackedVectors, RealTypes);

TYPED_TEST(PackedVectors, SpmvAgreesWithAPlainProduct) {
  for_each_size([](int64_t n, Arrangement how) {
    const SamplePacked<TypeParam> p(n, how);
    SampleVector<TypeParam> x(n, how), y(n, how);
    spmv(2, p.symmetric(), x, -0.5, y);
    EXPECT_TRUE(matches(y, product(2, p.dense(Form::symmetric), column(x), -0.5, column(y))));
    spmv(2, p.symmetric(), x, -0.5, x);
    EXPECT_TRUE(matches(x, product(2, p.dense(Form::symmetric), column(x), -0.5, column(x))));
  });
}

TYPED_TEST(PackedVectors, TpmvAgreesWithAPlainProduct) {
  for_each_size([](int64_t n, Arrangement how) {
    const SamplePacked<TypeParam> p(n, how);
    const bool unit = n % 2 == 1;
    const auto l = unit ? p.lower().unit_diagonal() : TriangularPackedView<const TypeParam>(p.lower());
    const Reference dense = p.dense(unit ? Form::unit_lower : Form::lower);
    SampleVector<TypeParam> x(n, how), y(n, how);
    const Expected lower = product(1, dense, column(x)), upper = product(1, dense.t(), column(y));
    EXPECT_TRUE(matches(matmul(l, x), lower));
    EXPECT_TRUE(matches(matmul(l.t(), y), upper));
    tpmv(l, x);
    EXPECT_TRUE(matches(x, lower));
    tpmv(l.t(), y);
    EXPECT_TRUE(matches(y, upper));
  });
}

TYPED_TEST(PackedVectors, TpsvLeavesASmallResidual) {
  for_each_size([](int64_t n, Arrangement how) {
    const SamplePacked<TypeParam> p(well_conditioned<TypeParam>(n), how);
    const bool unit = n % 3 == 0;
    const auto l = unit ? p.lower().unit_diagonal() : TriangularPackedView<const TypeParam>(p.lower());
    const Reference dense = p.dense(unit ? Form::unit_lower : Form::lower);
    const SampleVector<TypeParam> b(n);
    SampleVector<TypeParam> x(b.initial(), how), y(b.initial(), how);
    tpsv(l, x);
    EXPECT_TRUE(matches(b, product(1, dense, Reference(x).t())));
    tpsv(l.t(), y);
    EXPECT_TRUE(matches(b, product(1, dense.t(), Reference(y).t())));
  });
}

TYPED_TEST(PackedVectors, RankUpdatesAgreeWithPlainProducts) {
  for_each_size([](int64_t n, Arrangement how) {
    const SamplePacked<TypeParam> p(n, how), q(n, Arrangement::offset);
    const SampleVector<TypeParam> x(n, how), y(n);
    spr(-2, x, p.symmetric());
    EXPECT_TRUE(matches_packed(p.elements, product(-2, column(x), x.initial(), 1, p.dense(Form::lower))));

    spr2(3, x, y, q.symmetric());
    Reference both(2, n), swapped(2, n);
    for (int64_t i = 0; i < n; ++i) {
      both(0, i) = swapped(1, i) = x.initial()[i];
      both(1, i) = swapped(0, i) = y.initial()[i];
    }
    EXPECT_TRUE(matches_packed(q.elements, product(3, both.t(), swapped, 1, q.dense(Form::lower))));
  });
}

TEST(PackedVectors, ProductsAreRightInTilesOfEveryHeight) {
  if (!on_gpu()) GTEST_SKIP() << "the tiles are a GPU's";
  const SamplePacked<float> p(777);
  const SampleVector<float> x(777);
  const Expected expected = product(1, p.dense(Form::symmetric), column(x));
  detail::override_tuning("packed.small", 0);
  for (const int band : {32, 64, 128, 256}) {
    detail::override_tuning("packed.band", band);
    EXPECT_TRUE(matches(matmul(p.symmetric(), x), expected)) << band;
  }
  detail::reset_tuning();
}

TEST(PackedVectors, SprAccumulatesFloatsInDouble) {
  auto p = SymmetricPacked<double>::zeros(2);
  spr(1, Vector<float>::from({1 + 0x1p-20f, 3}), p);
  EXPECT_EQ(p.elements().to_vector(), (std::vector{1 + 0x1p-19 + 0x1p-40, 3 + 0x3p-20, 9.0}));
}

TEST(PackedVectors, FactorsMayBeScalarsAndABetaOfZeroNeverReads) {
  const auto p = SymmetricPacked<float>(Vector<float>::from({1, 2, 3}));
  const auto x = Vector<float>::from({1, 1});
  auto y = Vector<float>::full(2, NAN);
  spmv(sum(x), p, x, sum(x) - 2, y);
  EXPECT_EQ(y.to_vector(), (std::vector<float>{6, 10}));
  y = NAN;
  spmv(0, p, x, 0, y);
  EXPECT_EQ(y.to_vector(), (std::vector<float>{0, 0}));
}

TEST(PackedVectors, TheOtherTriangleAndAUnitDiagonalAreNeverMultiplied) {
  for (const int64_t n : {2, 100}) {
    auto l = TriangularPacked<float>::zeros(n);
    add_to_diagonal(NAN, l);
    std::vector<float> values(n, 1);
    values.back() = INFINITY;
    auto x = Vector<float>::from(values);
    tpmv(l.unit_diagonal(), x);
    EXPECT_EQ(x.to_vector(), values);
    tpsv(l.unit_diagonal(), x);
    EXPECT_EQ(x.to_vector(), values);
  }
}

TEST(PackedVectors, TpsvEndsWhateverTheVectorHolds) {
  const auto l = TriangularPacked<float>::identity(200);
  auto x = Vector<float>::full(200, std::bit_cast<float>(-1));
  tpsv(l, x);
  EXPECT_TRUE(std::isnan(x[199].value()));
  x = 1;
  tpsv(TriangularPacked<float>::zeros(200), x);
  EXPECT_EQ(x[0].value(), INFINITY);
}

TEST(PackedVectors, VectorsMayLieInsideTheMatrixOrEachOther) {
  constexpr int64_t n = 300;
  SamplePacked<float> p(n), q(n);
  SampleVector<float> x(n);
  spmv(1, p.symmetric(), x.reversed(), 1, x);
  Reference backwards(n, 1);
  for (int64_t i = 0; i < n; ++i) backwards[i] = x.initial()[n - 1 - i];
  EXPECT_TRUE(matches(x, product(1, p.dense(Form::symmetric), backwards, 1, column(x))));

  const auto inside = q.elements.segment(7, n);
  const Reference before(inside);
  spr(1, inside, q.symmetric());
  EXPECT_TRUE(matches_packed(q.elements, product(1, before.t(), before, 1, q.dense(Form::lower))));
}

TEST(PackedVectors, ResultsRepeatToTheBit) {
  const int64_t n = on_real_gpu() ? 3000 : 400;
  auto l = TriangularPacked<float>::uninitialized(n);
  l.elements().copy_from(Vector<float>(Generator(1).uniform<float>(l.elements().size(), Device::cpu())));
  add_to_diagonal(n, l);
  const SampleVector<float> x(n);
  const auto run = [&] {
    auto y = matmul(SymmetricPackedView<float>::wrap(l.elements()), x);
    tpsv(l, y);
    tpsv(l.t(), y);
    return y;
  };
  const Vector<float> first = run();
  for (int repeat = 0; repeat < 3; ++repeat) EXPECT_TRUE(same_bits(run(), first));
}

TEST(PackedVectors, OffsetsPassThirtyTwoBits) {
  if (!on_real_gpu() || default_device().total_memory() < (int64_t{24} << 30)) GTEST_SKIP() << "needs a large GPU";
  const LargeTurn turn;
  constexpr int64_t n = 93000;
  auto l = TriangularPacked<float>::zeros(n);
  const auto s = SymmetricPackedView<float>::wrap(l.elements());
  const auto ones = Vector<float>::full(n, 1);
  spr(1, ones, s);
  EXPECT_EQ(matmul(s, ones).to_vector(), std::vector<float>(n, n));
  auto x = matmul(l, ones);
  EXPECT_EQ(x[n - 1].value(), n);
  tpsv(l, x);
  EXPECT_TRUE(same_bits(x, ones));
  EXPECT_EQ(l(n - 1, n - 2).value(), 1);
}

TEST(PackedVectors, ShapesAndDevicesMustFit) {
  auto p = SymmetricPacked<float>::zeros(3);
  auto l = TriangularPacked<float>::zeros(3);
  auto three = Vector<float>::zeros(3), four = Vector<float>::zeros(4);
  EXPECT_ERROR(ShapeError, spmv(1, p, four, 0, three), "spmv", "3x3", "4");
  EXPECT_ERROR(ShapeError, spmv(1, p, three, 0, four), "spmv", "3x3", "4");
  EXPECT_ERROR(ShapeError, tpmv(l, four), "tpmv", "3x3", "4");
  EXPECT_ERROR(ShapeError, tpsv(l, four), "tpsv", "3x3", "4");
  EXPECT_ERROR(ShapeError, spr(1, four, p), "spr", "3x3", "4");
  EXPECT_ERROR(ShapeError, spr2(1, three, four, p), "spr2", "3x3", "4");
  EXPECT_ERROR(ArgumentError, tpsv(l, VectorView<float>::wrap(three.data(), 3, 0)), "tpsv");
  if (on_gpu()) {
    EXPECT_ERROR(DeviceError, spr(1, three.to(Device::cpu()), p), "spr", "cpu");
  }
}

}  // namespace
}  // namespace gable::test
