// Tall and narrow products, which have kernels of their own on the GPU.
#include "common.hpp"

namespace gable::test {
namespace {

/// Makes short sums go the way of long ones: by `method` on the GPU, and in pieces on the CPU.
Tuning as_if_long(Forced method = by_inner) { return {{"dense.method", method}, {"dense.longest_sum", 100}}; }

template <class T, class Out = T>
void check_gram(int64_t rows, int64_t cols, Arrangement how) {
  SCOPED_TRACE(testing::Message() << rows << "x" << cols << " " << how);
  const SampleMatrix<T> a(rows, cols, how);
  const SampleMatrix<Out> g(all_of(not_a_number, 1, cols, cols), padded);
  syrk(2, a.t(), 0, g);
  EXPECT_TRUE(matches(g, product(2, a.initial().t(), a.initial())));
  EXPECT_TRUE(same_bits(g, g.t()));
}

TEST(TallGram, IsRightOnBothSidesOfEachTile) {
  const Tuning tuning = as_if_long();
  check_gram<float>(1501, 13, row_major);
  check_gram<float>(333, 40, offset);
  check_gram<float>(9001, 3, row_major);
  check_gram<double>(300, 17, col_major);
  check_gram<float>(70, 64, padded);
  for (const int64_t cols : {1, 4, 5, 8, 9, 32, 65, 128}) check_gram<float>(1000, cols, row_major);
  check_gram<double>(500, 127, reversed);
}

TEST(TallGram, WidensFloatsBeforeMultiplying) {
  for (const Forced method : {by_inner, by_vendor}) {
    const Tuning tuning = as_if_long(method);
    check_gram<float, double>(1501, 13, row_major);
    check_gram<float, double>(450, 2, col_major);
  }
}

TEST(TallGram, WritesOnlyTheTriangleAsked) {
  const Tuning tuning = as_if_long();
  const SampleMatrix<float> a(1501, 13);
  for (const bool is_lower : {true, false}) {
    const SampleMatrix<float> g(13, 13, is_lower ? row_major : col_major);
    syrk(on_device(2.0F), a.t(), 3, triangle_of(g, is_lower));
    EXPECT_TRUE(matches(g, in_triangle(product(2, a.initial().t(), a, 3, g.initial()), g.initial(), is_lower)));
  }
}

TEST(TallInner, IsRightOnBothSidesOfEachTile) {
  const Tuning tuning = as_if_long();
  // A row-major matrix, transposed, lies by columns.
  check_gemm<float>({8, 8, 4000, col_major, row_major, row_major, 0});
  check_gemm<float>({9, 23, 300, row_major, strided, col_major, 0.5});
  check_gemm<double>({70, 41, 50, col_major, reversed, padded, 0});
  check_gemm<float>({40, 1, 2000, col_major, padded, strided, 2});
  check_gemm<double>({1, 1, 9000, padded, row_major, row_major, 0});
  check_gemm<float>({40, 40, 3000, col_major, row_major, row_major, 1});
  check_gemm<float>({128, 128, 300, col_major, row_major, row_major, 0});
  check_gemm<double>({128, 100, 300, row_major, col_major, row_major, 0});
  check_gemm<float>({127, 4, 1000, offset, offset, row_major, 0});
}

TEST(MiddlingInner, IsRightInOnePieceAndInMany) {
  const Tuning tuning = as_if_long(by_squares);
  check_gram<float>(130, 68, row_major);
  check_gram<float>(700, 32, row_major);
  check_gram<double>(on_real_gpu() ? 30001 : 200, 36, row_major);
  check_gram<double>(301, 33, reversed);
  check_gram<float>(203, 43, col_major);
  check_gemm<float>({36, 64, 3, col_major, row_major, col_major, 0.5});
  check_gemm<double>({31, 35, 520, row_major, strided, padded, -1});

  const SampleMatrix<float> a(300, 36), g(36, 36);
  syrk(on_device(2.0F), a.t(), 3, upper(g));
  EXPECT_TRUE(matches(g, in_triangle(product(2, a.initial().t(), a, 3, g.initial()), g.initial(), false)));
}

TEST(MiddlingInner, TakesContiguousColumnsInPacks) {
  const Tuning tuning = as_if_long(by_squares);
  check_gram<float>(404, 43, col_major);
  check_gram<float>(4, 4, col_major);
  check_gram<double>(on_real_gpu() ? 30004 : 452, 35, col_major);
  check_gemm<double>({31, 35, 76, row_major, col_major, padded, -1});
}

TEST(WideGram, IsRightOnBothSidesOfEachTile) {
  const Tuning tuning{{"dense.method", by_gram}};
  check_gram<float>(40, 132, row_major);
  check_gram<float>(68, 65, col_major);
  check_gram<double>(17, 64, row_major);
  check_gram<double>(52, 31, col_major);
  check_gram<float>(1, 97, offset);
  check_gram<float, double>(83, 70, reversed);
  check_gram<double>(15, 129, col_major);
}

TEST(WideGram, AddsToAllOfTheOutputOrToOneTriangle) {
  const Tuning tuning{{"dense.method", by_gram}};
  const SampleMatrix<float> a(20, 71);
  for (const Arrangement how : {row_major, col_major, strided}) {
    const SampleMatrix<float> whole(71, 71, how);
    syrk(2, a.t(), 3, whole);
    EXPECT_TRUE(matches(whole, product(2, a.initial().t(), a, 3, whole.initial())));
    for (const bool is_lower : {true, false}) {
      const SampleMatrix<float> g(71, 71, how);
      syrk(on_device(2.0F), a.t(), 3, triangle_of(g, is_lower));
      EXPECT_TRUE(matches(g, in_triangle(product(2, a.initial().t(), a, 3, g.initial()), g.initial(), is_lower)));
    }
  }
}

TEST(TallInner, NeedsNoTensorCores) {
  const Tuning tuning = as_if_long(), portable{{"dense.inner.tensor", 0}};
  check_gram<float>(3000, 40, row_major);
  check_gemm<double>({30, 11, 700, row_major, col_major, row_major, -1});
}

TEST(TallInner, KeepsANanInItsOwnRowAndColumn) {
  const Tuning tuning = as_if_long();
  SampleMatrix<float> a(1501, 13);
  a(1500, 12) = not_a_number;
  a(7, 0) = not_a_number;
  EXPECT_TRUE(matches(matmul(a.t(), a), product(1, Reference(a).t(), a)));
}

/// The rows repeat, so the exact sums are quick to compute. All terms are positive, so errors do not cancel.
void check_long_sums(int64_t rows, int64_t cols) {
  SCOPED_TRACE(testing::Message() << rows << "x" << cols);
  const SampleMatrix<float> pattern(1021, cols, row_major, {.low = 0, .high = 1});
  const int64_t repeats = rows / pattern.rows();
  auto stack = Batch<float>::uninitialized(repeats, pattern.rows(), cols);
  stack = pattern;
  const auto a = stack.reshaped(repeats * pattern.rows(), cols);
  const Reference exact = product(repeats, pattern.initial().t(), pattern.initial()).value;

  constexpr double epsilons = 1e-6 / 0x1p-23;
  const Matrix<float> gram = matmul(a.t(), a);
  EXPECT_TRUE(near(gram, exact, epsilons));
  EXPECT_TRUE(same_bits(matmul(a.t(), a), gram));
  const Reference last = pattern.col(cols - 1);
  EXPECT_TRUE(near(matmul(a.t(), a.col(cols - 1)), product(repeats, last, pattern).value, 4 * epsilons));
  EXPECT_TRUE(near(matmul(a.t(), a.clone()), exact, epsilons));
}

TEST(TallGram, IsAccurateOverMillionsOfRows) {
  if (on_emulator()) GTEST_SKIP() << "too slow on the emulated GPU";
  check_long_sums(1 << 22, 13);
  check_long_sums(1 << 22, 2);
  if (on_gpu()) check_long_sums(1 << 22, 40);
}

TEST(TallApply, IsRightOnBothSidesOfEachTile) {
  const Tuning tuning{{"dense.method", by_tall}};
  check_gemm<float>({1100, 8, 8});
  check_gemm<float>({500, 40, 40, row_major, col_major, row_major, 0.5});
  check_gemm<double>({700, 13, 5, col_major, row_major, col_major, 0});
  check_gemm<float>({9, 900, 7, offset, strided, reversed, 2});
  check_gemm<float>({3001, 1, 8});
  for (const int64_t k : {1, 2, 31, 64}) check_gemm<float>({5000, k == 64 ? 64 : 3, k, offset, row_major, padded, 0});
  check_gemm<double>({1000, 1, 128, col_major, padded, row_major, 1});
  check_gemm<double>({1000, 128, 16});
}

TEST(LargeGemv, IsRightInOnePieceAndInMany) {
  const Tuning tuning{{"dense.method", by_gemv}};
  check_gemm<float>({301, 1, 600});
  check_gemm<float>({300, 1, 601, offset, strided, reversed, 2});
  check_gemm<double>({3, 1, 9001, padded, padded, strided, -1});
  check_gemm<double>({1, 131, 5000, row_major, col_major, row_major, 0});
  check_gemm<float>({8, 1, 20, strided});
}

TEST(NarrowProducts, AreRightAtSizesThatChooseTheKernels) {
  if (on_emulator()) GTEST_SKIP() << "too slow on the emulated GPU";
  check_gemm<float>({524281, 1, 3});
  check_gemm<float>({3, 1, 524281, col_major});
  check_gemm<float>({2050, 1, 2052, row_major, row_major, row_major, 1});
  check_gemm<float>({2052, 1, 2050, col_major});
}

}  // namespace
}  // namespace gable::test
