#include "common.hpp"

namespace gable::test {
namespace {

/// netlib's test at float's precision, and then one rounding to the output's type.
testing::AssertionResult matches_rounded(const detail::Array& actual, Expected expected) {
  const detail::DType type = operand_of(actual).type;
  const Wide limit = std::max(16.0, std::sqrt(static_cast<double>(expected.terms)));
  for (int64_t e = 0; e < expected.value.size() && is_half(type); ++e) {
    const Wide least_normal = std::numeric_limits<half>::min();
    expected.magnitude[e] *= epsilon(detail::DType::float32) / epsilon(type);
    expected.magnitude[e] += std::max(std::abs(expected.value[e]), least_normal) / 2 / limit;
  }
  return matches(actual, expected);
}

/// A `count` of 1 gives matrices. Neither factor is a number of 16 bits.
template <class T, class Out = T>
void check_halves(int64_t count, const Shape& s) {
  SCOPED_TRACE(s);
  const float alpha = 1.001F, beta = static_cast<float>(s.beta / 3);
  const SampleBatch<T> a(count, s.m, s.k, s.a), b(count, s.k, s.n, s.b);
  const SampleBatch<Out> c(output_for(s, detail::dtype_of<Out>, count), s.c);
  count == 1 ? gemm(alpha, a[0], b[0], beta, c[0]) : gemm(alpha, a, b, beta, c);
  EXPECT_TRUE(matches_rounded(c, product(alpha, a.initial(), b.initial(), beta, c.initial())));
}

TEST(Halves, AProductIsRoundedOnce) {
  double beta = 0;
  for (const Arrangement how : vendor_arrangements()) {
    beta = 1 - beta;
    check_halves<half>(1, {37, 24, 130, how, row_major, how, beta});
    if (on_emulator()) continue;
    check_halves<bfloat16>(1, {16, 41, 64, row_major, how, how, beta});
    check_halves<bfloat16, float>(1, {33, 1, 70, how, how, row_major, beta});
    check_halves<half, float>(3, {40, 33, 48, how, col_major, how, beta});
  }
}

TEST(Halves, OddShapesArePaddedForTensorCores) {
  const Tuning every_size{{"dense.halves.padded_order", 1}};
  if (!on_real_gpu()) GTEST_SKIP() << "only a vendor with tensor cores gets padded operands";
  for (const double beta : {0, 1}) {
    check_halves<bfloat16>(1, {37, 21, 45, padded, col_major, reversed, beta});
    check_halves<half>(1, {32, 24, 45, row_major, row_major, col_major, beta});
    check_halves<half, float>(1, {33, 24, 40, offset, row_major, row_major, beta});
  }
}

TEST(Halves, SmallBatchesAndVectorsHaveKernels) {
  check_halves<bfloat16>(301, {3, 3, 3});
  check_halves<half, float>(21, {8, 16, 8, col_major, row_major, row_major, 1});
  check_halves<half>(1, {5, 1, 4096});
  if (on_emulator()) return;
  check_halves<half>(50, {7, 5, 9, padded, offset, strided, 1});
  check_halves<bfloat16, float>(1, {300, 1, 2049, row_major, row_major, row_major, 1});
  check_halves<bfloat16>(1, {20'001, 8, 8});
  check_halves<half>(1, {2, 1100, 520});
}

// Sums in 16 bits would stall at 2048 or 256, and pieces along k would overflow a half before they cancel.
TEST(Halves, SumsAreMadeInFloat) {
  const int64_t k = on_emulator() ? 1 << 12 : 1 << 16;
  const auto ones = Matrix<bfloat16>::full(k, 8, 1);
  EXPECT_TRUE(equals(matmul(ones.t(), ones), all_of(k, 1, 8, 8)));
  EXPECT_EQ(dot(ones.col(0), ones.col(1)).value(), k);

  auto a = Matrix<half>::full(16, k, 16);
  a.block(0, k / 2, 16, k / 2 - 1) = -16;
  EXPECT_TRUE(equals(matmul(a, Matrix<half>::full(k, 16, 16)), all_of(512, 1, 16, 16)));
}

TEST(Halves, TakeDeviceFactorsListsAndEmptySums) {
  const SampleMatrix<half> a(33, 40), c(33, 33);
  gemm(on_device(0.3F), a, a.t(), on_device(0.7F), c);
  EXPECT_TRUE(matches_rounded(c, product(0.3F, a.initial(), a.initial().t(), 0.7F, c.initial())));
  const Matrix<half> g = matmul(a, a.t());
  EXPECT_TRUE(same_bits(g, g.t()));

  std::vector<MatrixView<const half>> left, right;
  std::vector<Matrix<float>> outputs;
  for (const int64_t n : {32, 32, 32, 32, 3}) {
    left.push_back(a.block(0, std::ssize(left), n, n));
    right.push_back(a.block(1, 0, n, n));
    outputs.push_back(Matrix<float>::uninitialized(n, n));
  }
  gemm(1, left, right, 0, outputs);
  for (std::size_t i = 0; i < left.size(); ++i) EXPECT_TRUE(matches(outputs[i], product(1, left[i], right[i])));
  check_halves<half>(1, {4, 3, 0, row_major, row_major, row_major, 1});
}

}  // namespace
}  // namespace gable::test
