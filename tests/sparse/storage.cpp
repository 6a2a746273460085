#include <algorithm>
#include <complex>
#include <random>

#include "support/sparse.hpp"
#include "support/support.hpp"

namespace gable::test {
namespace {

using Csr = CsrMatrix<double>;
using Entries = std::vector<Triplet<double>>;
using Indices = std::vector<int64_t>;

// 1 0 2 0
// 0 0 0 0
// 0 3 4 5
const Entries small_entries = {{0, 0, 1}, {0, 2, 2}, {2, 1, 3}, {2, 2, 4}, {2, 3, 5}};

/// Runs of empty rows, one full row, and more entries than one tile of the sort takes.
SparseReference ragged() {
  return random_sparse(900, 2100, [](int64_t i) { return i == 500 ? 2100 : i % 100 < 70 ? 0 : i % 19; });
}

template <class Check>
void with_each_index_width(const Check& check) {
  check(32);
  const Tuning wide("sparse.narrow_limit", -1);
  check(64);
}

TEST(SparseStorage, SortsEntriesAndSumsDuplicates) {
  const SparseReference same = ragged();
  Entries halves;
  for (const auto& [row, col, value] : same.entries)
    halves.insert(halves.end(), col % 2 + 1, {row, col, col % 2 == 0 ? value : value / 2});
  std::ranges::shuffle(halves, std::mt19937(1));
  with_each_index_width([&](int bits) {
    const auto a = Csr::from_triplets(same.rows, same.cols, halves);
    EXPECT_EQ(a.index_bits(), bits);
    EXPECT_EQ(a.device(), default_device());
    EXPECT_EQ(a.to_triplets(), same.entries);
  });
}

TEST(SparseStorage, BuildsOnTheDeviceThatHasTheArrays) {
  const SparseReference same = ragged();
  std::vector<int> rows;
  Indices cols;
  std::vector<float> values;
  Entries twice = same.entries;
  twice.insert(twice.end(), same.entries.begin(), same.entries.end());
  std::ranges::shuffle(twice, std::mt19937(2));
  for (const auto& [row, col, value] : twice) rows.push_back(row), cols.push_back(col), values.push_back(value / 2);
  const auto i = Vector<int>::from(rows);
  const auto j = Vector<int64_t>::from(cols);
  const auto v = Vector<float>::from(values);
  with_each_index_width([&](int) {
    const auto a = CsrMatrix<float>::from_coo(same.rows, same.cols, i.reversed(), j.reversed(), v.reversed());
    EXPECT_EQ(a.device(), default_device());
    EXPECT_EQ(a.to_triplets(), same.as<float>().to_triplets());
  });
}

TEST(SparseStorage, SumsDuplicatesInTheOrderGiven) {
  const auto a = Csr::from_coo(2, 2, Vector<int>::from({1, 0, 1, 1}), Vector<int>::from({1, 0, 1, 1}),
                               Vector<double>::from({1e30, 0, -1e30, 1}));
  EXPECT_EQ(a.to_triplets(), (Entries{{0, 0, 0}, {1, 1, 1}}));
}

TEST(SparseStorage, TakesEachFormatFromZeroOrOne) {
  EXPECT_EQ(Csr::from_csr(3, 4, {0, 2, 2, 5}, {0, 2, 1, 2, 3}, {1, 2, 3, 4, 5}).to_triplets(), small_entries);
  EXPECT_EQ(Csr::from_csr(3, 4, {1, 3, 3, 7}, {3, 1, 4, 2, 3, 4}, {2, 1, 1, 3, 4, 4}, IndexBase::one).to_triplets(),
            small_entries);
  EXPECT_EQ(Csr::from_csc(3, 4, {0, 1, 2, 4, 5}, {0, 2, 2, 0, 2}, {1, 3, 4, 2, 5}).to_triplets(), small_entries);
  EXPECT_EQ(Csr::from_coo(3, 4, {3, 3, 3, 1, 1}, {4, 3, 2, 3, 1}, {5, 4, 3, 2, 1}, IndexBase::one).to_triplets(),
            small_entries);
}

TEST(SparseStorage, GivesEachFormatFromZeroOrOne) {
  const auto a = Csr::from_triplets(3, 4, small_entries);
  EXPECT_EQ(a.offsets().to_vector(), (std::vector{0, 2, 2, 5}));
  EXPECT_EQ(a.col_indices().to_vector(), (std::vector{0, 2, 1, 2, 3}));
  EXPECT_ERROR(ArgumentError, a.offsets<int64_t>(), "offsets", "int32");
  EXPECT_EQ(a.to_csr(IndexBase::one).offsets.to_vector(), (Indices{1, 3, 3, 6}));
  const auto csc = a.to_csc<int>(IndexBase::one);
  EXPECT_EQ(csc.offsets.to_vector(), (std::vector{1, 2, 3, 5, 6}));
  EXPECT_EQ(csc.indices.to_vector(), (std::vector{1, 3, 1, 3, 3}));
  EXPECT_EQ(csc.values.to_vector(), (std::vector<double>{1, 3, 2, 4, 5}));
  const auto coo = a.to_coo(IndexBase::one);
  EXPECT_EQ(coo.rows.to_vector(), (Indices{1, 1, 3, 3, 3}));
  EXPECT_EQ(coo.cols.to_vector(), (Indices{1, 3, 2, 3, 4}));
}

TEST(SparseStorage, ColumnsBeyond32BitsTakeWideIndices) {
  const int64_t far = int64_t{1} << 40;
  const auto a = Csr::from_coo(2, far + 1, Vector<int>::from({1, 1, 0}), Vector<int64_t>::from({far, 5, far - 1}),
                               Vector<double>::from({1, 2, 3}));
  EXPECT_EQ(a.index_bits(), 64);
  EXPECT_EQ(a.to_triplets(), (Entries{{0, far - 1, 3}, {1, 5, 2}, {1, far, 1}}));
  EXPECT_ERROR(ArgumentError, a.to_csr<int>(), "to_csr", "int32");
}

TEST(SparseStorage, RefusesAMalformedPattern) {
  EXPECT_ERROR(IndexError, Csr::from_triplets(2, 3, {{0, 0, 1}, {2, 0, 1}}), "from_triplets", "entry 1", "row 2",
               "2x3");
  EXPECT_ERROR(IndexError, Csr::from_coo(2, 3, {0}, {-1}, {1}), "from_coo", "column -1");
  EXPECT_ERROR(IndexError, Csr::from_coo(2, 3, {1}, {0}, {1}, IndexBase::one), "column 0", "from 1");
  EXPECT_ERROR(IndexError, Csr::from_csc(2, 1, {0, 1}, {int64_t{1} << 32}, {1}), "from_csc", "row 4294967296");
  EXPECT_ERROR(ArgumentError, Csr::from_csr(2, 3, {1, 1, 1}, {0}, {1}), "from_csr", "offset 0");
  EXPECT_ERROR(ArgumentError, Csr::from_csr(3, 3, {0, 2, 1, 2}, {0, 1}, {1, 1}), "offset 2");
  EXPECT_ERROR(ArgumentError, Csr::from_csr(2, 3, {0, 1, 1}, {0, 1}, {1, 1}), "offset 2");
  EXPECT_ERROR(ShapeError, Csr::from_csr(2, 3, {0, 1}, {0}, {1}), "3 offsets");
  EXPECT_ERROR(ShapeError, Csr::from_coo(2, 3, {0, 1}, {0}, {1}), "2 row indices");
  EXPECT_ERROR(ArgumentError, Csr::zeros(-1, 3), "-1x3");
  const auto outside = Vector<int>::from({0, 7, 9});
  EXPECT_ERROR(IndexError, Csr::from_coo(2, 3, outside, outside, Vector<double>::zeros(3)), "entry 1", "row 7");
}

TEST(SparseStorage, HoldsComplexNumbersIntegersAndBool) {
  using Complex = std::complex<double>;
  const auto i = Vector<int>::from({1, 0, 1});
  const auto j = Vector<int>::from({0, 2, 0});
  const auto z = CsrMatrix<Complex>::from_coo(2, 3, i, j, Vector<Complex>::from({{1, 2}, {0, 3}, {10, 20}}));
  EXPECT_EQ(transpose(z).to_triplets(), (std::vector<Triplet<Complex>>{{0, 1, {11, 22}}, {2, 0, {0, 3}}}));
  EXPECT_EQ(CsrMatrix<Complex>::from_dense(z.to_dense()).to_triplets(), z.to_triplets());
  EXPECT_EQ(transpose_pattern(z).to_triplets()[1].value, Complex(1));
  const auto mask = CsrMatrix<bool>::from_coo(2, 3, i, j, Vector<bool>::from({true, false, true}));
  EXPECT_EQ(mask.to_triplets(), (std::vector<Triplet<bool>>{{0, 2, false}, {1, 0, true}}));
  EXPECT_EQ(CsrMatrix<int>::from_coo(2, 3, i, j, Vector<int>::from({5, 6, -7})).to_triplets()[1].value, -2);
}

TEST(SparseStorage, TransposesAnyPattern) {
  SparseReference almost_symmetric = banded_sparse(200, {-7, -2, -1, 0, 1, 2, 7});
  SparseReference symmetric = almost_symmetric;
  almost_symmetric.entries.erase(
      std::ranges::find_if(almost_symmetric.entries, [](auto e) { return e.row == 90 && e.col == 91; }));
  std::erase_if(symmetric.entries, [](auto e) { return (e.row + e.col) % 5 == 0; });
  with_each_index_width([&](int) {
    for (const SparseReference& same :
         {ragged(), symmetric, almost_symmetric, SparseReference{3, 0}, SparseReference{2, 2}}) {
      const auto a = same.as<double>();
      const auto flipped = transpose(a);
      EXPECT_EQ(flipped.rows(), same.cols);
      Entries expected = same.t().entries;
      EXPECT_EQ(flipped.to_triplets(), expected);
      EXPECT_EQ(transpose(a.t()).to_triplets(), same.entries);
      for (auto& entry : expected) entry.value = 1;
      EXPECT_EQ(transpose_pattern(a).to_triplets(), expected);
    }
  });
}

TEST(SparseStorage, TransposesManyTiles) {
  if (on_emulator()) GTEST_SKIP() << "too slow";
  const SparseReference same = random_sparse(200000, 70000, [](int64_t i) { return i % 9; });
  EXPECT_EQ(transpose(same.as<double>()).to_triplets(), same.t().entries);
}

TEST(SparseStorage, TransposesMillionsOfEntries) {
  if (on_emulator()) GTEST_SKIP() << "too slow";
  // Row i has the columns 5 i to 5 i + 4, modulo `cols`, so row j of the transpose has every (cols / 5)th row.
  constexpr int64_t rows = 900'000, cols = 3000, period = cols / 5, length = rows / period;
  const Vector<int64_t> k = arange<int64_t>(5 * rows);
  const Vector<int64_t> i = k / 5, j = k % cols, expected = k % length * period + k / length / 5;
  const auto check = [&]<class T>(T) {
    const auto flipped = transpose(CsrMatrix<T>::from_coo(rows, cols, i, j, Vector<T>(cast<T>(k))));
    const auto arrays = flipped.template to_csr<int64_t>();
    EXPECT_TRUE(all(arrays.offsets == length * arange<int64_t>(cols + 1)));
    EXPECT_TRUE(all(arrays.indices == expected));
    EXPECT_TRUE(all(flipped.values() == cast<T>(5 * expected + k / length % 5)));
  };
  check(0.0F);
  check(0.0);
}

TEST(SparseStorage, ToAndFromDense) {
  const SparseReference same = random_sparse(9, 70, [](int64_t i) { return i * i; });
  const auto a = same.as<double>();
  EXPECT_TRUE(equals(a.to_dense(), same.dense()));
  EXPECT_TRUE(equals(a.t().to_dense(Layout::col_major), same.t().dense()));
  for (const Arrangement how : arrangements) {
    EXPECT_EQ(Csr::from_dense(SampleMatrix<double>(same.dense(), how)).to_triplets(), same.entries);
  }
  for (const int64_t cols : {0, 3})
    EXPECT_EQ(Csr::from_dense(Matrix<double>::zeros(2, cols)).to_csr<int>().offsets.to_vector(),
              (std::vector{0, 0, 0}));
}

TEST(SparseStorage, TheDiagonalHasZerosWhereThereIsNoEntry) {
  const auto a = Csr::from_triplets(3, 4, small_entries);
  EXPECT_EQ(a.diagonal().to_vector(), (std::vector<double>{1, 0, 4}));
  EXPECT_EQ(a.t().diagonal().to_vector(), (std::vector<double>{1, 0, 4}));
}

TEST(SparseStorage, GathersRowsInAnyOrder) {
  const auto a = Csr::from_triplets(3, 4, small_entries);
  EXPECT_EQ(gather_rows(a, {2, 1, 0, 0}).to_triplets(),
            (Entries{{0, 1, 3}, {0, 2, 4}, {0, 3, 5}, {2, 0, 1}, {2, 2, 2}, {3, 0, 1}, {3, 2, 2}}));
  EXPECT_EQ(gather_rows(a, Vector<int>::from({1})).entries(), 0);
  EXPECT_EQ(gather_rows(a, {}).rows(), 0);
  EXPECT_EQ(gather_rows(a, Vector<int>::from({-1, 0, -1})).to_triplets(), (Entries{{1, 0, 1}, {1, 2, 2}}));
  EXPECT_ERROR(IndexError, gather_rows(a, {-2}), "index 0 is -2");
  EXPECT_ERROR(IndexError, gather_rows(a, {0, 3}), "gather_rows", "index 1 is 3", "3x4");
}

TEST(SparseStorage, WrapsAUsersArrays) {
  for (const int base : {0, 1}) {
    auto offsets = Vector<int64_t>::from({base, base + 2, base + 2, base + 5});
    auto columns = Vector<int64_t>::from({base, base + 2, base + 1, base + 2, base + 3});
    auto values = Vector<double>::from({1, 2, 3, 4, 5});
    const auto a = Csr::wrap(3, 4, 5, offsets.data(), columns.data(), values.data(), static_cast<IndexBase>(base));
    EXPECT_EQ(a.to_triplets(), small_entries);
    EXPECT_EQ(a.values().data(), values.data());
    if (base == 0) {
      EXPECT_EQ(a.col_indices<int64_t>().data(), columns.data());
    }
  }
  auto offsets = Vector<int>::from({0, 2});
  auto columns = Vector<int>::from({1, 0});
  auto values = Vector<double>::zeros(2);
  EXPECT_ERROR(ArgumentError, Csr::wrap(1, 2, 2, offsets.data(), columns.data(), values.data()), "wrap", "entry 1",
               "from_csr");
}

TEST(SparseStorage, ATransposeOutlivesWrappedArrays) {
  auto offsets = Vector<int>::from({0, 1, 2});
  auto columns = Vector<int>::from({1, 0});
  auto values = Vector<double>::from({3, 4});
  const auto flipped = transpose(Csr::wrap(2, 2, 2, offsets.data(), columns.data(), values.data()));
  columns = 0;
  EXPECT_EQ(flipped.to_triplets(), (Entries{{0, 1, 4}, {1, 0, 3}}));
}

TEST(SparseStorage, MovesAndCopies) {
  static_assert(!std::is_copy_constructible_v<Csr> && std::is_nothrow_move_constructible_v<Csr>);
  auto a = Csr::from_triplets(3, 4, small_entries);
  const SparseView<double> view = a.t();
  const Csr twin = a.clone();
  const Csr on_host = a.to(Device::cpu());
  Csr moved = std::exchange(a, {});
  moved.values() = 7;
  EXPECT_EQ(a.rows() + a.cols() + a.entries(), 0);
  EXPECT_EQ(view.diagonal().to_vector()[0], 7);
  EXPECT_EQ(twin.to_triplets(), small_entries);
  EXPECT_EQ(on_host.to_triplets(), small_entries);
  EXPECT_TRUE(on_host.device().is_cpu());
}

TEST(SparseStorage, PoissonIsTheSevenPointLaplacian) {
  for (const int64_t n : {0, 1, 4}) {
    Entries expected;
    for (int64_t i = 0; i < n * n * n; ++i) {
      for (int64_t j = 0; j < n * n * n; ++j) {
        const int64_t distance =
            std::abs(i % n - j % n) + std::abs(i / n % n - j / n % n) + std::abs(i / n / n - j / n / n);
        if (distance <= 1) expected.push_back({i, j, distance == 0 ? 6.0 : -1.0});
      }
    }
    EXPECT_EQ(poisson<double>(n).to_triplets(), expected);
  }
  EXPECT_ERROR(ArgumentError, poisson<double>(-1), "poisson", "-1");
}

}  // namespace
}  // namespace gable::test
