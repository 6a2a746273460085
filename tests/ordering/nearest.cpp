#include <cmath>
#include <complex>

#include "support/ordering.hpp"
#include "support/support.hpp"
#include "support/tuning.hpp"

namespace gable::test {
namespace {

template <class Q, class P>
testing::AssertionResult finds(const Q& queries, const P& points, int64_t k) {
  const auto [distances, rows] = nearest(queries, points, k);
  if (rows.rows() != queries.rows() || rows.cols() != k) return testing::AssertionFailure() << "the shape is wrong";
  return are_nearest(queries, points, distances, rows) << " for k = " << k;
}

/// The parameters are the method, and the most queries for which the points are streamed. Even a few queries for one
/// neighbour go down the path of many.
class Nearest : public testing::TestWithParam<std::pair<int, int>> {
  Tuning paths_{
      {"nearest.least_streamed", 2}, {"nearest.method", GetParam().first}, {"nearest.few_queries", GetParam().second}};
};
constexpr std::pair<int, int> searches[] = {
    {rough_scores, 0}, {rough_scores, 1000}, {by_threads, 0}, {by_warps, 0}, {fine_scores, 0}};
INSTANTIATE_TEST_SUITE_P(, Nearest, testing::ValuesIn(searches));

TEST_P(Nearest, IsExactForAnyShape) {
  struct Shape {
    int64_t queries, points, dims, k;
  };
  std::vector<Shape> shapes{{70, 300, 3, 1}, {33, 257, 16, 1}, {40, 100, 37, 1},  {1, 900, 20, 7}, {9, 40, 130, 40},
                            {3, 1, 6, 1},    {150, 64, 7, 10}, {5, 700, 40, 117}, {5, 700, 3, 90}};
  if (!on_emulator())
    shapes.insert(shapes.end(), {{300, 1024, 64, 1},
                                 {40, 5000, 128, 1},
                                 {40, 90, 211, 1},
                                 {34, 20000, 64, 10},
                                 {5, 60000, 8, 1024},
                                 {20, 30000, 1, 3},
                                 {33, 500, 1000, 2},
                                 {70, 1024, 13, 510},
                                 {35, 3000, 29, 512},
                                 {35, 9000, 12, 250},
                                 {3, 65536, 5, 40},
                                 {2, 200'001, 20, 3}});
  for (const auto& [queries, points, dims, k] : shapes)
    EXPECT_TRUE(finds(SampleMatrix<float>(queries, dims), SampleMatrix<float>(points, dims), k)) << dims;
  {
    const Tuning as_if_many("nearest.query_warps", 0);
    EXPECT_TRUE(finds(SampleMatrix<float>(5, 40), SampleMatrix<float>(700, 40), 117));
  }
  const Tuning by_selection("nearest.most_scanned", 0);
  EXPECT_TRUE(finds(SampleMatrix<float>(3, 9), SampleMatrix<float>(500, 9), 2));
  const Tuning in_batches("nearest.scratch_bytes", 1);
  EXPECT_TRUE(
      finds(SampleMatrix<float>(150, 9, Arrangement::col_major), SampleMatrix<float>(200, 9, Arrangement::strided), 2));
}

TEST_P(Nearest, IsNotMisledByAnOffsetTightClustersOrTies) {
  for (const int64_t dims : {2, 16}) {
    const SampleMatrix<float> noise(on_emulator() ? 200 : 2000, dims);
    const Matrix<float> far = noise + 1e4F, coarse = floor(2 * noise);
    const Matrix<float> clustered = 1e-4F * noise + cast<float>(row_index(noise) % 3);
    const Matrix<float> with_outlier = where(row_index(noise) == 150, 1e30F, noise);
    for (const Matrix<float>* points : {&far, &coarse, &clustered, &with_outlier}) {
      for (const int64_t k : {1, 5}) EXPECT_TRUE(finds(points->block(140, 0, 34, dims), *points, k)) << dims;
    }
    EXPECT_TRUE(finds(Matrix<float>(1e6F * noise.block(0, 0, 9, dims)), noise, 1));
  }
}

TEST_P(Nearest, TellsApartDistancesThatAgreeInAllOfAFloatsDigits) {
  // The points are nearer the later they come, and the first is far enough to cost a product most of its digits.
  for (const float first : {3.0F, 1e3F, 1e7F}) {
    auto queries = Matrix<float>::zeros(3, 9), points = Matrix<float>::zeros(90, 9);
    queries = where(col_index(queries) == 0, row_index<float>(queries), 0.0F);
    points = where(col_index(points) == 1, 1e-6F * (100 - row_index<float>(points)),
                   1.0F + cast<float>(row_index(points) / 20));
    points.row(0) = first;
    for (const int64_t k : {1, 7, 25, 45}) EXPECT_TRUE(finds(queries, points, k)) << first;
  }
}

TEST_P(Nearest, TakesFloatsWhoseSquaresLeaveTheRangeAndManyCopiesOfAPoint) {
  const SampleMatrix<float> queries(5, 9), points(90, 9);
  for (const float scale : {1e-30F, 1e-20F, 1e19F, 1e30F})
    EXPECT_TRUE(finds(Matrix<float>(scale * queries), Matrix<float>(scale * points), 3)) << scale;
  points.block(10, 0, 70, 9) = queries.row(0);
  EXPECT_TRUE(finds(queries, points, 4));
}

TEST_P(Nearest, PutsWhatIsNotFiniteLast) {
  const SampleMatrix<float> queries(4, 16), points(70, 16);
  queries(1, 3) = NAN;
  EXPECT_TRUE(finds(queries, points, 1));
  points(5, 0) = NAN;
  points(1, 2) = -INFINITY;
  for (const int64_t k : {1, 68, 69}) EXPECT_TRUE(finds(queries, points, k));
  points(0, 0) = NAN;
  for (const int64_t k : {1, 2, 70}) EXPECT_TRUE(finds(queries, points, k));
}

TEST_P(Nearest, TakesDoublesOfAnyScaleAndComplexNumbers) {
  const SampleMatrix<double> queries(20, 6), points(150, 6);
  for (const double scale : {1.0, 1e-200, 1e200}) {
    for (const int64_t k : {1, 3})
      EXPECT_TRUE(finds(Matrix<double>(scale * queries), Matrix<double>(scale * points), k)) << scale;
  }
  points(7, 0) = 1e300;
  EXPECT_TRUE(finds(queries, points, 2));
  EXPECT_TRUE(finds(SampleMatrix<std::complex<double>>(5, 3),
                    SampleMatrix<std::complex<double>>(99, 3, Arrangement::padded), 2));
}

TEST_P(Nearest, RefusesWhatItCannotGive) {
  const auto points = Matrix<float>::zeros(2000, 2), none = Matrix<float>::zeros(3, 0);
  EXPECT_ERROR(ArgumentError, nearest(points, points, 1025), "nearest", "1025", "1024");
  EXPECT_ERROR(ArgumentError, nearest(none, none, 4), "3 points");
  EXPECT_ERROR(ShapeError, nearest(none, points), "3x0", "2000x2");
  EXPECT_TRUE(finds(none, none, 2));
  EXPECT_EQ(nearest(points, points, 0).rows.rows(), 2000);
}

}  // namespace
}  // namespace gable::test
