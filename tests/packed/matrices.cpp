#include <cmath>

#include "packed/common.hpp"

namespace gable::test {
namespace {

template <class T>
class PackedMatrices : public testing::Test {};
TYPED_TEST_SUITE(PackedMatrices, RealTypes);

TYPED_TEST(PackedMatrices, CopyToAndFromDenseMatricesOfAnyLayout) {
  for (const Arrangement how : arrangements) {
    for (const int64_t n : {0, 1, 31, 32, 70}) {
      SCOPED_TRACE(testing::Message() << "n = " << n << ", " << how);
      const SamplePacked<TypeParam> p(n, how == Arrangement::padded ? how : Arrangement::offset);
      SampleMatrix<TypeParam> a(n, n, how);
      copy(p.symmetric(), a);
      EXPECT_TRUE(equals(a, p.dense(Form::symmetric)));
      copy(p.lower().unit_diagonal().t(), a);
      EXPECT_TRUE(equals(a, p.dense(Form::unit_lower).t()));
      EXPECT_TRUE(equals(p.lower().to_dense(), p.dense(Form::lower)));

      const SampleMatrix<TypeParam> b(n, n, how);
      const auto from_b = SymmetricPacked<TypeParam>::from_dense(b);
      EXPECT_TRUE(equals(from_b.elements(), packed_rows(b.initial())));
      copy(b, p.lower().t());
      EXPECT_TRUE(equals(p.elements, packed_rows(b.initial().t())));
    }
  }
}

TEST(PackedMatrices, MultiplyDenseOnesOnEitherSide) {
  constexpr int64_t n = 45;
  const SamplePacked<float> p(n);
  const auto check = [&](const auto& packed, const Reference& dense) {
    for (const int64_t k : {0, 2, 37}) {
      SCOPED_TRACE(k);
      SampleMatrix<float> b(n, k), c(n, k), d(k, n, Arrangement::padded);
      gemm(2, packed, b, 0.5, c);
      EXPECT_TRUE(matches(c, product(2, dense, b.initial(), 0.5, c.initial())));
      gemm(2, b.t(), packed, 0.5, d);
      EXPECT_TRUE(matches(d, product(2, b.initial().t(), dense, 0.5, d.initial())));
      EXPECT_TRUE(matches(matmul(b.t(), packed), product(1, b.initial().t(), dense)));
      gemm(1, packed, b, 0, b);
      EXPECT_TRUE(matches(b, product(1, dense, b.initial())));
    }
  };
  check(p.symmetric(), p.dense(Form::symmetric));
  check(p.lower(), p.dense(Form::lower));
  check(p.lower().t().unit_diagonal(), p.dense(Form::unit_lower).t());
}

TEST(PackedMatrices, SolveOnEitherSide) {
  constexpr int64_t n = 45;
  const SamplePacked<float> p(well_conditioned<float>(n));
  for (const int64_t k : {2, 37}) {
    const SampleMatrix<float> b(n, k);
    SampleMatrix<float> x(b.initial()), y(b.initial().t());
    trsm(2, p.lower(), x);
    EXPECT_TRUE(matches(b, product(0.5, p.dense(Form::lower), x)));
    trsm(2, y, p.lower().unit_diagonal());
    EXPECT_TRUE(matches(b.t(), product(0.5, y, p.dense(Form::unit_lower))));
  }
}

TEST(PackedMatrices, SyrkUpdatesTheStoredTriangle) {
  for (const int64_t k : {0, 3, 300}) {
    const SampleMatrix<float> a(k, 40);
    const SamplePacked<float> p(40, Arrangement::padded);
    syrk(2, a.t(), -1, p.symmetric());
    EXPECT_TRUE(matches_packed(p.elements, product(2, a.initial().t(), a.initial(), -1, p.dense(Form::lower))));
    auto wide = SymmetricPacked<double>(Vector<double>::full(820, NAN));
    syrk(1, a.t(), 0, wide);
    EXPECT_TRUE(matches_packed(wide.elements(), product(1, a.initial().t(), a.initial())));
  }
}

TEST(PackedMatrices, ElementsAreTheLowerTriangleRowByRow) {
  auto p = SymmetricPacked<float>::zeros(3);
  p(2, 0) = 5;
  p(0, 2) += 1;
  p(1, 1) = p(2, 0);
  EXPECT_EQ(p.elements().to_vector(), (std::vector<float>{0, 0, 6, 6, 0, 0}));
  EXPECT_ERROR(IndexError, p(3, 0), "(3, 0)", "3x3");

  const auto l = TriangularPackedView<float>::wrap(p.elements());
  EXPECT_EQ(l.t()(0, 2).value(), 6);
  EXPECT_ERROR(IndexError, l(0, 2), "(0, 2)", "not stored");
  EXPECT_ERROR(IndexError, l.t()(2, 0), "(2, 0)", "not stored");
  EXPECT_ERROR(IndexError, l.unit_diagonal()(1, 1), "(1, 1)", "always 1");
}

TEST(PackedMatrices, ScaleAddAndChangeTheirDiagonal) {
  auto p = TriangularPacked<float>(Vector<float>::from({1, 2, 3}));
  auto q = TriangularPacked<float>::identity(2);
  scal(2, p);
  axpy(10, p, q);
  EXPECT_EQ(q.elements().to_vector(), (std::vector<float>{21, 40, 61}));
  axpy(-1, p.unit_diagonal(), q);
  EXPECT_EQ(q.elements().to_vector(), (std::vector<float>{20, 36, 60}));
  add_to_diagonal(trace(p), q);
  add_to_diagonal(Vector<float>::from({1, 2}), q);
  EXPECT_EQ(q.diagonal().to_vector(), (std::vector<float>{29, 70}));
  EXPECT_EQ(trace(q.unit_diagonal()).value(), 2);
  EXPECT_ERROR(ArgumentError, axpy(1, p.t(), q), "lower", "upper");
  EXPECT_ERROR(ShapeError, axpy(1, TriangularPacked<float>::zeros(3), q), "3x3", "2x2");
  EXPECT_ERROR(ShapeError, add_to_diagonal(p.elements(), q), "add_to_diagonal", "3", "2");
}

TEST(PackedMatrices, OwnersMoveCloneAndResize) {
  auto p = SymmetricPacked<double>(Vector<double>::from({1, 2, 3}));
  const auto on_host = p.to(Device::cpu());
  auto twin = p.clone();
  twin.resize(3);
  EXPECT_TRUE(equals(twin.to_dense(), Reference::from_rows({{1, 2, 0}, {2, 3, 0}, {0, 0, 0}})));
  twin = std::move(p);
  EXPECT_EQ(p.rows(), 0);  // NOLINT(bugprone-use-after-move)
  EXPECT_TRUE(same_bits(twin.elements(), on_host.elements()));
  static_assert(!std::is_copy_constructible_v<SymmetricPacked<float>>);
  static_assert(!std::is_constructible_v<SymmetricPackedView<float>, SymmetricPacked<float>>);
  static_assert(!std::is_constructible_v<SymmetricPackedView<float>, const SymmetricPacked<float>&>);
  static_assert(std::is_convertible_v<const SymmetricPacked<float>&, SymmetricPackedView<const float>>);
}

TEST(PackedMatrices, RefuseImpossibleShapes) {
  auto a = Matrix<float>::zeros(3, 4);
  auto p = SymmetricPacked<float>::zeros(3);
  EXPECT_ERROR(ShapeError, SymmetricPackedView<float>::wrap(a.row(0)), "4");
  EXPECT_ERROR(ShapeError, SymmetricPacked<float>::from_dense(a), "3x4");
  EXPECT_ERROR(ArgumentError, SymmetricPacked<float>::zeros(-1), "-1");
  EXPECT_ERROR(ArgumentError, SymmetricPacked<float>::zeros(INT64_MAX), "rows");
  EXPECT_ERROR(ShapeError, copy(p, a), "3x3", "3x4");
  EXPECT_ERROR(ShapeError, gemm(1, a, p, 0, a), "gemm", "3x3", "3x4");
  EXPECT_ERROR(ShapeError, gemm(1, p, a, 0, a.t()), "gemm", "3x4", "4x3");
  EXPECT_ERROR(ShapeError, syrk(1, a.t(), 0, p), "syrk", "4x3", "3x3");
}

}  // namespace
}  // namespace gable::test
