#include <cmath>

#include "support/sparse.hpp"
#include "support/support.hpp"

namespace gable::test {
namespace {

void expect_product(const SparseReference& left, const SparseReference& right) {
  const auto a = left.as<float>(), b = right.as<float>();
  const Expected expected = product(1, left, right.dense());
  auto c = matmul(a, b);
  EXPECT_TRUE(holds(c, expected));
  const auto first = c.clone();
  c.values() = NAN;
  matmul(a, b, c);
  EXPECT_TRUE(same_bits(c.values(), first.values()));
}

/// Short rows are merged, as those of a large matrix would be.
class Spgemm : public testing::Test {
  Tuning as_if_many_{"spgemm.least_merged_rows", 0};
};

TEST_F(Spgemm, MultipliesMatricesOfAnyPatterns) {
  const SparseReference left = lumpy(30, 25, 7), right = lumpy(25, 40, 5);
  expect_product(left, right);
  expect_product(banded_sparse(150, {-12, -1, 0, 1, 12}), banded_sparse(150, {-24, -13, -12, -2, -1, 0, 1, 2, 11, 12}));
  expect_product(lumpy(9, 200, 3), lumpy(200, 1500, 70));
  const auto a = left.as<float>(), b = right.as<float>();
  EXPECT_TRUE(holds(matmul(b.t(), a.t()), product(1, right.t(), left.t().dense())));
  EXPECT_EQ(matmul(a, CsrMatrix<float>::zeros(25, 3)).to_csr<int>().offsets.to_vector(), std::vector<int>(31));
  EXPECT_EQ(matmul(CsrMatrix<float>::zeros(0, 25), b).cols(), 40);
  EXPECT_ERROR(ShapeError, matmul(a, a), "matmul", "30x25");
}

TEST_F(Spgemm, PassesLongRowsFromTablesToBitmaps) {
  const Tuning small{{"spgemm.small_table", 16},
                     {"spgemm.large_table", 128},
                     {"spgemm.bitmap_columns", 96},
                     {"spgemm.part_entries", 32}};
  expect_product(lumpy(40, 60, 11), lumpy(60, 333, 17));
  const Tuning by_blocks{{"spgemm.few_team_row", 8}, {"spgemm.few_rows", 1000}};
  expect_product(lumpy(40, 60, 11), lumpy(60, 333, 17));
}

TEST_F(Spgemm, MergesShortRowsAndLeavesTheOthersToTables) {
  const SparseReference left = lumpy(150, 60, 3), right = lumpy(60, 200, 4);
  expect_product(left, right);
  {
    const Tuning unstaged("spgemm.staged_percent", 0);
    expect_product(left, right);
  }
  const Tuning unmerged("spgemm.most_merged", 0);
  expect_product(left, right);
}

TEST_F(Spgemm, TakesIndicesOf64Bits) {
  const SparseReference left = lumpy(12, 20, 5), right = lumpy(20, 300, 9);
  const auto narrow = left.as<float>();
  const Tuning wide("sparse.narrow_limit", 0);
  const auto c = matmul(narrow, right.as<float>());
  EXPECT_EQ(c.index_bits(), 64);
  EXPECT_TRUE(holds(c, product(1, left, right.dense())));
}

TEST_F(Spgemm, NeedsNoMemoryForColumnsThatAreNotUsed) {
  constexpr int64_t far = int64_t{1} << 40;
  const auto a = CsrMatrix<float>::from_triplets(1, 2, {{0, 0, 2}, {0, 1, 3}});
  const auto b = CsrMatrix<float>::from_triplets(2, far + 1, {{0, far, 1}, {1, 5, 1}, {1, far, 1}});
  EXPECT_EQ(matmul(a, b).to_triplets(), (std::vector<Triplet<float>>{{0, 5, 3}, {0, far, 5}}));
}

TEST_F(Spgemm, RefillsAnyPatternThatHoldsTheProduct) {
  const SparseReference band = banded_sparse(20, {-1, 0, 2});
  auto a = band.as<float>();
  auto whole = CsrMatrix<float>::from_dense(Matrix<float>::full(20, 20, NAN));
  matmul(a, a.t(), whole);
  EXPECT_TRUE(matches(whole.to_dense(), product(1, band, band.t().dense())));
  const Reference before = whole.to_dense();
  matmul(a, whole, whole);
  EXPECT_TRUE(matches(whole.to_dense(), product(1, band, before)));

  EXPECT_ERROR(ArgumentError, matmul(a, a, a), "row 0", "pattern");
  EXPECT_TRUE(equals(a.to_dense(), band.dense()));
}

TEST_F(Spgemm, WorksWithinTwiceTheResult) {
  if (on_emulator()) GTEST_SKIP() << "too slow";
  const auto a = CsrMatrix<float>::from_dense(Matrix<float>::full(700, 700, 1));
  trim_memory();
  set_memory_limit(memory_usage().reserved + 3 * 8 * a.entries());
  CsrMatrix<float> c;
  EXPECT_NO_THROW(c = matmul(a, a));
  set_memory_limit(no_memory_limit);
  EXPECT_TRUE(all(c.values() == 700).value());
}

}  // namespace
}  // namespace gable::test
