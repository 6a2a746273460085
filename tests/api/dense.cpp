#include "common.hpp"

namespace user {

TEST(Api, Products) {
  const auto a = counting();
  const auto x = one_two();
  auto c = Mat::identity(2);
  auto y = one_two();
  gb::gemm(2, a, a.t(), gb::Scalar<double>(1), c, gb::Precision::exact);
  EXPECT_HOLDS(c, 11, 22, 22, 51);
  gb::gemv(1, a, x, -1, y);
  EXPECT_HOLDS(y, 4, 9);
  EXPECT_HOLDS(gb::matmul(a, a, gb::Precision::tf32), 7, 10, 15, 22);
  EXPECT_HOLDS(gb::matmul(a, x), 5, 11);
  EXPECT_THROW(gb::matmul(a, Vec::zeros(3)), gb::ShapeError);
}

TEST(Api, ProductsOfBatchesAndLists) {
  const auto many = two_items();
  const auto a = counting();
  auto c = gb::zeros_like(many);
  auto y = gb::zeros_like(a);
  gb::gemm(1, many, a, 0, c);
  EXPECT_HOLDS(c, 7, 10, 15, 22, 23, 34, 31, 46);
  EXPECT_ALIKE(gb::matmul(many, a), c);
  gb::gemv(1, many, a, 0, y);
  EXPECT_HOLDS(y, 5, 11, 39, 53);

  const std::array left = {many[0], many[1]};
  gb::gemm(1, left, std::array{a.view(), a.view()}, -1, std::array{c[0], c[1]});
  EXPECT_ALIKE(c, gb::zeros_like(c));
  gb::gemv(1, left, std::array{a.row(0), a.row(1)}, -1, std::array{y.row(0), y.row(1)});
  EXPECT_HOLDS(y, 0, 0, 0, 0);
}

TEST(Api, Structure) {
  auto a = counting(), c = counting();
  auto y = one_two();
  const gb::TriangularView<double> l = gb::lower(a, gb::Diagonal::stored);
  const gb::SymmetricView<double> s = gb::symmetric(a);
  const gb::HermitianView<double> h = gb::hermitian(gb::upper(a));
  using L = decltype(l);
  using S = decltype(s);
  using H = decltype(h);
  static_assert(same<L::element_type, L::value_type> && same<S::element_type, const S::value_type>);
  static_assert(same<H::element_type, const H::value_type>);
  EXPECT(l.rows() == 2 && l.cols() == 2 && l.device() == a.device());

  const auto one = Mat::identity(2);
  EXPECT_HOLDS(gb::matmul(l.t(), one), 1, 3, 0, 4);
  EXPECT_HOLDS(gb::matmul(one, l.adjoint()), 1, 3, 0, 4);
  EXPECT_HOLDS(gb::matmul(gb::upper(a, gb::Diagonal::unit), one), 1, 2, 0, 1);
  EXPECT_HOLDS(gb::matmul(s.t().adjoint(), one), 1, 3, 3, 4);
  EXPECT_HOLDS(gb::matmul(h.t().adjoint(), one), 1, 2, 2, 4);
  gb::gemm(1, gb::hermitian(a), one, 0, c);
  EXPECT_HOLDS(c, 1, 3, 3, 4);
  gb::gemv(1, gb::symmetric(l), one_two(), 0, y);
  EXPECT_HOLDS(y, 7, 11);

  gb::trsm(4, l, y);
  EXPECT_HOLDS(y, 28, -10);
  gb::trsm(4, c, l, gb::Precision::exact);
  EXPECT_HOLDS(c, -5, 3, 0, 4);
}

TEST(Api, SymmetricUpdates) {
  const auto a = counting();
  auto c = Mat::zeros(2, 2);
  gb::syr(1, one_two(), gb::lower(c));
  EXPECT_HOLDS(c, 1, 0, 2, 4);
  gb::syrk(1, a, 0, c, gb::Precision::exact);
  EXPECT_HOLDS(c, 5, 11, 11, 25);
  gb::syr2k(1, a, Mat::identity(2), 0, c);
  EXPECT_HOLDS(c, 2, 5, 5, 8);
}

TEST(Api, ComplexRoutines) {
  const auto x = gb::Vector<Complex>::from({i, 2});
  auto c = ComplexMat::zeros(2, 2);
  EXPECT_HOLDS(gb::dot(x, x), 5);
  EXPECT_HOLDS(gb::dotu(x, x), 3);
  gb::ger(1, x, x, c);
  EXPECT_HOLDS(c, 1, 2. * i, -2. * i, 4);
  gb::her(1, x, c);
  EXPECT_HOLDS(c, 2, 4. * i, -4. * i, 8);
  gb::herk(1, x.as_column(), 1, c);
  EXPECT_HOLDS(c, 3, 6. * i, -6. * i, 12);
  gb::her2k(1, x.as_column(), x.as_column(), 0, c);
  EXPECT_HOLDS(c, 2, 4. * i, -4. * i, 8);
  gb::geru(i, x, x, c);
  EXPECT_HOLDS(c, 2. - i, -2. + 4. * i, -2. - 4. * i, 8. + 4. * i);
}

TEST(Api, VectorRoutines) {
  auto x = Vec::from({3, -4});
  EXPECT(gb::iamax(x) == 1 && gb::asum(x) == 7);
  EXPECT_HOLDS(gb::nrm2(x), 5);
  gb::scal(2, x);
  gb::axpy(3, one_two(), x);
  auto narrow = gb::Vector<float>::zeros(2);
  gb::copy(x, narrow);
  EXPECT_HOLDS(narrow, 9, -2);
}

}  // namespace user
