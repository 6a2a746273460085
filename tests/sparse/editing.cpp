#include <cmath>

#include "support/sparse.hpp"
#include "support/support.hpp"

namespace gable::test {
namespace {

TEST(Assembly, SumsEachEntrysTermsInTheirOrder) {
  const SampleVector<int> rows(3000, {}, {.low = 0, .high = 17});
  const SampleVector<int64_t> cols(3000, Arrangement::padded, {.low = 0, .high = 90});
  const Assembly plan(20, 90, rows, cols);
  const SampleVector<float> first(3000);
  auto k = plan.assemble(first);
  EXPECT_EQ(k.to_triplets(), CsrMatrix<float>::from_coo(20, 90, rows, cols, first).to_triplets());
  const SampleBatch<float> elements(120, 5, 5, Arrangement::strided);
  plan.assemble(elements, k);
  const Batch<float> listed = elements.to(k.device());
  EXPECT_EQ(k.to_triplets(),
            CsrMatrix<float>::from_coo(20, 90, rows, cols, Vector<float>::from(listed.to_vector())).to_triplets());

  EXPECT_ERROR(ShapeError, plan.assemble(first.segment(0, 9)), "3000 triplets", "9");
  auto other = CsrMatrix<float>::zeros(20, 90);
  EXPECT_ERROR(ArgumentError, plan.assemble(first, other), "pattern");
  EXPECT_ERROR(IndexError, Assembly(2, 2, {0, 2}, {0, 0}), "Assembly", "row 2");
  EXPECT_EQ(Assembly(2, 3, {}, {}).assemble(first.segment(0, 0)).cols(), 3);
}

TEST(Constrain, FixesUnknownsAndKeepsSymmetry) {
  auto k = CsrMatrix<double>::from_dense(
      Matrix<double>::from_rows({{2, -1, 0, 0}, {-1, 2, -1, 0}, {0, -1, 2, -1}, {0, 0, -1, 0}}));
  auto b = Vector<double>::from({9, 1, 1, 9});
  EXPECT_ERROR(ArgumentError, constrain(k, {0, 0}, {1, 2}, b), "unknown 0", "two different values");
  EXPECT_ERROR(IndexError, constrain(k, {4}, 0, b), "constrain", "4x4");
  EXPECT_ERROR(ShapeError, constrain(k, {0, 1, 2}, {1, 2}, b), "3 indices", "2");
  constrain(k, {0, 0}, 3, b);
  EXPECT_EQ(k.entries(), 9);
  constrain(k, {3}, {5}, b);
  EXPECT_TRUE(equals(k.to_dense(), Reference::from_rows({{1, 0, 0, 0}, {0, 2, -1, 0}, {0, -1, 2, 0}, {0, 0, 0, 1}})));
  EXPECT_EQ(b.to_vector(), (std::vector<double>{3, 4, 6, 5}));
}

TEST(SparseParts, AreThoseOfTheDenseMatrix) {
  const SparseReference same = lumpy(12, 17, 5);
  const auto a = same.as<float>();
  const Reference whole = same.dense();
  const std::vector<int> rows{5, 0, 11, 5}, cols{16, 3, 3, 0, 7};
  const Reference part = submatrix(a.t(), cols, rows).to_dense();
  for (int k = 0; k < 20; ++k) EXPECT_EQ(part[k], whole(rows[k % 4], cols[k / 4]));
  EXPECT_ERROR(IndexError, submatrix(a, {0}, {-1}), "submatrix", "-1");

  SparseReference large = same;
  std::erase_if(large.entries, [](const auto& entry) { return std::abs(entry.value) <= 0.5; });
  EXPECT_EQ(pruned(a, 0.5).to_triplets(), large.as<float>().to_triplets());
  EXPECT_EQ(pruned(a - a).entries(), 0);
  EXPECT_EQ(pruned(a.with_values(Vector<float>::full(a.entries(), NAN)), 1).entries(), a.entries());

  const Reference ones = Matrix<float>::full(17, 1, 1);
  EXPECT_TRUE(matches(sum(a, Per::row), product(1, same, ones)));
  EXPECT_TRUE(matches(sum(a.t(), Per::col), product(1, same, ones)));
}

TEST(SparseParts, SampleAProduct) {
  const SparseReference same = lumpy(12, 17, 5);
  const auto s = same.t().as<double>();
  for (const int depth : {0, 3, 70}) {
    const SampleMatrix<float> a(12, depth, Arrangement::col_major), b(depth, 17, Arrangement::padded);
    const Reference whole = product(1, a.initial(), b.initial()).value;
    const auto found = sampled_matmul(s.t(), a, b).to_triplets();
    ASSERT_EQ(found.size(), same.entries.size());
    for (const auto& [row, col, value] : found) ASSERT_NEAR(value, whole(row, col), 1e-6);
    EXPECT_ERROR(ShapeError, sampled_matmul(s, a, b), "sampled_matmul", "17x12");
  }
}

TEST(SparseParts, MakeAKroneckerProduct) {
  const SparseReference first = lumpy(6, 7, 3), second = lumpy(5, 4, 4);
  Reference expected(24, 35);
  for (const auto& [i, j, x] : first.entries) {
    for (const auto& [p, q, y] : second.entries) expected(4 * i + q, 5 * j + p) = x * y;
  }
  const auto b = second.as<float>();
  const auto found = kron(first.as<float>(), b.t());
  EXPECT_EQ(found.to_triplets(), CsrMatrix<float>::from_dense(SampleMatrix<float>(expected)).to_triplets());
  EXPECT_EQ(kron(b, CsrMatrix<float>::zeros(0, 2)).cols(), 8);
  const auto vast = CsrMatrix<float>::zeros(1, int64_t{1} << 40);
  EXPECT_ERROR(ArgumentError, kron(vast, vast), "too large");
}

}  // namespace
}  // namespace gable::test
