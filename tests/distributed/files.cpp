#include <complex>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "ranks.hpp"
#include "support/sparse.hpp"

namespace gable::test {
namespace {

namespace fs = std::filesystem;

class Files : public OnRanks {
 protected:
  static std::string bytes_in(const std::string& path) {
    return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
  }

  /// Saves both, and expects the same file.
  template <class Split, class Whole>
  void expect_saved_alike(const std::string& ending, const Split& parts, const Whole& whole) const {
    const std::string alone = at(std::to_string(world.rank()) + ending);
    save(alone, whole);
    save(at("parts" + ending), parts);
    if (ending != ".npz") {
      EXPECT_EQ(bytes_in(at("parts" + ending)), bytes_in(alone)) << ending;
    }
  }

  void write(const std::string& name, const std::string& bytes) const {
    barrier();
    if (world.rank() == 0) std::ofstream(at(name)) << bytes;
    barrier();
  }
};

TEST_F(Files, DenseArraysAreTheFilesOfOneProcess) {
  Matrix<double> a = SampleMatrix<double>(7, 3).clone();
  a.col(0) = 0;
  for (const Partition& rows : splits(7)) {
    for (const std::string ending : {".npy", ".mtx", ".csv", ".npy.gz", ".npz"}) {
      const auto parts = split(a, rows);
      expect_saved_alike(ending, parts, a);
      EXPECT_TRUE(same_bits(load<Distributed<Matrix<double>>>(at("parts" + ending), rows).gathered(), a)) << ending;
      EXPECT_ERROR(FileError, load<Distributed<Vector<double>>>(at("parts" + ending), rows), "7x3", "not a vector");
      expect_saved_alike(ending, parts.col(1), a.col(1));
      EXPECT_TRUE(same_bits(load<Distributed<Vector<double>>>(at("parts" + ending), world).gathered(), a.col(1)))
          << ending;
    }
  }
  const auto none = Matrix<double>::zeros(0, 3);
  for (const char* ending : {".npy", ".mtx", ".csv"})
    expect_saved_alike(ending, Distributed<Matrix<double>>(world, none.clone()), none);
}

TEST_F(Files, SparseMatricesAreTheFilesOfOneProcess) {
  const auto a = random_sparse(9, 6, [](int64_t row) { return row % 4; }).as<double>();
  for (const Partition& rows : splits(9)) {
    for (const std::string ending : {".mtx", ".mtx.gz", ".npz", ".npy"}) {
      expect_saved_alike(ending, Distributed<CsrMatrix<double>>(world, own_rows(a, rows)), a);
      const auto loaded = load<Distributed<CsrMatrix<double>>>(at("parts" + ending), rows);
      EXPECT_EQ(loaded.local_rows().to_triplets(), own_rows(a, rows).to_triplets()) << ending;
    }
  }
}

TEST_F(Files, PublicFilesGiveEachRankItsRows) {
  using Number = std::complex<double>;
  for (const std::string name : {"bcsstk13.mtx.gz", "lp_e226.mtx", "ca-GrQc.mtx", "rajat01.mtx.gz", "young1c.mtx",
                                 "mhd1280b.mtx.gz", "n3c4-b4.mtx", "corner_duplicates.mtx", "corner_hermitian.mtx"}) {
    DATA_OR_SKIP(path, "mtx/" + name);
    const auto whole = load<CsrMatrix<Number>>(path);
    const auto a = load<Distributed<CsrMatrix<Number>>>(path, world);
    EXPECT_TRUE(a.local_rows().to_triplets() == own_rows(whole, a.partition()).to_triplets()) << name;
    Vector<Number> x = SampleVector<double>(a.cols()) * Number(1, 2);
    EXPECT_TRUE(agrees(matmul(a, split(x, a.col_partition())).gathered(), matmul(whole, x))) << name;
  }
  for (const char* name : {"mtx/corner_array_general.mtx", "mtx/corner_array_symmetric.mtx",
                           "mtx/corner_array_hermitian.mtx", "mtx/lhr01_b.mtx", "npy/f64_2x3_forder.npy",
                           "npy/u8_2x3.npy", "npy/f16_65x65.npy", "npy/empty_0x14.npy", "csv/wine.csv"}) {
    DATA_OR_SKIP(path, name);
    EXPECT_TRUE(same_bits(load<Distributed<Matrix<Number>>>(path, world).gathered(), load<Matrix<Number>>(path)))
        << name;
  }
}

TEST_F(Files, ARankHoldsOnlyItsShareOfALargeFile) {
  if (on_gpu()) GTEST_SKIP() << "files are read on the host";
  const auto within_a_share = [&](std::size_t bytes, const auto& work) {
    trim_memory();
    set_memory_limit(memory_usage().reserved + bytes / world.size() + (2 << 20));
    EXPECT_NO_THROW(work());
    set_memory_limit(no_memory_limit);
  };
  within_a_share(24 << 20,
                 [&] { save(at("large.npy"), Distributed<Matrix<float>>::zeros(Partition(world, 3 << 16), 32)); });
  within_a_share(24 << 20, [&] { load<Distributed<Matrix<float>>>(at("large.npy"), world); });
}

TEST_F(Files, ABadFileStopsAllRanks) {
  using Split = Distributed<Matrix<std::int32_t>>;
  EXPECT_ERROR(FileError, load<Split>(at(is_last() ? "absent.npy" : "."), world), "cannot");
  EXPECT_ERROR(FileError, load<Split>("/dev/null", world), "a pipe or a device");
  write("a.mtx", "%%MatrixMarket matrix coordinate real general\n4 4 2\n1 1 1\n5 1 1\n");
  EXPECT_ERROR(FileError, load<Split>(at("a.mtx"), world), "a.mtx", "line 4");
  save(at("a.npy"), split(Matrix<double>::from_rows({{1}, {2}, {3}, {4.5}}), Partition(world, 4)));
  EXPECT_ERROR(FileError, load<Split>(at("a.npy"), world), "a.npy", "4.5");
  EXPECT_ERROR(ShapeError, load<Split>(at("a.npy"), Partition(world, 5)), "4 rows", "5");
  const std::string whole = bytes_in(at("a.npy"));
  write("a.npy", whole.substr(0, whole.size() - 1));
  EXPECT_ERROR(FileError, load<Split>(at("a.npy"), world), "truncated");
}

TEST_F(Files, AFailedSaveLeavesTheOldFile) {
  write("a.csv", "old");
  const auto a = split(Vector<std::complex<float>>::from({1, 2, 3, {4, 1}}), Partition(world, 4));
  EXPECT_ERROR(FileError, save(at("a.csv"), a), "a.csv", "`lossy");
  EXPECT_ERROR(FileError, save(at("absent/a.npy"), a), "absent/a.npy");
  EXPECT_EQ(bytes_in(at("a.csv")), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(at("")), {}), 1);
}

}  // namespace
}  // namespace gable::test
