#include <array>
#include <bit>
#include <complex>
#include <csignal>
#include <filesystem>
#include <limits>
#include <locale>
#include <random>

#include "files.hpp"

namespace gable::test {
namespace {

namespace fs = std::filesystem;

/// Any bits but those of a NaN, whose payload text does not keep, and then the values at the edges.
template <class T>
Matrix<T> awkward_matrix() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values = {
      T(-0.0), Limits::max(), Limits::lowest(), Limits::denorm_min(), Limits::infinity(), Limits::quiet_NaN()};
  for (std::mt19937_64 random(3); values.size() < 70 * 130;) {
    const auto x = std::bit_cast<std::array<T, 8 / sizeof(T)>>(random())[0];
    if (!std::isnan(x)) values.push_back(x);
  }
  return Matrix<T>::from(70, 130, values);
}

class Saving : public WithFiles {
 protected:
  template <class X>
  void expect_round_trips(const X& x, std::initializer_list<const char*> names,
                          const SaveOptions& options = {.key = "x"}) const {
    for (const char* name : names) {
      save(at(name), x, options);
      EXPECT_TRUE(same_bits(load<X>(at(name)), x)) << name;
    }
  }
};

TEST_F(Saving, EveryFormatKeepsEveryBit) {
  const auto all = {"a.npy", "a.npy.gz", "a.npz", "a.mtx", "a.mtx.gz", "a.csv", "a.tsv", "a.txt", "a.mat", "a.ark"};
  expect_round_trips(awkward_matrix<double>(), all);
  expect_round_trips(awkward_matrix<float>(), all);
  expect_round_trips(awkward_matrix<float>(), {"a.mat", "a.ark", "a.npz"},
                     {.key = "x", .compress = true, .text = true});
  expect_round_trips(awkward_matrix<std::int64_t>(), {"a.npy", "a.mtx", "a.csv"});
  expect_round_trips(Matrix<bool>::from_rows({{false, true}}), all);
  expect_round_trips(Matrix<double>::from_rows({{0, 1}, {0.5, 2}}), all);
  expect_round_trips(Vector<double>::from({1, 0.1, 3}), all);
  expect_round_trips(Vector<double>::zeros(0), {"a.npy", "a.mtx", "a.csv", "a.mat"});
  expect_round_trips(Matrix<double>::zeros(0, 14), {"a.npy", "a.npz", "a.mtx", "a.csv"});
  expect_round_trips(Matrix<std::complex<float>>::from_rows({{{0.1F, -2}, {3, 1e-40F}}}), {"a.npy", "a.mtx"});
  expect_round_trips(Batch<int>::from(2, 1, 3, {1, 2, 3, 4, 5, 6}), {"a.npy", "a.npz"});
}

TEST_F(Saving, TakesAnyViewAndLoadsToAnyPlacement) {
  const auto a = Matrix<double>::from_rows({{1, 2, 3}, {4, 5, 6}});
  save(at("a.csv"), a.block(0, 1, 2, 2).t());
  EXPECT_EQ(bytes_in(at("a.csv")), "2,5\n3,6\n");
  const auto b = load<Matrix<double>>(fs::path(at("a.csv")), {.layout = Layout::col_major, .stride = 5});
  EXPECT_EQ(b.device(), default_device());
  EXPECT_EQ(b.col_stride(), 5);
  EXPECT_EQ(rows_of(b), (Rows{{2, 5}, {3, 6}}));
  EXPECT_EQ(load<Matrix<double>>(at("a.csv"), Device::cpu()).device(), Device::cpu());
}

TEST_F(Saving, SparseMatricesKeepTheirPatternWhereTheFormatHasOne) {
  const std::vector<Triplet<float>> entries = {{0, 1, 0.1F}, {0, 3, 0}, {2, 0, -7}};
  const auto a = CsrMatrix<float>::from_triplets(4, 5, entries);
  for (const char* name : {"a.mtx", "a.npz"}) {
    save(at(name), a);
    const auto b = load<CsrMatrix<float>>(at(name));
    EXPECT_EQ(b.to_triplets(), entries) << name;
    EXPECT_EQ(b.rows() * 10 + b.cols(), 45);
  }
  save(at("a.npy"), a.t());
  EXPECT_EQ(load<CsrMatrix<float>>(at("a.npy")).to_triplets(), (std::vector<Triplet<float>>{{0, 2, -7}, {1, 0, 0.1F}}));
}

TEST_F(Saving, PackedMatricesComeBackOrAreRefused) {
  const SymmetricPacked<double> p(Vector<double>::from({1, 2, 3, 4, 5, 6}));
  for (const bool text : {false, true}) {
    for (const char* name : {"a.mat", "a.npy"}) {
      save(at(name), p, {.text = text});
      const auto q = load<SymmetricPacked<double>>(at(name));
      EXPECT_TRUE(same_bits(q.elements(), p.elements())) << name;
    }
  }
  EXPECT_ERROR(FileError, load<TriangularPacked<double>>(at("a.npy")), "row 1, column 2", "not lower triangular");
  const TriangularPacked<double> l(Vector<double>::from({1, 2, 3}));
  save(at("a.csv"), l.t());
  EXPECT_EQ(bytes_in(at("a.csv")), "1,2\n0,3\n");
  EXPECT_ERROR(FileError, load<SymmetricPacked<double>>(at("a.csv")), "not symmetric");
}

TEST_F(Saving, ALossIsRefusedUnlessAskedFor) {
  save(at("a.npy"), Matrix<double>::from_rows({{1, 2.75}, {-1e300, 4}}));
  EXPECT_ERROR(FileError, load<Matrix<float>>(at("a.npy")), "a.npy", "row 2, column 1", "float32", "-1e+300");
  EXPECT_ERROR(FileError, load<Matrix<int>>(at("a.npy")), "row 1, column 2", "2.75");
  EXPECT_EQ(load<Matrix<int>>(at("a.npy"), {.lossy = true}).to_vector(), (std::vector{1, 2, INT32_MIN, 4}));
  EXPECT_ERROR(FileError, load<Vector<float>>(file("a.csv", "1\n1e39\n")), "line 2", "float32");
  EXPECT_ERROR(FileError, load<Vector<int>>(file("a.csv", "3000000000\n")), "int32", "3000000000");
  EXPECT_ERROR(FileError, save(at("a.csv"), Vector<std::complex<float>>::from({{1, -2}})), "1-2i");
  EXPECT_ERROR(FileError, save(at("a.mtx"), Batch<float>::zeros(2, 2, 2)), "2x2x2");
}

TEST_F(Saving, IgnoresTheLocale) {
  struct German : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  const std::locale old = std::locale::global({std::locale::classic(), new German});
  std::stringstream stream;
  save(stream, Matrix<double>::from_rows({{1234.5, 2}}), {.format = Format::csv});
  EXPECT_EQ(stream.str(), "1234.5,2\n");
  EXPECT_EQ(rows_of(load<Matrix<double>>(stream, {.format = Format::csv})), (Rows{{1234.5, 2}}));
  std::locale::global(old);
}

TEST_F(Saving, ReplacesTheFileBehindALinkAndKeepsItsMode) {
  fs::permissions(file("real.csv", "old"), fs::perms(0640));
  fs::create_symlink("real.csv", at("link.csv"));
  save(at("link.csv"), Vector<int>::from({1}));
  EXPECT_TRUE(fs::is_symlink(at("link.csv")));
  EXPECT_EQ(bytes_in(at("real.csv")), "1\n");
  EXPECT_EQ(fs::status(at("real.csv")).permissions(), fs::perms(0640));
  EXPECT_ERROR(FileError, save(at("absent/a.csv"), Vector<int>::from({1})), "absent/a.csv", "No such file");
  EXPECT_ERROR(FileError, save(at("a.xlsx"), Vector<int>::from({1})), "a.xlsx", "format");
}

TEST_F(Saving, AnArchiveThatIsNotClosedLeavesTheOldFile) {
  const std::string path = file("a.ark", "old");
  ArchiveWriter(path).save("utt", Matrix<float>::zeros(300, 300));
  EXPECT_EQ(std::distance(fs::directory_iterator(at("")), {}), 1);
  const Outcome killed = run_in_child(
      [] {
        ArchiveWriter writer(std::getenv("ARCHIVE"));
        writer.save("utt", Matrix<float>::zeros(300, 300, Device::cpu()));
        std::raise(SIGKILL);
      },
      {"ARCHIVE=" + path});
  EXPECT_EQ(killed.status, 128 + SIGKILL);
  EXPECT_EQ(bytes_in(path), "old");
}

}  // namespace
}  // namespace gable::test
