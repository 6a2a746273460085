// The rules of assignment and lifetime, most of which are about what does not compile.

#include "support/support.hpp"

namespace gable::test {
namespace {

template <class Owner>
constexpr bool moves_only =
    std::is_nothrow_default_constructible_v<Owner> && std::is_nothrow_move_constructible_v<Owner> &&
    std::is_nothrow_move_assignable_v<Owner> && std::is_nothrow_swappable_v<Owner> &&
    !std::is_constructible_v<Owner, Owner&> && !std::is_copy_constructible_v<Owner> &&
    !std::is_assignable_v<Owner&, Owner&> && !std::is_copy_assignable_v<Owner>;
static_assert(moves_only<Vector<float>> && moves_only<Matrix<double>> && moves_only<Batch<int>>);

template <class View>
constexpr bool only_a_temporary_takes_a_view =
    std::is_assignable_v<View, View&> && !std::is_assignable_v<View&, View&> && !std::is_assignable_v<View&, View> &&
    !std::is_swappable_v<View> && std::is_copy_constructible_v<View>;
static_assert(only_a_temporary_takes_a_view<VectorView<float>> && only_a_temporary_takes_a_view<MatrixView<float>> &&
              only_a_temporary_takes_a_view<BatchView<float>>);

template <class M>
constexpr int members_that_lend = int {
  requires { std::declval<M>().view(); }  // namespace
}  // namespace gable::test
+ int {
  requires { std::declval<M>().data(); }
}
+ int {
  requires { std::declval<M>().row(0); }
}
+ int {
  requires { std::declval<M>().col(0); }
}
+ int {
  requires { std::declval<M>().t(); }
}
+ int {
  requires { std::declval<M>().diagonal(); }
}
+ int {
  requires { std::declval<M>().block(0, 0, 1, 1); }
}
+ int {
  requires { std::declval<M>().flat(); }
}
+ int {
  requires { std::declval<M>().reshaped(1, 1); }
}
+ int{requires {std::declval<M>().span(host);
}  // namespace
};  // namespace gable::test
static_assert(members_that_lend<Matrix<float>&> == 10 && members_that_lend<MatrixView<float>> == 10);
static_assert(members_that_lend<Matrix<float>> == 0 && members_that_lend<const Matrix<float>> == 0);

static_assert(std::is_convertible_v<Matrix<float>&, MatrixView<float>>);
static_assert(std::is_convertible_v<MatrixView<float>, MatrixView<const float>>);
static_assert(!std::is_constructible_v<MatrixView<const float>, Matrix<float>>);
static_assert(!std::is_constructible_v<MatrixView<float>, const Matrix<float>&>);
static_assert(!std::is_constructible_v<MatrixView<float>, MatrixView<const float>>);
static_assert(!std::is_constructible_v<MatrixView<double>, MatrixView<float>>);
static_assert(!std::is_assignable_v<MatrixView<const float>, float>);
static_assert(!std::is_assignable_v<MatrixView<const float>, MatrixView<const float>>);

TEST(Assignment, WritesElementsAndNeverReshapes) {
  auto a = Matrix<float>::from_rows({{1, 2}, {3, 4}});
  const auto b = Matrix<float>::from_rows({{5, 6}, {7, 8}, {9, 10}});
  const float* address = a.data();
  a.row(0) = a.row(1);
  EXPECT_ERROR(ShapeError, a = b.view(), "2x2", "3x2");
  EXPECT_TRUE(equals(a, Reference::from_rows({{3, 4}, {3, 4}})));
  a = b.block(1, 0, 2, 2);
  EXPECT_TRUE(equals(a, Reference::from_rows({{7, 8}, {9, 10}})));
  EXPECT_EQ(a.data(), address);
}

TEST(Assignment, AllocatesOnlyForAnOwnerWithNoStorage) {
  const auto b = Matrix<float>::from_rows({{1, 2}});
  Matrix<float> a;
  a = b.t();
  const Matrix<float> taken = std::move(a);
  a = b + 1;  // NOLINT(bugprone-use-after-move)
  EXPECT_TRUE(equals(taken, Reference::from_rows({{1}, {2}})));
  EXPECT_TRUE(equals(a, Reference::from_rows({{2, 3}})));
  auto empty = Matrix<float>::zeros(0, 3);
  EXPECT_ERROR(ShapeError, empty = b.view(), "0x3", "1x2");
}

TEST(Assignment, ReadsOverlappingInputsFirst) {
  auto v = Vector<int>::from({1, 2, 3, 4, 5});
  v.segment(1, 4).copy_from(v.segment(0, 4));
  EXPECT_EQ(v.to_vector(), (std::vector{1, 1, 2, 3, 4}));
  v = v.reversed();
  EXPECT_EQ(v.to_vector(), (std::vector{4, 3, 2, 1, 1}));
}

TEST(Assignment, RefusesAnOutputThatOverlapsItself) {
  auto v = Vector<float>::zeros(3);
  auto rows = MatrixView<float>::wrap(v.data(), 2, 3, 0, 1);
  const auto source = Matrix<float>::full(2, 3, 1);
  EXPECT_ERROR(ArgumentError, rows = source, "overlap");
  EXPECT_ERROR(ArgumentError, rows.copy_from(source), "overlap");
  EXPECT_TRUE(equals(v, Reference(3)));
}

TEST(Assignment, RebindMovesAViewAndWritesNothing) {
  auto a = Matrix<float>::from_rows({{1, 2}, {3, 4}});
  auto line = a.row(0);
  line.rebind(a.col(1));
  line = 0;
  EXPECT_TRUE(equals(a, Reference::from_rows({{1, 0}, {3, 0}})));
}

TEST(Lifetime, AnExpressionKeepsATemporaryOwner) {
  const auto doubled = 2 * Vector<float>::from({1, 2});
  const auto squatter = Vector<float>::from({-1, -1});
  EXPECT_EQ(doubled.to_vector(), (std::vector<float>{2, 4}));
}

TEST(Lifetime, ANamedReductionIsAValue) {
  auto v = Vector<float>::from({1, 2});
  const Scalar<float> total = sum(v);
  const Scalar<float> next = total * total + 1;
  v = 0;
  EXPECT_EQ(total.device(), default_device());
  EXPECT_EQ(next.value(), 10);
  static_assert(std::is_same_v<decltype(total < next), bool>);
  EXPECT_TRUE(total < next && total == 3);
  EXPECT_EQ(testing::PrintToString(total), "3");
}

}  // namespace
}  // namespace gable::test
