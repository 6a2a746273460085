#include <cmath>
#include <complex>

#include "ranks.hpp"

namespace gable::test {
namespace {

using Dense = OnRanks;
using Carrier = OnRanks;

TEST_F(Carrier, IsNcclWhereEachRankHasItsOwnCard) {
  const char* named = std::getenv("GABLE_TRANSPORT");
  const bool own_cards = on_real_gpu() && default_device().kind() == Device::Kind::cuda &&
                         std::ssize(backends().front().devices) >= world.local_size();
  EXPECT_EQ(world.transport() == Transport::nccl, named != nullptr ? named == std::string("nccl") : own_cards);
  if (on_emulator() || own_cards) return;
  EXPECT_ERROR(DeviceError, Communicator(MPI_COMM_WORLD, {.transport = Transport::nccl}), "NCCL",
               on_gpu() ? "" : "cpu");
}

TEST_F(Carrier, MovesRowsBetweenAnySplits) {
  const SampleMatrix<double> a(11, 3);
  for (const Partition& from : splits(11)) {
    for (const Partition& to : splits(11)) {
      const auto moved = split(a, from).to(to);
      EXPECT_TRUE(same_bits(moved.local(), a.block(to.first(), 0, to.count(), 3)));
    }
    EXPECT_TRUE(same_bits(split(a, from).gathered(), a));
  }
}

TEST_F(Carrier, SumsFewNumbersAndMany) {
  for (const int64_t cols : {2, 40}) {
    const SampleMatrix<float> a(9, cols), b(9, 3);
    const Partition rows = splits(9).back();
    const auto left = split(a, Partition(world, 9)), right = split(b, rows).to(left.partition());
    EXPECT_TRUE(matches(matmul(left.t(), right), product(1, a.initial().t(), b)));
  }
  const auto v = split(Vector<float>::from({3e30F, 0, 0, -4e30F}), Partition(world, 4));
  EXPECT_FLOAT_EQ(norm(v).value(), 5e30F);
}

TEST_F(Dense, SharesAreEvenAndOwnersAreFound) {
  const Partition rows(world, 10);
  for (int rank = 0; rank < world.size(); ++rank) {
    EXPECT_EQ(rows.count(rank), (10 + world.size() - 1 - rank) / world.size());
    if (rows.count(rank) > 0) {
      EXPECT_EQ(rows.owner(rows.first(rank)), rank);
    }
  }
  EXPECT_EQ(splits(10).back().owner(9), (world.size() - 1) / 2);
  EXPECT_ERROR(IndexError, rows.owner(10), "10");
  EXPECT_ERROR(ArgumentError, Partition(world, -1), "-1");
}

TEST_F(Dense, ExpressionsGiveTheBitsOfOneProcess) {
  const SampleMatrix<float> a(13, 5);
  const SampleVector<float> bias(5), weights(13);
  const Matrix<float> expected = sigmoid(a * a + bias) * weights.as_column() - row_index<float>(a);
  for (const Partition& rows : splits(13)) {
    const auto w = split(weights, rows);
    auto x = split(a, rows);
    const Distributed<Matrix<float>> c = sigmoid(x * x + bias) * w.as_column() - row_index<float>(x);
    EXPECT_TRUE(same_bits(c.gathered(), expected));
    x = c.clone() + 0;
    x.col(1) -= w;
    EXPECT_TRUE(same_bits(x.col(1).gathered(), Vector<float>(expected.col(1) - weights)));
    x.col(0) = x.col(1);
    scal(3, x.col(0));
    axpy(-3, x.col(1), x.col(0));
    EXPECT_EQ(nrm2(x.col(0)).value(), 0);
    x.col(0) = x.col(1);
    EXPECT_TRUE(same_bits(x.col(0).local(), x.col(1).local()));
    x = 2;
    x = softmax(x - mean(x, Per::row), Per::row);
    EXPECT_FLOAT_EQ(sum(x).value(), 13);
  }
}

TEST_F(Dense, ReductionsMatchOneProcess) {
  Matrix<double> a = SampleMatrix<double>(14, 3) + 1e6;
  a(4, 1) = a(12, 1) = 2e6;
  for (const Partition& rows : splits(14)) {
    const auto x = split(a, rows);
    EXPECT_DOUBLE_EQ(sum(x).value(), sum(a).value());
    EXPECT_NEAR(variance(x.col(0), 1).value(), variance(a.col(0), 1).value(), 1e-9);
    EXPECT_NEAR(dot(x.col(0), x.col(2)).value(), dot(a.col(0), a.col(2)).value(), 0.1);
    EXPECT_EQ(min(x).value(), min(a).value());
    EXPECT_EQ(max(-x).value(), -min(a).value());
    EXPECT_EQ(sum(x > 1.5e6).value(), 2);
    EXPECT_TRUE(any(x > 1.5e6).value() && !all(x > 1.5e6).value());
    EXPECT_DOUBLE_EQ(logsumexp(x).value(), 2e6 + std::log(2));
    const auto [i, j] = argmax(x);
    EXPECT_EQ(std::pair(i, j), (std::pair<int64_t, int64_t>(4, 1)));
    EXPECT_TRUE(agrees(mean(x, Per::col), mean(a, Per::col)));
    EXPECT_TRUE(agrees(variance(x, Per::col), variance(a, Per::col)));
    EXPECT_TRUE(agrees(norm(x, Per::col), norm(a, Per::col)));
    EXPECT_TRUE(same_bits(argmin(x, Per::col), argmin(a, Per::col)));
  }
}

TEST_F(Dense, ReductionsKeepNanAndTakeNoRows) {
  const auto x = split(Vector<double>::from({1, 2, 3, NAN}), Partition(world, 4));
  EXPECT_TRUE(std::isnan(min(x).value()));
  EXPECT_EQ(argmax(x).value(), 3);
  const auto none = Distributed<Matrix<double>>::zeros(Partition(world, 0), 2);
  EXPECT_EQ(sum(none, Per::col).to_vector(), std::vector<double>(2));
  EXPECT_TRUE(equals(matmul(none.t(), none), Reference(2, 2)));
  EXPECT_ERROR(ShapeError, max(none), "no elements");
  EXPECT_ERROR(ShapeError, argmax(Distributed<Matrix<double>>::zeros(Partition(world, 12), 0)), "12x0");
}

TEST_F(Dense, ProductsMatchAPlainLoop) {
  const SampleMatrix<double> a(37, 9), w(9, 4), b(37, 4);
  for (const Partition& rows : splits(37)) {
    const auto x = split(a, rows);
    auto y = split(b, rows);
    const Matrix<double> gram = matmul(x.t(), x);
    EXPECT_TRUE(matches(gram, product(1, a.initial().t(), a)));
    EXPECT_TRUE(same_bits(gram, gram.t()));
    auto twice = gram.clone();
    syrk(1, x.t(), 1, twice);
    EXPECT_TRUE(agrees(twice, Matrix<double>(2 * gram)));
    SampleMatrix<double> c(9, 4, Arrangement::strided);
    gemm(2, x.t(), y, -1, c);
    EXPECT_TRUE(matches(c, product(2, a.initial().t(), b, -1, c.initial())));
    EXPECT_TRUE(matches(matmul(x.t(), y.col(1)), product(1, a.initial().t(), b.col(1).as_column())));
    EXPECT_TRUE(matches(matmul(x, w).gathered(), product(1, a, w)));
    const auto spread = split(w, splits(9).back());
    EXPECT_TRUE(matches(matmul(x, spread.col(0)).gathered(), product(1, a, w.col(0).as_column())));
    gemm(3, x, split(w, Partition(world, 9)), 2, y);
    EXPECT_TRUE(matches(y.gathered(), product(3, a, w, 2, b)));
    EXPECT_TRUE(same_bits(transpose(x).gathered(), a.t()));
  }
}

TEST_F(Dense, TallQrIsOrthogonalWhateverTheCondition) {
  for (const int64_t m : {5, 7, 300}) {
    // Each column is nearly the first, which the normal equations would not survive.
    const SampleMatrix<double> noise(m, 5), b(m, 2);
    const Matrix<double> a = noise * 1e-9 + noise.col(0).as_column();
    for (const Partition& rows : splits(m)) {
      const auto factors = qr(split(a, rows));
      const Matrix<double> q = factors.q().gathered();
      EXPECT_TRUE(agrees(matmul(q.t(), q), Matrix<double>::identity(5), 1e-14));
      EXPECT_TRUE(agrees(matmul(q, factors.r()), a, 1e-14));
      EXPECT_EQ(factors.r()(4, 3).value(), 0);
      EXPECT_TRUE(agrees(least_squares(split(noise, rows), split(b, rows)), least_squares(noise, b), 1e-11));
    }
  }
}

TEST_F(Dense, TrianglesAreStackedForRAndLeastSquares) {
  for (const int64_t m : {0, 3, 7, 30000}) {
    const SampleMatrix<double> noise(m, 5), x(5, 2);
    const Matrix<double> a = noise * 1e-3 + noise.col(0).as_column(), b = matmul(a, x);
    for (const Partition& rows : splits(m)) {
      const Matrix<double> r = qr_r(split(a, rows));
      EXPECT_EQ(r.rows(), std::min<int64_t>(m, 5));
      EXPECT_TRUE(all(row_index(r) <= col_index(r) || r == 0));
      EXPECT_TRUE(agrees(matmul(r.t(), r), matmul(a.t(), a), 1e-13));
      EXPECT_TRUE(m < 5 || agrees(least_squares(split(a, rows), split(b, rows)), x, 1e-10));
    }
  }
}

TEST_F(Dense, LeastSquaresTakesDependentColumns) {
  const auto a = split(Matrix<double>::from_rows({{1, 0, 1}, {2, 0, 2}, {3, 0, 3}, {4, 0, 4}}), Partition(world, 4));
  EXPECT_TRUE(agrees(least_squares(a, a.col(0)), Vector<double>::from({0.5, 0, 0.5})));
  EXPECT_ERROR(NumericalError, qr(a), "dependent columns");
}

TEST_F(Dense, ComplexProductsAndLeastSquaresConjugate) {
  using Number = std::complex<double>;
  Matrix<Number> a = SampleMatrix<double>(21, 4) * Number(1, 0) + SampleMatrix<double>(21, 4) * Number(0, 1);
  const auto x = Vector<Number>::from({{1, 2}, {3, -1}, {0, 1}, {2, 0}});
  const auto spread = split(a, splits(21).back()).to(Partition(world, 21));
  const Matrix<Number> gram = matmul(spread.adjoint(), spread);
  EXPECT_TRUE(agrees(gram, matmul(a.adjoint(), a)));
  EXPECT_TRUE(agrees(matmul(spread.t(), spread), matmul(a.t(), a)));
  EXPECT_LT(std::abs(dot(spread.col(0), spread.col(1)).value() - gram(0, 1).value()), 1e-13);
  EXPECT_TRUE(agrees(least_squares(spread, matmul(spread, x)), x));
}

}  // namespace
}  // namespace gable::test
