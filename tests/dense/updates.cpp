#include "common.hpp"

namespace gable::test {
namespace {

/// Runs `update(c)` on all of a matrix and on each triangle. `expected(old)` gives the whole result.
template <class T, class Update, class Expect>
void check_parts(int64_t n, Arrangement how, bool reads_c, const Update& update, const Expect& expected) {
  const Reference old = reads_c ? random_reference(detail::dtype_of<T>, 1, n, n) : all_of(not_a_number, 1, n, n);
  const SampleMatrix<T> whole(old, how);
  update(whole.view());
  EXPECT_TRUE(matches(whole, expected(old)));
  if (!reads_c) {
    EXPECT_TRUE(same_bits(whole, whole.t()));
  }
  for (const bool is_lower : {true, false}) {
    const SampleMatrix<T> c(old, how);
    update(triangle_of(c, is_lower));
    EXPECT_TRUE(matches(c, in_triangle(expected(old), old, is_lower))) << "lower " << is_lower;
  }
}

template <class T, class Out = T>
void check_syrk(int64_t n, int64_t k, Arrangement of_a, Arrangement of_c, double beta) {
  SCOPED_TRACE(testing::Message() << n << "x" << k << " " << of_a << " into " << of_c << " beta " << beta);
  const SampleMatrix<T> a(n, k, of_a);
  check_parts<Out>(
      n, of_c, beta != 0, [&](const auto& c) { syrk(2, a, beta, c); },
      [&](const Reference& old) { return product(2, a.initial(), a.initial().t(), beta, old); });
}

TEST(Syrk, WritesAllOfCOrOneTriangle) {
  by_choice_and_by_vendor([] {
    for (const Arrangement of_a : vendor_arrangements()) {
      for (const Arrangement of_c : vendor_arrangements()) {
        check_syrk<float>(35, 6, of_a, of_c, 0);
        check_syrk<float>(5, 70, of_a, of_c, 0.5);
      }
    }
    check_syrk<double>(70, 3, row_major, row_major, 1);
  });
}

TEST(Syrk, TakesEverySmallShape) {
  by_choice_and_by_vendor([] {
    for (const int64_t n : {0, 1, 4}) {
      for (const int64_t k : {0, 1, 2}) {
        for (const double beta : {0.0, 1.0, -2.0}) check_syrk<float>(n, k, padded, row_major, beta);
      }
    }
  });
}

TEST(Syrk, GoesThroughGemmWhereTheVendorsSyrkIsSlow) {
  for (const int64_t longest : {50, 1000}) {
    const Tuning tuning{{"dense.method", by_vendor}, {"dense.narrowest_syrk", 100}, {"dense.longest_sum", longest}};
    for (const double beta : {0.0, 0.5}) check_syrk<float>(9, 170, col_major, row_major, beta);
  }
}

TEST(Syrk, GivesDoublesFromFloats) {
  for (const Arrangement how : vendor_arrangements()) check_syrk<float, double>(7, 30, how, how, 0.5);
}

TEST(Syrk, NeverReadsCForABetaOfZeroOnTheDevice) {
  const SampleMatrix<float> a(6, 4);
  check_parts<float>(
      6, row_major, false, [&](const auto& c) { syrk(on_device(2.0F), a, on_device(0.0F), c); },
      [&](const Reference& /*old*/) { return product(2, a, a.initial().t()); });
}

TEST(Syr2k, WritesAllOfCOrOneTriangle) {
  for (const Arrangement how : vendor_arrangements()) {
    for (const auto& [k, beta] : {std::pair(0, 2.0), {1, 1.0}, {1, 0.0}, {7, 0.5}, {80, 0.0}}) {
      SCOPED_TRACE(testing::Message() << how << " k " << k << " beta " << beta);
      const SampleMatrix<double> a(9, k, how), b(9, k, row_major);
      const auto expected = [&, beta = beta](const Reference& old) {
        Expected sum = product(2, a, b.initial().t(), beta, old);
        const Expected other = product(2, b, a.initial().t());
        for (int64_t i = 0; i < old.size(); ++i) {
          sum.value[i] += other.value[i];
          sum.magnitude[i] += other.magnitude[i];
        }
        return sum;
      };
      check_parts<double>(9, how, beta != 0, [&, beta = beta](const auto& c) { syr2k(2, a, b, beta, c); }, expected);
    }
  }
}

TEST(Syr, WritesAllOfCOrOneTriangle) {
  for (const Arrangement how : vendor_arrangements()) {
    const SampleVector<float> x(19, how);
    check_parts<float>(
        19, how, true, [&](const auto& c) { syr(-3, x, c); },
        [&](const Reference& old) { return product(-3, x.initial().t(), x, 1, old); });
  }
}

TEST(Ger, TakesAnyView) {
  for (const Arrangement how : vendor_arrangements()) {
    const SampleMatrix<float> a(19, 36, how);
    const SampleVector<float> x(19, how), y(36);
    ger(on_device(2.0F), x, y, a);
    EXPECT_TRUE(matches(a, product(2, x.initial().t(), y, 1, a.initial()))) << how;
  }
}

TEST(Updates, ReadInputsBeforeWritingOverThem) {
  const SampleMatrix<float> a(8, 8), b(8, 8);
  const Reference column = a.col(0), row = a.row(0);
  ger(1, a.col(0), a.row(0), a);
  EXPECT_TRUE(matches(a, product(1, column.t(), row, 1, a.initial())));
  syrk(1, b, 0, lower(b));
  EXPECT_TRUE(matches(b, in_triangle(product(1, b.initial(), b.initial().t()), b.initial(), true)));
}

TEST(Updates, RefuseShapesThatDoNotFit) {
  const SampleMatrix<float> a(3, 5), c(4, 4);
  const SampleVector<float> x(3);
  EXPECT_ERROR(ShapeError, syrk(1, a, 0, c), "syrk", "3x5", "3x3", "4x4");
  EXPECT_ERROR(ShapeError, syr(1, x, lower(c)), "syr", "3x3", "4x4");
  EXPECT_ERROR(ShapeError, syr2k(1, c, a, 0, c), "syr2k", "4x4", "3x5");
  EXPECT_ERROR(ShapeError, ger(1, x, x, a), "ger", "3x5");
  EXPECT_ERROR(ArgumentError, syrk(1, c, 0, lower(c, Diagonal::unit)), "syrk", "unit");
  EXPECT_TRUE(equals(c, c.initial()));
}

}  // namespace
}  // namespace gable::test
