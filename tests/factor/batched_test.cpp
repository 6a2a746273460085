#include <gable/detail/profile.hpp>
#include <gable/detail/tuning.hpp>

#include <algorithm>
#include <cmath>

#include "problems.hpp"
#include "support/tuning.hpp"

namespace gable::test {
namespace {

struct Shape {
  int64_t count, n;
  Arrangement how = Arrangement::row_major;
};

// Each order is a kernel of its own, so these are chosen to reach every number of lanes an item, both widths of access,
// spare rows, partial warps and both of the vendor's routes.
constexpr Shape item_shapes[] = {
    {131, 1}, {67, 3, Arrangement::reversed}, {150, 8}, {19, 12, Arrangement::col_major}, {11, 17, Arrangement::padded},
    {9, 32},  {5, 33, Arrangement::strided},  {2, 70}};

template <class Body>
void for_each_item_shape(const Body& body) {
  for_each_real([&](auto zero) {
    for (const Shape& shape : item_shapes) {
      SCOPED_TRACE(testing::Message() << shape.count << " of order " << shape.n);
      for (const int few_items : {0, 1024}) {
        const Tuning lanes("factor.few_items", few_items);
        body(zero, shape.count, shape.n, shape.how);
        if (shape.n != 8 && shape.n != 12) break;  // only these spread over more lanes when they are few
      }
    }
  });
}

Reference permuted(const Reference& a, const Reference& permutation) {
  Reference result = a;
  for (int64_t e = 0; e < a.size(); ++e) {
    const int64_t line = e / a.cols();
    result[e] = a(line / a.rows(), static_cast<int64_t>(permutation[line]), e % a.cols());
  }
  return result;
}

TEST(BatchedCholesky, ReproducesEachItemFromItsLowerTriangle) {
  for_each_item_shape([]<class T>(T, int64_t count, int64_t n, Arrangement how) {
    const Reference whole = positive_definite(count, n, ill_condition(type_of<T>));
    const SampleBatch<T> a(lower_part(whole, NAN), how);
    const BatchCholesky<T> factors = cholesky(a);
    const Reference l = factors.l();
    EXPECT_TRUE(equals(factors.l(), lower_part(l)));
    EXPECT_TRUE(reproduces(type_of<T>, times(l, l.t()), whole));
    EXPECT_TRUE(equals(a, a.initial()));

    const SampleMatrix<T> b(count, n, how);
    EXPECT_TRUE(solves(type_of<T>, whole, as_columns(factors.solve(b)), as_columns(b)));
  });
}

TEST(BatchedCholesky, TheVendorFactorsWhatIsTooLargeForABlock) {
  for (const int64_t count : {2, 9}) {
    const Reference whole = positive_definite(count, 129, 100);
    SampleBatch<float> a(lower_part(whole, NAN));
    const auto factors = cholesky(a);
    const Reference l = factors.l();
    EXPECT_TRUE(reproduces(type_of<float>, times(l, l.t()), whole));
    a(1, 100, 100) = -1;
    EXPECT_ERROR(NumericalError, cholesky(a), "item 1", "pivot 100");
  }
}

TEST(BatchedLu, ReproducesEachItemWithNoMultiplierAboveOne) {
  for_each_item_shape([]<class T>(T, int64_t count, int64_t n, Arrangement how) {
    const SampleBatch<T> a(graded(count, n, n, ill_condition(type_of<T>)), how);
    const BatchLu<T> factors = lu(a);
    const Reference l = factors.l();
    EXPECT_TRUE(reproduces(type_of<T>, times(l, factors.u()), permuted(a, factors.permutation())));
    EXPECT_TRUE(std::ranges::all_of(l, [](Wide e) { return std::abs(e) <= 1 + epsilon(type_of<T>); }));

    EXPECT_TRUE(solves(type_of<T>, a, factors.inverse(), identity(n)));
    SampleBatch<T> b(count, n, n + 2, how);
    factors.solve_in_place(b);
    EXPECT_TRUE(solves(type_of<T>, a, b, b.initial()));
  });
}

TEST(BatchedTrsm, ReadsOneTriangleOnEitherSide) {
  for (const auto [count, n, how] : {Shape{40, 4}, Shape{7, 21, Arrangement::offset}, Shape{3, 67}}) {
    SCOPED_TRACE(n);
    Reference l = lower_part(random_reference(type_of<float>, count, n, n));
    Reference unit = l;
    for (int64_t line = 0; line < count * n; ++line) {
      l(line / n, line % n, line % n) += 3;
      unit(line / n, line % n, line % n) = 1;
    }
    const SampleBatch<float> a(lower_part(l, NAN), how);
    SampleBatch<float> left(count, n, 3, how), right(count, 2, n, how);
    SampleMatrix<float> vectors(count, n, how);

    const auto twos = Vector<float>::full(1, 2);
    trsm(sum(twos), lower(a), left);
    EXPECT_TRUE(solves(type_of<float>, l, left, product(2, identity(n), left.initial()).value));
    trsm(1, right, lower(a));
    EXPECT_TRUE(solves(type_of<float>, l.t(), Reference(right).t(), right.initial().t()));
    trsm(1, upper(a.t(), Diagonal::unit), vectors);
    EXPECT_TRUE(solves(type_of<float>, unit.t(), as_columns(vectors), as_columns(vectors.initial())));
    EXPECT_TRUE(solves(type_of<float>, l, inverse(lower(a)), identity(n)));
  }
}

TEST(BatchedTrsm, ReadsATriangleThatItOverwritesFirst) {
  SampleBatch<float> a(positive_definite(9, 4, 10));
  trsm(1, lower(a), a);
  EXPECT_TRUE(solves(type_of<float>, lower_part(a.initial()), a, a.initial()));
}

TEST(BatchedFactors, AFailureNamesTheItemAndThePivot) {
  for (const int64_t n : {8, 33}) {
    auto a = Batch<float>::identity(70, n);
    a[41].block(0, 0, 2, 2) = 1;
    a(69, 5, 5) = NAN;
    EXPECT_ERROR(NumericalError, cholesky(a), "cholesky", "item 41", "pivot 1", "2 of 70");
    EXPECT_ERROR(NumericalError, lu(a), "lu", "item 41", "singular", "pivot 1");
    EXPECT_ERROR(NumericalError, inverse(a.slice(42, 28)), "item 27", "not finite");

    Reference expected(70);
    expected[41] = 2;
    expected[69] = 6;
    const auto factors = try_cholesky(a);
    EXPECT_TRUE(equals(factors.status(), expected));
    EXPECT_TRUE(equals(try_lu(a).status(), expected));
    EXPECT_TRUE(equals(factors.l()[40], identity(n)));
    EXPECT_TRUE(equals(factors.l()[42], identity(n)));
  }
}

TEST(BatchedFactors, TheTryFormsNeverWait) {
  for (const int64_t n : {8, 33}) {
    const auto a = Batch<float>::identity(70, n);
    const auto waits = detail::event_count(detail::Event::host_wait);
    const auto statuses = {try_cholesky(a).status(), try_lu(a).status()};
    EXPECT_EQ(detail::event_count(detail::Event::host_wait), waits);
    for (const auto& status : statuses) EXPECT_TRUE(equals(status, Reference(70)));
  }
}

TEST(BatchedFactors, GiveEachItemsDeterminantAndCondition) {
  // Their determinants are 6, -6 and 0.
  const auto a =
      Batch<float>::from(3, 3, 3, {0, 0, 1, 2, 0, 0, 0, 3, 0, 0, 2, 0, 3, 0, 0, 0, 0, 1, 1, 2, 3, 1, 2, 3, 0, 0, 1});
  const auto factors = try_lu(a);
  EXPECT_TRUE(equals(factors.determinant_sign(), Reference::from_rows({{1, -1, 0}})));
  EXPECT_TRUE(near(factors.log_determinant(), Reference::from_rows({{std::log(6.0L), std::log(6.0L), -INFINITY}}), 8));
  EXPECT_TRUE(near(factors.rcond(), Reference::from_rows({{1 / 3.0L, 1 / 3.0L, 0}}), 8));
}

TEST(BatchedFactors, TakeSeveralLaunchesWhenOneGridIsTooSmall) {
  const SampleBatch<float> a(positive_definite(300, 8, 100));
  const auto whole = cholesky(a);
  const auto inverted = inverse(a);
  detail::override_tuning("factor.most_blocks", 1);
  const auto split = cholesky(a);
  const auto split_inverse = inverse(a);
  detail::reset_tuning();
  EXPECT_TRUE(same_bits(split.l(), whole.l()));
  EXPECT_TRUE(same_bits(split_inverse, inverted));
}

TEST(BatchedFactors, TakeNoItemsAndEmptyItems) {
  for (const auto [count, n, how] : {Shape{0, 4}, Shape{5, 0}, Shape{0, 40}}) {
    const auto a = Batch<double>::zeros(count, n, n);
    EXPECT_EQ(solve(a, Matrix<double>::zeros(count, n)).rows(), count);
    EXPECT_EQ(cholesky(a).inverse().count(), count);
    EXPECT_TRUE(equals(lu(a).log_determinant(), Reference(count)));
    EXPECT_EQ(sum(lu(a).rcond()), count);
  }
}

TEST(BatchedFactors, RefuseShapesThatDoNotFit) {
  const auto a = Batch<float>::identity(5, 3);
  auto b = Batch<float>::zeros(4, 3, 2);
  EXPECT_ERROR(ShapeError, lu(b), "lu", "4x3x2");
  EXPECT_ERROR(ShapeError, solve(a, b), "solve", "5x3x3", "4x3x2");
  EXPECT_ERROR(ShapeError, trsm(1, lower(a), b.row(0)), "trsm", "4x2");
}

}  // namespace
}  // namespace gable::test
