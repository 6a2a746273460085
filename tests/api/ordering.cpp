#include "common.hpp"

namespace user {

TEST(Api, Sorts) {
  const auto x = Vec::from({3, 1, 2, 1});
  EXPECT_HOLDS(gb::sort(x), 1, 1, 2, 3);
  EXPECT_HOLDS(gb::argsort(x, gb::Order::descending), 0, 2, 1, 3);
  EXPECT_HOLDS(gb::sort(counting(), gb::Per::col, gb::Order::descending), 3, 4, 1, 2);
  EXPECT_HOLDS(gb::argsort(-counting(), gb::Per::row, gb::Order::ascending), 1, 0, 1, 0);
}

TEST(Api, SelectionsAndNeighbours) {
  const auto x = Vec::from({3, 1, 2, 1});
  const gb::Selected<double, 1> best = gb::top_k(x, 2);
  EXPECT_HOLDS(best.values, 3, 2);
  EXPECT_HOLDS(best.indices, 0, 2);
  EXPECT_HOLDS(gb::bottom_k(x, 1).indices, 1);
  EXPECT_HOLDS(gb::top_k(counting(), 1, gb::Per::row).values, 2, 4);
  EXPECT_HOLDS(gb::bottom_k(counting(), 1, gb::Per::col).values, 1, 2);
  const gb::Neighbours<double> near = gb::nearest(Mat::from_rows({{3, 5}}), counting(), 1);
  EXPECT_HOLDS(near.distances, 1);
  EXPECT_HOLDS(near.rows, 1);
}

TEST(Api, MasksAndBlocks) {
  auto a = counting();
  const auto x = one_two();
  EXPECT_HOLDS(gb::nonzero(a > 2), 2, 3);
  EXPECT_HOLDS(gb::gather(x, x > 1), 2);
  EXPECT_HOLDS(gb::gather_rows(a, x > 1), 3, 4);
  EXPECT_HOLDS(gb::gather_cols(a, x > 1), 2, 4);
  EXPECT_HOLDS(gb::gather_items(two_items(), x > 1), 5, 6, 7, 8);
  EXPECT_HOLDS(gb::gather_items(two_items(), gb::arange(1)), 1, 2, 3, 4);
  EXPECT_HOLDS(gb::vstack({a, x}), 1, 2, 3, 4, 1, 2);
  EXPECT_HOLDS(gb::hstack({x, x}), 1, 2, 1, 2);
  EXPECT_HOLDS(gb::sum_blocks(a, 1, 2), 4, 6);
  EXPECT_HOLDS(gb::p_norm(a, 1), 10);
  EXPECT_HOLDS(gb::p_norm(a, 1, gb::Per::row), 3, 7);
  gb::gather_add_rows(2, a, gb::Vector<int>::from({1, -1}), a);
  EXPECT_HOLDS(a, 7, 10, 3, 4);
}

TEST(Api, CholeskyInPlaceChangesNothingIfItThrows) {
  auto a = definite();
  gb::cholesky_in_place(a);
  EXPECT_HOLDS(a, 2, 0, 1, 2);
  a = -counting();
  EXPECT_THROW(gb::cholesky_in_place(a), gb::NumericalError);
  EXPECT_HOLDS(a, -1, -2, -3, -4);
}

}  // namespace user
