#include <deque>

#include "common.hpp"

namespace gable::test {
namespace {

template <class T>
void check_batch(int64_t count, const Shape& s) {
  SCOPED_TRACE(s);
  const SampleBatch<T> a(count, s.m, s.k, s.a), b(count, s.k, s.n, s.b);
  const SampleBatch<T> c(output_for(s, detail::dtype_of<T>, count), s.c);
  gemm(1.5, a, b, s.beta, c);
  EXPECT_TRUE(matches(c, product(1.5, a.initial(), b.initial(), s.beta, c.initial())));
}

TEST(BatchedGemm, IsRightOnBothSidesOfEachTile) {
  check_batch<float>(777, {3, 3, 3});
  check_batch<float>(101, {8, 8, 8, row_major, row_major, row_major, 0.5});
  check_batch<float>(40, {4, 4, 4, offset, offset, offset, -2});
  check_batch<float>(9, {32, 32, 32});
  check_batch<double>(70, {5, 7, 6, col_major, row_major, row_major, -1});
  check_batch<float>(7, {17, 33, 9, row_major, col_major, col_major, 0});
  for (const int64_t n : {1, 2, 4, 6, 12, 13, 16, 31, 48, 64, 65}) check_batch<float>(2 + 1200 / (n * n), {n, n, n});
  check_batch<double>(5, {128, 8, 100});
  check_batch<double>(300, {1, 1, 20});
}

TEST(BatchedGemm, TakesStridedViews) {
  check_batch<float>(300, {4, 4, 4, offset, padded, strided, 0});
  check_batch<double>(50, {6, 2, 9, reversed, strided, reversed, 2});
  // Blocks of aligned items move 16 bytes at a time, with gaps.
  const SampleBatch<float> a(90, 12, 16), c(90, 12, 16);
  const auto left = a.block(0, 4, 8, 4), right = a.block(2, 8, 4, 8);
  gemm(1, left, right, 0, c.block(1, 4, 8, 8));
  EXPECT_TRUE(matches(c.block(1, 4, 8, 8), product(1, left, right)));
  EXPECT_EQ(static_cast<float>(c(89, 1, 12)), c.initial()(89, 1, 12));
}

TEST(BatchedGemm, GivesLargeItemsToTheVendor) {
  for (const Arrangement how : vendor_arrangements()) check_batch<float>(3, {70, 66, 75, how, row_major, how, 0.5});
  const SampleBatch<double> a(3, 70, 66, padded);
  const SampleMatrix<double> shared(66, 70, strided);
  EXPECT_TRUE(matches(matmul(a, shared), product(1, a, shared)));
}

TEST(BatchedGemm, SharesAMatrixOnEitherSide) {
  const SampleBatch<float> many(200, 6, 6);
  const SampleMatrix<float> one(6, 6);
  EXPECT_TRUE(matches(matmul(one, many), product(1, one, many)));
  EXPECT_TRUE(matches(matmul(many, one.t()), product(1, many, one.initial().t())));
  EXPECT_TRUE(matches(matmul(many.t(), one), product(1, many.initial().t(), one)));
  EXPECT_TRUE(matches(matmul(many.slice(3, 1), one), product(1, many[3], one)));
}

TEST(BatchedGemm, ReachesTheLastOfManyItems) {
  const Tuning tuning{{"dense.small.most_blocks", 100}};
  check_batch<float>(103424, {3, 3, 3});
}

TEST(BatchedGemm, TakesFactorsFromTheDeviceAndOverwritesItsInput) {
  const SampleBatch<float> a(101, 8, 8), b(101, 8, 8), c(all_of(not_a_number, 101, 8, 8));
  gemm(on_device(2.0F), a, b, on_device(0.0F), c);
  EXPECT_TRUE(matches(c, product(2, a, b)));
  gemm(1, a, b, on_device(3.0F), b);
  EXPECT_TRUE(matches(b, product(1, a, b.initial(), 3, b.initial())));
}

TEST(BatchedGemm, TakesEmptyBatchesAndItems) {
  check_batch<float>(0, {3, 3, 3});
  check_batch<float>(4, {0, 3, 3});
  check_batch<float>(4, {3, 3, 0});
}

TEST(BatchedGemm, RefusesCountsThatDiffer) {
  const SampleBatch<float> a(4, 2, 2), b(5, 2, 2);
  EXPECT_ERROR(ShapeError, gemm(1, a, b, 0, a), "gemm", "4x2x2", "5x2x2");
  EXPECT_ERROR(ShapeError, matmul(a, b), "matmul", "4x2x2", "5x2x2");
  EXPECT_ERROR(ShapeError, gemv(1, a, b.row(0), 0, a.row(0)), "gemv", "4x2x2", "5x2");
}

/// The rows of `vectors`, as a batch of columns.
Reference as_columns(const Reference& vectors) {
  Reference columns(vectors.rows(), vectors.cols(), 1);
  std::ranges::copy(vectors, columns.begin());
  return columns;
}

TEST(BatchedGemv, TakesItsVectorsAsRows) {
  const SampleBatch<float> a(150, 9, 12), y(150, 9, 1);
  const SampleMatrix<float> x(150, 12);
  gemv(2, a, x, -1, y.col(0));
  EXPECT_TRUE(matches(y, product(2, a, as_columns(x), -1, y.initial())));
  gemv(1, a, x.row(4), 0, y.col(0));
  EXPECT_TRUE(matches(y, product(1, a, Reference(x.row(4)).t())));
  gemv(1, a[7], x, 0, y.col(0));
  EXPECT_TRUE(matches(y, product(1, a[7], as_columns(x))));

  const SampleBatch<float> z(150, 12, 1, strided);
  gemv(1, a.t(), y.col(0), 0, z.col(0));
  EXPECT_TRUE(matches(z, product(1, a.initial().t(), y)));
}

TEST(ListGemm, TakesViewsOfDifferentSizes) {
  const Shape shapes[] = {{3, 4, 5},
                          {1, 1, 1, strided},
                          {33, 31, 7, col_major, reversed, padded},
                          {0, 2, 2},
                          {4, 4, 0},
                          {150, 140, 130},
                          {12, 12, 12, offset},
                          {2, 65, 3}};
  std::deque<SampleMatrix<double>> a, b, c;
  for (const Shape& s : shapes) {
    a.emplace_back(s.m, s.k, s.a);
    b.emplace_back(s.k, s.n, s.b);
    c.emplace_back(s.m, s.n, s.c);
  }
  gemm(2, a, b, on_device(0.5), c);
  for (std::size_t i = 0; i < c.size(); ++i) {
    EXPECT_TRUE(matches(c[i], product(2, a[i], b[i], 0.5, c[i].initial()))) << shapes[i];
  }
}

TEST(ListGemm, TakesLargeViewsOfOneSize) {
  std::deque<SampleMatrix<float>> a, b, c;
  for (int i = 0; i < 6; ++i) {
    a.emplace_back(70, 80, i == 4 ? col_major : row_major);
    b.emplace_back(80, 66, offset);
    c.emplace_back(70, 66, i == 1 ? strided : padded);
  }
  gemm(2, a, b, -1, c);
  for (std::size_t i = 0; i < c.size(); ++i)
    EXPECT_TRUE(matches(c[i], product(2, a[i], b[i], -1, c[i].initial()))) << i;
}

TEST(ListGemm, ReadsEveryInputBeforeWritingAnyOutput) {
  const SampleMatrix<double> blocks(4, 12), b(4, 4);
  std::vector<MatrixView<double>> inputs, outputs;
  std::vector<Reference> before;
  for (int i = 0; i < 3; ++i) {
    inputs.push_back(blocks.block(0, 4 * i, 4, 4));
    outputs.push_back(blocks.block(0, 4 * ((i + 1) % 3), 4, 4));
    before.emplace_back(inputs.back());
  }
  gemm(1, inputs, std::vector<MatrixView<const double>>(3, b), 0, outputs);
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(matches(outputs[i], product(1, before[i], b))) << i;
}

TEST(ListGemm, RefusesBadListsBeforeWriting) {
  const SampleMatrix<double> a(2, 2), wide(2, 8);
  using List = std::vector<MatrixView<double>>;
  const List three(3, a), overlapping{wide.block(0, 0, 2, 2), wide.block(0, 4, 2, 2), wide.block(0, 1, 2, 2)};
  EXPECT_ERROR(ArgumentError, gemm(1, three, three, 0, overlapping), "gemm", "0 and 2", "overlap");
  EXPECT_ERROR(ShapeError, gemm(1, three, List(2, a), 0, overlapping), "gemm", "3, 2 and 3");
  const List misfit{wide.block(0, 0, 2, 2), wide.block(0, 2, 2, 2), wide.block(0, 4, 2, 3)};
  EXPECT_ERROR(ShapeError, gemm(1, three, three, 0, misfit), "gemm", "item 2", "2x3");
  EXPECT_TRUE(equals(wide, wide.initial()));
  EXPECT_NO_THROW(gemm(1, List(), List(), 0, List()));
}

TEST(ListGemv, TakesOwners) {
  std::vector<Matrix<double>> a;
  std::vector<Vector<double>> x, y;
  for (const int64_t n : {1, 5, 40}) {
    a.push_back(SampleMatrix<double>(n + 1, n).clone());
    x.push_back(SampleVector<double>(n).clone());
    y.push_back(Vector<double>::full(n + 1, not_a_number));
  }
  gemv(3, a, x, 0, y);
  for (std::size_t i = 0; i < y.size(); ++i) EXPECT_TRUE(matches(y[i], product(3, a[i], Reference(x[i]).t()))) << i;
}

}  // namespace
}  // namespace gable::test
