#include "support/large.hpp"
#include "support/support.hpp"

// Each array has more than 2³¹ elements, whose values tell where they lie. Results are small integers, and so exact.
// tests/packed and tests/expr have more such cases.
namespace gable::test {
namespace {

constexpr int64_t two_billion = int64_t{1} << 31;

class PastTwoBillion : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_large_gpu(32)) GTEST_SKIP() << "it needs a GPU of 32 GB";
    turn_.emplace();
  }

  /// The row's number modulo 251, which 2³¹ and 2³² do not keep.
  template <class A>
  static Expr<float> mark_of_row(const A& a) {
    const auto row = cast<double>(row_index<int64_t>(a));
    return cast<float>(row - 251 * floor(row / 251));
  }

  /// The sum of the marks of `rows` rows.
  static double total_of_marks(int64_t rows) {
    const int64_t whole = rows / 251, rest = rows % 251, total = whole * (250 * 251 / 2) + rest * (rest - 1) / 2;
    return static_cast<double>(total);
  }

  /// a(i, j) = mark(i) + j, with a thousand rows past the limit.
  static Matrix<float> marked(int64_t cols) {
    auto a = Matrix<float>::uninitialized(two_billion / cols + 1000, cols);
    a = mark_of_row(a) + col_index<float>(a);
    return a;
  }

  /// Each element is `slope` mark(i) + `step` j + `offset`. The last is also read by itself.
  static void expect_marked(const MatrixView<const float>& a, float slope, float step, float offset) {
    EXPECT_EQ(sum(a == slope * mark_of_row(a) + step * col_index<float>(a) + offset).value(), a.size());
    const int64_t i = a.rows() - 1, j = a.cols() - 1;
    EXPECT_EQ(a(i, j).value(), slope * (i % 251) + step * j + offset);
  }

  static MatrixView<const float> as_matrix(const Vector<float>& x) { return x.reshaped(x.size(), 1); }

 private:
  std::optional<LargeTurn> turn_;
};

TEST_F(PastTwoBillion, Expressions) {
  const auto a = marked(1000);
  auto b = Matrix<float>::uninitialized(a.cols(), a.rows());
  b = 2 * a.t() + 1;
  expect_marked(b.t(), 2, 2, 1);
  const auto same_rows = b.reshaped(a.rows(), a.cols());
  same_rows.view() = a - min(a, Per::row);
  expect_marked(same_rows, 0, 1, 0);
  same_rows.view() = cumsum(a - col_index<float>(a), Per::row);
  same_rows.view() /= col_index<float>(a) + 1;
  expect_marked(same_rows, 1, 0, 0);
}

TEST_F(PastTwoBillion, Reductions) {
  auto a = marked(1000);
  const Vector<float> across = sum(a, Per::row);
  expect_marked(as_matrix(across), 1000, 0, 499500);
  const double marks = total_of_marks(a.rows());
  EXPECT_EQ(sum(cast<double>(a)).value(), 1000 * marks + 499500.0 * a.rows());
  EXPECT_EQ(sum(cast<double>(a), Per::col).to_vector().back(), marks + 999.0 * a.rows());
  a(a.rows() - 1, 7) = -1;
  const auto [i, j] = argmin(a);
  EXPECT_EQ(std::pair(i, j), std::pair(a.rows() - 1, int64_t{7}));
}

TEST_F(PastTwoBillion, OrderAndSelection) {
  auto a = marked(1);
  const auto x = a.col(0);
  const int64_t last = x.size() - 1;
  a(last, 0) = 300;
  EXPECT_EQ(top_k(x, 3).indices.to_vector(), (std::vector<int64_t>{last, 250, 501}));
  EXPECT_EQ(nonzero(x > 250).to_vector(), std::vector<int64_t>{last});
  const auto sorted = sort(x);
  EXPECT_TRUE(all(sorted.segment(0, last) <= sorted.segment(1, last)).value());
  EXPECT_EQ(sum(cast<double>(sorted)).value(), total_of_marks(last) + 300);
}

TEST_F(PastTwoBillion, Transfers) {
  auto flags = Matrix<bool>::zeros(two_billion / 4096 + 3, 4096);
  const int64_t last = flags.rows() - 1;
  flags(last, 4094) = true;
  auto on_host = flags.to(Device::cpu());
  EXPECT_TRUE(on_host(last, 4094).value());
  on_host(last, 5) = true;
  flags.block(0, 1, last + 1, 4095).copy_from(on_host.block(0, 0, last + 1, 4095));
  EXPECT_EQ(sum(flags.clone()).value(), 2);
  EXPECT_TRUE(flags(last, 6).value() && flags(last, 4095).value());
}

TEST_F(PastTwoBillion, DenseProducts) {
  // Gable's kernels take the narrow matrix, and the vendor's the wide one.
  for (const int64_t n : {8, 200}) {
    SCOPED_TRACE(n);
    trim_memory();
    const auto a = marked(n);
    const auto sums = matmul(a, Vector<float>::full(n, 1));
    expect_marked(as_matrix(sums), n, 0, (n - 1) * n / 2.0F);

    auto c = Matrix<float>::uninitialized(a.rows(), n);
    gemm(3, a, Matrix<float>::identity(n), 0, c);
    expect_marked(c, 3, 3, 0);

    // The transposed products pick the last row.
    c = 0;
    c.row(a.rows() - 1) = 1;
    const std::vector<float> last = a.row(a.rows() - 1).to_vector();
    EXPECT_EQ(matmul(a.t(), c.col(0)).to_vector(), last);
    EXPECT_EQ(matmul(c.t(), a).to_vector().back(), last.back());
    EXPECT_EQ(matmul(c.t(), c).to_vector(), std::vector<float>(n * n, 1));
  }
}

TEST_F(PastTwoBillion, BatchedProducts) {
  for (const int64_t n : {4, 100}) {
    SCOPED_TRACE(n);
    trim_memory();
    const auto a = marked(n * n);
    auto c = Matrix<float>::uninitialized(a.rows(), a.cols());
    gemm(3, a.reshaped(a.rows(), n, n), Matrix<float>::identity(n), 0, c.reshaped(a.rows(), n, n));
    expect_marked(c, 3, 3, 0);
  }
}

TEST_F(PastTwoBillion, SparseTimesALargeMatrix) {
  const auto b = marked(256);
  const auto rows = Vector<int64_t>(arange<int64_t>(b.rows()));
  const auto twice = CsrMatrix<float>::from_coo(b.rows(), b.rows(), rows, rows, Vector<float>::full(b.rows(), 2));
  const auto c = matmul(twice, b);
  expect_marked(c, 2, 2, 0);
}

TEST_F(PastTwoBillion, ALargeSparseMatrixTimesAVector) {
  // Row i has the columns i to i + 31. To save memory the values are the same bits, which read as column × 2⁻¹⁰⁷⁴.
  constexpr int64_t length = 32, rows = two_billion / length + 1000;
  auto columns = Matrix<int64_t>::uninitialized(rows, length);
  columns = row_index<int64_t>(columns) + col_index<int64_t>(columns);
  const Vector<int64_t> offsets = length * arange<int64_t>(rows + 1);
  const auto a = CsrMatrix<double>::wrap(rows, rows + length, columns.size(), offsets.data(), columns.data(),
                                         reinterpret_cast<double*>(columns.data()));
  const auto y = matmul(a, Vector<double>::full(a.cols(), 0x1p1000));
  EXPECT_EQ(sum(y * 0x1p74 == 32 * arange<double>(rows) + 496).value(), rows);
}

}  // namespace
}  // namespace gable::test
