// The methods for one large square matrix, at sizes that tests can afford.
#include "one_matrix.hpp"

namespace gable::test {
namespace {

template <class T>
void expect_svd_of_each(T, ItemShape shape, Arrangement how) {
  const HardItems items(shape.type, shape.rows, shape.cols);
  const detail::Storage stored = items.on_device(how);
  const BatchView<T> all(stored.operand);
  for (int64_t k = 0; k < all.count(); ++k) {
    SCOPED_TRACE(k);
    const Vector<double> s = expect_svd(60, all[k], k % 2 == 0 ? Basis::thin : Basis::complete);
    EXPECT_TRUE(k != 6 || s[1] <= 8 * unit_roundoff(shape.type) * s[0]) << "the matrix of all ones has rank 1";
  }
}

TEST(LargeSvd, OfFloatsComesFromEigenpairsInDouble) {
  const Tuning always("large.svd_by_eigh", 0);
  for_each_shape({{f32, 14, 11}}, {{f32, 70, 70}, {c64, 30, 41}},
                 [](auto zero, ItemShape shape, Arrangement how) { expect_svd_of_each(zero, shape, how); });
}

TEST(LargeSvd, OfDoublesComesFromAPolarDecompositionOnlyWhereThatIsAccurate) {
  if (!on_real_gpu()) GTEST_SKIP() << "it needs a vendor's library";
  const Tuning always{{"large.polar_svd", 0}, {"items.svd_alone", 0}};
  for_each_shape({{f64, 70, 60}, {c128, 30, 41}}, {},
                 [](auto zero, ItemShape shape, Arrangement how) { expect_svd_of_each(zero, shape, how); });
}

template <class T>
void expect_lu(T, ItemShape shape, Arrangement how) {
  const int64_t n = shape.rows;
  const detail::Storage stored = typed_on_device(shape.type, normal_matrix(shape.type, n, n), how);
  MatrixView<T> a(stored.operand);
  const Matrix<Exact> given = exact_matrix(a);
  const Lu<T> factors = lu(a);
  const Matrix<Exact> l = exact_matrix(factors.l()),
                      moved = gather_rows(given, factors.permutation().to(Device::cpu()));
  EXPECT_TRUE(is_within(static_cast<double>(n), shape.type, matmul(l, exact_matrix(factors.u())) - moved,
                        norm(given, Per::col)));
  EXPECT_LE(max(abs(l)).value(), detail::is_complex(shape.type) ? 1.42 : 1);
  EXPECT_TRUE(same_bits(lu(a).u(), factors.u()));

  const Matrix<Exact> x = exact_matrix(solve(a, a.block(0, 0, n, 2)));
  EXPECT_TRUE(is_within(static_cast<double>(n), shape.type, matmul(given, x) - given.block(0, 0, n, 2),
                        norm(given.col(0)).value()));

  a.col(n / 2) = T(0);
  EXPECT_EQ(try_lu(a).status().value(), n / 2 + 1);
  a(n - 1, 1) = T(NAN);
  EXPECT_EQ(try_lu(a).status().value(), 2);
}

const auto on_random_matrices = [](auto zero, ItemShape shape, Arrangement how) { expect_lu(zero, shape, how); };

TEST(LargeLu, PivotsAcrossACrewOfBlocks) {
  if (!on_gpu()) GTEST_SKIP() << "it needs a GPU";
  const Tuning small{{"large.own_lu", 0},
                     {"items.lu_alone", 0},
                     {"large.lu_ahead", 0},
                     {"large.lu_block", 64},
                     {"large.panel_threads", 64}};
  for_each_shape({{f32, 150}, {c128, 67}}, {{f64, 333}, {c64, 129}, {f32, 33}, {f32, 2047}}, on_random_matrices);
}

TEST(LargeLu, FactorsAsTheCardsTableSays) {
  if (!on_real_gpu()) GTEST_SKIP() << "it needs a card";
  for_each_shape({{f32, 1024}, {f64, 513}, {f32, 1571}, {c128, 700}, {f64, 2100}}, {}, on_random_matrices);
}

template <class T>
void expect_cholesky(T, ItemShape shape, Arrangement how) {
  const int64_t n = shape.rows;
  Matrix<Exact> given = normal_matrix(shape.type, n, n);
  given += given.t();
  given.diagonal() += Exact(4 * std::sqrt(n));
  const detail::Storage stored = typed_on_device(shape.type, given, how);
  MatrixView<T> a(stored.operand);
  const Cholesky<T> factors = cholesky(a);
  const Matrix<Exact> l = exact_matrix(factors.l());
  EXPECT_TRUE(is_within(30, shape.type, matmul(l, l.t()) - exact_matrix(a), norm(given, Per::col)));
  EXPECT_TRUE(same_bits(cholesky(a).l(), factors.l()));
  a(n - 9, n - 9) = T(-1);
  EXPECT_EQ(try_cholesky(a).status().value(), n - 8);
}

TEST(LargeCholesky, LooksAheadByBlocks) {
  if (!on_gpu()) GTEST_SKIP() << "it needs a GPU";
  const Tuning small{{"large.cholesky_ahead", 0},
                     {"large.cholesky_blocks", 3},
                     {"factor.own_double_cholesky", 0},
                     {"factor.panel", 64}};
  for_each_shape({{f64, 261}}, {{f32, 384}, {f32, 1501}, {f64, 1100}},
                 [](auto zero, ItemShape shape, Arrangement how) { expect_cholesky(zero, shape, how); });
}

}  // namespace
}  // namespace gable::test
