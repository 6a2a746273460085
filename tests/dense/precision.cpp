// Precision::split and Precision::tf32. Where they are not to be had, the same tests hold for the exact path.
#include <gable/detail/profile.hpp>

#include <thread>

#include "common.hpp"

namespace gable::test {
namespace {

/// Splits products of any size, on any GPU.
class Split : public testing::Test {
  Tuning tuning_{{"dense.method", by_vendor}, {"split_precision.taken", 1}};
  Tuning on_emulator_ = on_emulator() ? Tuning{{"split_precision.cluster", 1}} : Tuning{};
  PrecisionScope scope_{Precision::split};
};

void check_split_of(const Reference& left, const Reference& right) {
  const SampleMatrix<float> a(left), b(right);
  const Matrix<float> c = matmul(a, b);
  EXPECT_TRUE(matches(c, product(1, a, b)));
  EXPECT_TRUE(same_bits(matmul(a, b), c));
}

Reference random_floats(int64_t rows, int64_t cols, Draw draw = {}) {
  return random_reference(detail::DType::float32, 1, rows, cols, draw);
}

/// ‖c - a b‖ / ‖a b‖, against float64.
double error_of(const Matrix<float>& a, const Matrix<float>& b, Precision precision) {
  const Matrix<double> exact = matmul(Matrix<double>(cast<double>(a)), Matrix<double>(cast<double>(b)));
  return norm(cast<double>(matmul(a, b, precision)) - exact) / norm(exact);
}

TEST(PrecisionScope, NestsAndBelongsToOneThread) {
  EXPECT_EQ(current_precision(), Precision::exact);
  const PrecisionScope outer(Precision::split);
  {
    const PrecisionScope inner(Precision::tf32);
    EXPECT_EQ(current_precision(), Precision::tf32);
    std::jthread([] { EXPECT_EQ(current_precision(), Precision::exact); });
  }
  EXPECT_EQ(current_precision(), Precision::split);
}

TEST(Tf32, IsUsedOnlyWhereAskedFor) {
  const int64_t n = on_real_gpu() ? 1024 : 70;
  const auto a = Matrix<float>::full(n, n, 1 + 0x1p-20F), identity = Matrix<float>::identity(n);
  const Matrix<float> coarse = matmul(a, identity, Precision::tf32);
  EXPECT_LE(max(abs(coarse - a)).value(), 0x1p-10F);
  EXPECT_TRUE(same_bits(matmul(a, identity), a));
  const PrecisionScope scope(Precision::tf32);
  EXPECT_TRUE(same_bits(matmul(a, identity, Precision::exact), a));
  EXPECT_TRUE(same_bits(matmul(a, identity), coarse));
}

TEST(Tf32, TakesAListOfViewsThatAreNotAligned) {
  const auto ones = Matrix<float>::full(64, 68, 1);
  auto outputs = Batch<float>::zeros(4, 64, 68);
  std::vector<MatrixView<const float>> inputs;
  std::vector<MatrixView<float>> blocks;
  for (int64_t item = 0; item < 4; ++item) {
    inputs.push_back(ones.block(0, item, 64, 64));
    blocks.push_back(outputs[item].block(0, item, 64, 64));
  }
  const PrecisionScope scope(Precision::tf32);
  gemm(1, inputs, inputs, 0, blocks);
  for (const auto& block : blocks) EXPECT_TRUE(equals(block, all_of(64, 1, 64, 64)));
}

TEST_F(Split, IsRightOnBothSidesOfEachTile) {
  check_gemm<float>({129, 5, 65, row_major, row_major, row_major, 0});
  check_gemm<float>({128, 128, 8, col_major, col_major, col_major, 0.5});
  check_gemm<float>({3, 2, 263, strided, reversed, padded, -1});
  if (!on_real_gpu()) return;
  for (const Arrangement how : arrangements) {
    check_gemm<float>({385, 257, 191, how, row_major, col_major, 0});
    check_gemm<float>({256, 300, 512, col_major, how, how, 1});
  }
  check_gemm<float>({2200, 2100, 9});
  check_gemm<float>({9, 7, 100001});
}

TEST_F(Split, WritesAGramMatrixSymmetricOrOneTriangle) {
  const int64_t n = on_real_gpu() ? 2200 : 130;
  const SampleMatrix<float> a(n, 9);
  const Expected expected = product(1, a, a.initial().t());
  const Matrix<float> gram = matmul(a, a.t());
  EXPECT_TRUE(matches(gram, expected));
  EXPECT_TRUE(same_bits(gram, gram.t()));
  for (const bool is_lower : {true, false}) {
    const SampleMatrix<float> g(n, n);
    syrk(1, a, 0, triangle_of(g, is_lower));
    EXPECT_TRUE(matches(g, in_triangle(expected, g.initial(), is_lower)));
  }
}

TEST_F(Split, TakesRowsAndColumnsFromAllOfFloatsRange) {
  Reference a = random_floats(12, 40, {.low = 0.5}), b = random_floats(40, 3, {.low = 0.5});
  for (int64_t k = 0; k < 40; ++k) {
    for (int64_t i = 0; i < 12; ++i) a(i, k) = std::ldexp(a(i, k), static_cast<int>(i * 19 - 95));
    b(k, 0) = std::ldexp(b(k, 0), -25);
    b(k, 1) = 0;
  }
  check_split_of(a, b);
  for (Wide& x : a) x = 0x1.8p-135L;
  for (Wide& x : b) x = 0x1.fffffep127L;
  check_split_of(a, b);
}

TEST_F(Split, KeepsElementsFarSmallerThanTheirLines) {
  // The identity picks each of them out.
  Reference a = random_floats(40, 40), picker(40, 40);
  for (int64_t i = 0; i < 40; ++i) picker(i, i) = 1;
  a(3, 0) = 0x1.234568p-40L, a(3, 39) = -0x1.5p-140L, a(20, 7) = 0x1.abcdeep-30L;
  picker(7, 30) = 0x1.8p-33L, a(20, 30) = 0;
  check_split_of(a, picker);
  check_split_of(picker.t(), a.t());
  a(3, 5) = 0x1.fedcbap-60L;  // one too many to add afterwards
  check_split_of(a, picker);
  check_split_of(picker.t(), a.t());
}

TEST_F(Split, IsRightWhereLargeElementsMeetSmallOnes) {
  const int64_t rows = on_emulator() ? 130 : 700;
  Reference a = random_floats(rows, 21), b = random_floats(21, 6);
  for (int64_t k = 0; k < 21; ++k) {
    a(129, k) = std::ldexp(a(129, k), static_cast<int>(4 * k));
  }
  check_split_of(a, b);
  for (int64_t k = 0; k < 21; ++k) b(k, 2) = std::ldexp(b(k, 2), static_cast<int>(-4 * k));
  check_split_of(a, b);
}

TEST_F(Split, ScalesWhatItAddsAfterwardsAndKeepsItToOneTriangle) {
  // Each tiny element is the only term of some sums. Row 129 has too many of them.
  Reference x(130, 6);
  for (int64_t i = 0; i < 130; ++i) x(i, i % 6) = 1 + i / 256.0L;
  x(2, 0) = 0x1.4p-40L, x(2, 5) = -0x1.8p-35L, x(7, 0) = 0x1.cp-33L, x(128, 4) = 0x1.2p-50L;
  for (const bool unfit : {false, true}) {
    if (unfit) x(129, 0) = x(129, 1) = x(129, 2) = 0x1.6p-44L;
    const SampleMatrix<float> a(x);
    for (const bool is_lower : {true, false}) {
      const SampleMatrix<float> g(all_of(0x1p-36L, 1, 130, 130));
      syrk(-1.5, a, 0.5, triangle_of(g, is_lower));
      EXPECT_TRUE(matches(g, in_triangle(product(-1.5, x, x.t(), 0.5, g.initial()), g.initial(), is_lower)));
    }
  }
}

TEST_F(Split, LooksAtItsOperandsAgainInEachReplay) {
  auto a = Matrix<float>::zeros(8, 8), c = Matrix<float>::zeros(8, 8);
  const auto identity = Matrix<float>::identity(8);
  const Graph step = Graph::record([&] { gemm(1, a, identity, 0, c); });
  for (const int64_t tiny : {3, 2, 0, 1}) {
    const float size = std::ldexp(1.5F, static_cast<int>(40 * tiny - 60));
    a = size;
    a.block(1, tiny, 1, tiny) = size * 0x1p-40F;
    step.replay();
    EXPECT_TRUE(same_bits(c, a)) << tiny << " tiny elements";
  }
}

TEST_F(Split, KeepsInfinitiesAndNansInTheirOwnLines) {
  Reference a = random_floats(131, 10), b = random_floats(10, 4);
  a(130, 9) = not_a_number;
  a(129, 0) = -std::numeric_limits<Wide>::infinity();
  check_split_of(a, b);
  check_split_of(b.t(), a.t());
}

TEST_F(Split, IsRightWhereSumsCancel) {
  Reference a = random_floats(5, 200), b = random_floats(200, 5);
  for (int64_t k = 0; k < 100; ++k) {
    for (int64_t i = 0; i < 5; ++i) a(i, 100 + k) = -a(i, k), b(100 + k, i) = b(k, i) * (1 + 0x1p-20L);
  }
  check_split_of(a, b);
}

TEST_F(Split, IsNoWorseThanTheExactProductOverLongSums) {
  if (!on_real_gpu()) GTEST_SKIP() << "needs tensor cores";
  Generator random(1);
  const Matrix<float> a = random.normal<float>(2048, 2048), b = random.normal<float>(2048, 2048);
  EXPECT_LT(error_of(a, b, Precision::split), error_of(a, b, Precision::exact));
  const Matrix<float> positive = abs(a), spread = a * exp(10 * b);
  EXPECT_LT(error_of(positive, abs(b), Precision::split), error_of(positive, abs(b), Precision::exact));
  EXPECT_LT(error_of(spread, b, Precision::split), error_of(spread, b, Precision::exact));
}

TEST_F(Split, ServesCholeskyAndTriangularSolves) {
  const int64_t n = on_real_gpu() ? 1500 : 140;
  Generator random(2);
  const Matrix<float> x = random.normal<float>(n, 8), b = random.normal<float>(n, on_real_gpu() ? n : 3);
  Matrix<float> a = matmul(x, x.t(), Precision::exact);
  a.diagonal() += static_cast<float>(n);
  const auto factor = cholesky(a);
  const Matrix<double> l = cast<double>(factor.l());
  const double bound = 30 * std::numeric_limits<float>::epsilon();
  EXPECT_LT(norm(matmul(l, l.t()) - cast<double>(a)).value(), bound * norm(a));

  Matrix<float> y = b.clone();
  trsm(1, lower(factor.l()), y);
  EXPECT_LT(norm(matmul(l, Matrix<double>(cast<double>(y))) - cast<double>(b)).value(), bound * norm(b));
  const auto unsplit = cholesky(a, Precision::exact);
  EXPECT_EQ(static_cast<bool>(same_bits(unsplit.l(), factor.l())), !on_gpu());
}

TEST_F(Split, NeverWaitsForTheHost) {
  const SampleMatrix<float> a(9, 9), c(9, 9);
  const int64_t waits = detail::event_count(detail::Event::host_wait);
  gemm(1, a, a, 0, c);
  EXPECT_EQ(detail::event_count(detail::Event::host_wait), waits);
}

}  // namespace
}  // namespace gable::test
