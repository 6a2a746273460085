#include <limits>
#include <thread>

#include "support/sparse.hpp"
#include "support/support.hpp"

namespace gable::test {
namespace {

SparseReference mesh() { return banded_sparse(603, {-90, -9, -1, 0, 1, 9, 90}); }

/// Empty rows, short ones, and some on both sides of each length at which a kernel changes its way.
SparseReference skewed() {
  return random_sparse(300, 4500, [](int64_t i) -> int64_t {
    constexpr int64_t lengths[] = {4500, 31, 32, 33, 255, 256, 257, 1023, 1024, 1025};
    return i % 30 == 7 ? lengths[i / 30] : i % 11;
  });
}

template <class T>
void check_gemv(SparseView<T> a, const SparseReference& same, Arrangement how = {}) {
  const SampleVector<T> x(a.cols(), how), y(a.rows(), how);
  gemv(2, a, x, -0.5, y);
  EXPECT_TRUE(matches(y, product(2, same, x.initial().t(), -0.5, y.initial())));
}

template <class T>
void check_gemm(SparseView<T> a, const SparseReference& same, int64_t cols, Arrangement b_how = {},
                Arrangement c_how = {}) {
  SCOPED_TRACE(testing::Message() << cols << " columns, B " << b_how << ", C " << c_how);
  const SampleMatrix<T> b(a.cols(), cols, b_how), c(a.rows(), cols, c_how);
  gemm(2, a, b, -0.5, c);
  EXPECT_TRUE(matches(c, product(2, same, b.initial(), -0.5, c.initial())));
}

template <class T>
void check_products(const SparseReference& same, std::initializer_list<int64_t> widths) {
  const auto a = same.as<T>();
  check_gemv<T>(a, same);
  for (const int64_t cols : widths) check_gemm<T>(a, same, cols);
}

TEST(SparseProduct, SumsEntriesGivenColumnByColumn) {
  const auto a =
      CsrMatrix<float>::from_triplets(3, 3, {{0, 0, 1}, {1, 0, 1}, {2, 0, 1}, {1, 1, 1}, {2, 1, 1}, {2, 2, 1}});
  EXPECT_EQ(matmul(a, Vector<float>::full(3, 1)).to_vector(), (std::vector<float>{1, 2, 3}));
}

TEST(SparseProduct, EvenRowsTimesAnyWidth) {
  check_products<float>(mesh(), {1, 2, 3, 7, 8, 12, 20, 64, 65, 132});
  check_products<double>(mesh(), {8, 34});
}

TEST(SparseProduct, SkewedRowsTimesAnyWidth) {
  check_products<float>(skewed(), {3, 4, 8, 64, 65});
  check_products<double>(skewed(), {8});
}

TEST(SparseProduct, EvenRowsOfAnyLength) {
  for (const int64_t length : {1, 16, 27, 256}) {
    SCOPED_TRACE(length);
    check_products<float>(random_sparse(70, 300, [=](int64_t) { return length; }), {8, 64});
  }
}

TEST(SparseProduct, RaggedRowsOfAnyLength) {
  for (const int64_t length : {20, 60, 170, 700}) {
    SCOPED_TRACE(length);
    check_products<float>(random_sparse(300, 1500, [=](int64_t i) { return length / 2 + i * 37 % length; }), {64});
  }
}

TEST(SparseProduct, ManyEmptyRowsAroundLongOnes) {
  check_products<float>(random_sparse(70000, 40000, [](int64_t i) { return i % 23333 == 0 ? 35000 : i % 1000 == 0; }),
                        {4});
}

TEST(SparseProduct, ColumnsFarFromTheirRows) {
  for (const int64_t col : {32767, 32768}) {
    check_products<float>({2, 32769, {{0, 1, 2}, {0, col, 3}, {1, 0, 4}}}, {});
    check_products<float>({32769, 2, {{0, 1, 2}, {col, 0, 3}}}, {});
  }
}

TEST(SparseProduct, WideIndices) {
  const Tuning wide("sparse.narrow_limit", 0);
  ASSERT_EQ(mesh().as<float>().index_bits(), 64);
  check_products<float>(mesh(), {8, 64});
  check_products<float>(skewed(), {8});
}

TEST(SparseProduct, RowsTakenInClustersAndMerged) {
  const Tuning always("sparse.large_rows", 0), strips("sparse.strip", 40), cluster("sparse.cluster", 40);
  const Tuning tiles("sparse.cluster_tile", 32);
  check_products<float>(banded_sparse(603, {-90, -9, 0, 9, 90}), {64});
  const SparseReference alike = banded_sparse(603, {-91, -90, -89, -10, -9, -8, -1, 0, 1, 8, 9, 10, 89, 90, 91});
  check_products<float>(alike, {7, 64, 100});
  check_products<double>(alike, {34});
  const Tuning longest("sparse.merged.longest", 8), rounds("sparse.merged.round", 12);
  check_products<double>(alike, {34});
  SampleMatrix<float> b(alike.cols, 64);
  b.row(0) = b.row(300) = std::numeric_limits<float>::infinity();
  EXPECT_TRUE(matches(matmul(alike.as<float>(), b), product(1, alike, b)));
  SampleMatrix<double> wide(alike.cols, 34);
  wide.row(0) = wide.row(300) = std::numeric_limits<double>::infinity();
  EXPECT_TRUE(matches(matmul(alike.as<double>(), wide), product(1, alike, wide)));
}

TEST(SparseProduct, ScatteredColumnsOfWhichSomeArePopular) {
  const Tuning any_size("sparse.scattered_cols", 0), any_pattern("sparse.scattered_percent", 0),
      few_entries("sparse.relay.least_entries", 0);
  const Tuning panels("sparse.relay.panel", 700);
  for (const int64_t hot_kib : {0, 4, 64}) {
    detail::override_tuning("sparse.relay.hot_kib", hot_kib);
    check_products<float>(skewed(), {8, 64});
    check_products<float>(mesh(), {});
  }
}

TEST(SparseProduct, TakesAnyView) {
  for (const SparseReference& same : {mesh(), skewed()}) {
    const auto a = same.as<float>();
    for (const Arrangement how : arrangements) {
      check_gemv<float>(a, same, how);
      check_gemm<float>(a, same, 8, how, {});
      check_gemm<float>(a, same, 8, {}, how);
      check_gemm<float>(a, same, 19, how, how);
    }
  }
}

TEST(SparseProduct, EitherOperandTransposedOrSparse) {
  const auto same = random_sparse(37, 20, [](int64_t i) { return i % 6; });
  const auto a = same.as<float>();
  check_gemv<float>(a.t(), same.t());
  check_gemm<float>(a.t(), same.t(), 8);
  const SampleMatrix<float> left(8, 37), other(8, 20), c(8, 20);
  gemm(2, left, a, 3, c);
  EXPECT_TRUE(matches(c, product(2, left, same.dense(), 3, c.initial())));
  EXPECT_TRUE(matches(matmul(other, a.t()), product(1, other, same.t().dense())));
  EXPECT_TRUE(matches(matmul(a, other.t()), product(1, same, other.initial().t())));
}

TEST(SparseProduct, BetaOfZeroNeverReadsTheOutput) {
  for (const SparseReference& same : {mesh(), skewed(), SparseReference{5, 4}}) {
    const auto a = same.as<float>();
    for (const int64_t cols : {1, 8, 64}) {
      const SampleMatrix<float> b(a.cols(), cols);
      auto c = Matrix<float>::full(a.rows(), cols, std::numeric_limits<float>::quiet_NaN());
      gemm(1, a, b, 0, c);
      EXPECT_TRUE(matches(c, product(1, same, b)));
    }
  }
}

TEST(SparseProduct, InfinityReachesOnlyTheRowsThatUseIt) {
  for (const SparseReference& same : {mesh(), skewed()}) {
    for (const int64_t cols : {1, 8, 64}) {
      SampleMatrix<float> b(same.cols, cols);
      b.row(0) = std::numeric_limits<float>::infinity();
      EXPECT_TRUE(matches(matmul(same.as<float>(), b), product(1, same, b)));
    }
  }
}

TEST(SparseProduct, FactorsMayStayOnTheDevice) {
  const auto same = mesh();
  const SampleVector<float> x(same.cols);
  auto y = Vector<float>::full(same.rows, std::numeric_limits<float>::quiet_NaN());
  gemv(sum(Vector<float>::from({1, 2})), same.as<float>(), x, sum(Vector<float>::zeros(2)), y);
  EXPECT_TRUE(matches(y, product(3, same, x.initial().t())));
}

TEST(SparseProduct, OutputMayBeAnInput) {
  const auto same = mesh();
  auto a = same.as<float>();
  const SampleMatrix<float> b(same.rows, 8);
  gemm(1, a, b, 1, b);
  EXPECT_TRUE(matches(b, product(1, same, b.initial(), 1, b.initial())));
  const SampleVector<float> x(same.cols);
  const auto y = a.values().segment(1000, a.rows());
  gemv(1, a, x, 0, y);
  EXPECT_TRUE(matches(y, product(1, same, x.initial().t())));
}

TEST(SparseProduct, AnyDimensionMayBeZero) {
  for (const SparseReference& same : {SparseReference{0, 3}, SparseReference{3, 0}, SparseReference{3, 3}, mesh()}) {
    check_products<float>(same, {0, 2});
  }
  EXPECT_EQ(matmul(CsrMatrix<float>(), Vector<float>::zeros(0, Device::cpu())).size(), 0);
}

TEST(SparseProduct, AHugeRowSumsAccurately) {
  const int64_t n = on_emulator() ? 1 << 15 : 1 << 22;
  const auto a = CsrMatrix<float>::from_dense(Matrix<float>::full(1, n, 0.1F));
  const auto total = Reference::from_rows({{n * Wide{0.1F}}});
  EXPECT_TRUE(near(matmul(a, Vector<float>::full(n, 1)), total, 32));
  const auto c = matmul(a, Matrix<float>::full(n, 4, 1));
  EXPECT_TRUE(near(c.col(3), total, 32));
}

TEST(SparseProduct, RepeatsToTheBit) {
  const auto same = skewed();
  const auto a = same.as<float>();
  const SampleMatrix<float> b(same.cols, 8);
  const auto first = matmul(a, b);
  const int threads = cpu_threads();
  set_cpu_threads(threads + 2);
  EXPECT_TRUE(same_bits(first, matmul(a.clone(), b)));
  set_cpu_threads(threads);
}

TEST(SparseProduct, ThreadsShareTheFirstUseOfAMatrix) {
  const auto same = mesh();
  const auto a = same.as<float>();
  const SampleVector<float> x(same.rows);
  Vector<float> results[3];
  {
    std::vector<std::jthread> threads;
    for (auto& result : results) {
      threads.emplace_back([&] {
        const StreamScope own;
        result = matmul(a.t(), x);
      });
    }
  }
  for (const auto& result : results) EXPECT_TRUE(matches(result, product(1, same.t(), x.initial().t())));
}

TEST(SparseProduct, RefusesWhatDoesNotFit) {
  const auto a = CsrMatrix<float>::zeros(3, 4);
  const SampleVector<float> x(3);
  const SampleMatrix<float> b(3, 2);
  EXPECT_ERROR(ShapeError, gemv(1, a, x, 0, x), "gemv", "3x4");
  EXPECT_ERROR(ShapeError, gemm(1, a, b, 0, b), "gemm", "3x4", "3x2");
  EXPECT_ERROR(ShapeError, matmul(b, a), "matmul", "3x2", "3x4");
  EXPECT_ERROR(ShapeError, matmul(a, a), "matmul", "3x4");
  EXPECT_ERROR(ArgumentError, gemv(1, a.t(), x, 0, VectorView<float>::wrap(x.data(), 4, 0)), "gemv");
  EXPECT_TRUE(equals(x, x.initial()));
  if (on_gpu()) {
    EXPECT_ERROR(DeviceError, matmul(a.t(), x.to(Device::cpu())), "matmul", "cpu");
  }
}

}  // namespace
}  // namespace gable::test
