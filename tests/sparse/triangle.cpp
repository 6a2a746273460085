#include <bit>

#include "support/sparse.hpp"
#include "support/support.hpp"

namespace gable::test {
namespace {

/// With entries on both sides of a diagonal that dominates them.
SparseReference dominant(SparseReference a) {
  std::erase_if(a.entries, [](const auto& entry) { return entry.row == entry.col; });
  for (auto& entry : a.entries) entry.value /= 64;
  for (int64_t i = 0; i < a.rows; ++i) a.entries.push_back({i, i, 2.0 + static_cast<double>(i % 3)});
  return a;
}

SparseReference part_of(SparseReference a, bool lower, bool unit) {
  std::erase_if(a.entries, [&](const auto& entry) { return lower ? entry.col > entry.row : entry.col < entry.row; });
  for (auto& [row, col, value] : a.entries) value = unit && row == col ? 1 : value;
  return a;
}

TEST(SparseTriangle, SolvesForVectorsAndMatrices) {
  for (const SparseReference& same : {dominant(lumpy(90, 90, 7)), dominant(banded_sparse(300, {-17, -1, 1, 17}))}) {
    const auto a = same.as<double>();
    const SampleVector<double> b(same.rows, Arrangement::reversed);
    const SampleMatrix<double> many(same.rows, 3, Arrangement::col_major);
    for (const Diagonal diagonal : {Diagonal::stored, Diagonal::unit}) {
      const bool unit = diagonal == Diagonal::unit;
      EXPECT_LE(residual_of(part_of(same, true, unit), b, solve(lower(a, diagonal), b)), 1e-15);
      EXPECT_LE(residual_of(part_of(same.t(), false, unit), b, solve(upper(a.t(), diagonal), b)), 1e-15);
      const Reference x = solve(upper(a, diagonal), many);
      EXPECT_TRUE(matches(many, product(1, part_of(same, false, unit), x)));
    }
  }
}

TEST(SparseTriangle, PassesNaNOnAndEnds) {
  const auto a = dominant(banded_sparse(70, {-1})).as<double>();
  auto b = Vector<double>::full(70, 1);
  b[30] = std::bit_cast<double>(~std::uint64_t{0});
  const auto x = solve(lower(a), b);
  EXPECT_EQ(sum(cast<int>(isnan(x))).value(), 40);
}

TEST(SparseTriangle, RefusesABadDiagonalOrShape) {
  const auto a = CsrMatrix<double>::from_triplets(3, 3, {{0, 0, 1}, {1, 0, 2}, {2, 2, 4}});
  const auto b = Vector<double>::from({1, 3, 4});
  EXPECT_ERROR(NumericalError, solve(lower(a), b), "solve", "1");
  EXPECT_EQ(solve(lower(a, Diagonal::unit), b).to_vector(), (std::vector<double>{1, 1, 4}));
  EXPECT_ERROR(ShapeError, solve(lower(a), Vector<double>::zeros(2)), "3x3", "2");
  const auto none = CsrMatrix<double>::zeros(0, 0);
  EXPECT_EQ(solve(upper(none), Vector<double>::zeros(0)).size(), 0);
}

}  // namespace
}  // namespace gable::test
