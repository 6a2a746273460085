// Which way a plain array lies beside the result of a reduction.
#include "expr/common.hpp"

namespace gable::test {
namespace {

class Orientation : public testing::Test {
 protected:
  Matrix<float> a = Matrix<float>::from_rows({{3, 4}, {6, 8}});
  const Vector<float> g = Vector<float>::from({10, 20});
  const Reduced<float> n = norm(a, Per::row);
};

TEST_F(Orientation, APlainVectorIsARowInAMatrixStatement) {
  const Reference by_columns = Reference::from_rows({{6, 16}, {6, 16}});
  EXPECT_TRUE(near(Matrix<float>(a * g / n), by_columns, 2));
  EXPECT_TRUE(near(Matrix<float>(a / n * g), by_columns, 2));
  EXPECT_TRUE(near(Matrix<float>(g.as_row() / n * a), by_columns, 2));
  EXPECT_TRUE(near(Matrix<float>(g.as_column() / n * a), Reference::from_rows({{6, 8}, {12, 16}}), 2));
}

TEST_F(Orientation, AVectorThatMeetsAReductionByRowsIsRefusedThere) {
  EXPECT_ERROR(ShapeError, g / n * a, "multiply", "as_row()", "as_column()");
  EXPECT_ERROR(ShapeError, a - sqrt(n * 2 + g), "as_row()", "as_column()");
  EXPECT_ERROR(ShapeError, where(g > n, a, 0), "as_row()");
  EXPECT_ERROR(ShapeError, where(g, n, 0) + a, "as_row()");
  EXPECT_ERROR(ShapeError, g / n + sum(a, Per::col), "as_row()");
  EXPECT_ERROR(ShapeError, a = g / n, "assign", "as_row()");
  EXPECT_ERROR(ShapeError, a *= g / n, "as_row()");
  EXPECT_ERROR(ShapeError, Matrix<float>(g / n), "as_row()");
  EXPECT_ERROR(ShapeError, sum(g / n, Per::row), "sum", "as_row()");
  EXPECT_ERROR(ShapeError, Vector<float>::zeros(3) / n, "3 elements", "as_row()");
  EXPECT_TRUE(equals(a, Reference::from_rows({{3, 4}, {6, 8}})));
}

TEST_F(Orientation, AVectorStatementPairsTheirElements) {
  Vector<float> totals = g / n;
  totals += sum(a, Per::row);
  EXPECT_EQ(totals.to_vector(), (std::vector<float>{9, 16}));
  EXPECT_EQ(sum(g * n).value(), 250);
  EXPECT_EQ(mean(argmax(a, Per::row) == Vector<int64_t>::from({1, 0})).value(), 0.5);
  a.col(0) = g - n;
  EXPECT_TRUE(
      equals(Matrix<float>(a * max(g - n) + (g + sum(a, Per::col))), Reference::from_rows({{75, 72}, {125, 112}})));
}

TEST_F(Orientation, ABatchStatementFollowsTheSameRule) {
  const auto many = Batch<float>::full(2, 2, 2, 1);
  EXPECT_ERROR(ShapeError, g / sum(many, Per::item) * many, "reshaped(count, 1, 1)");
  EXPECT_ERROR(ShapeError, a / sum(many, Per::row) * many, "reshaped(1, rows, cols)");
  EXPECT_EQ((g.reshaped(2, 1, 1) / sum(many, Per::item) * many).to_vector(),
            (std::vector<float>{2.5, 2.5, 2.5, 2.5, 5, 5, 5, 5}));
  a += sum(many, Per::row);
  EXPECT_TRUE(equals(a, Reference::from_rows({{5, 6}, {8, 10}})));
}

}  // namespace
}  // namespace gable::test
