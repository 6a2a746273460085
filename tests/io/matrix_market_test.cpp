#include <complex>
#include <map>
#include <random>

#include "files.hpp"

namespace gable::test {
namespace {

class MatrixMarket : public Parsing {
 protected:
  static std::string text(const std::string& kind, const std::string& body) {
    return "%%MatrixMarket matrix " + kind + '\n' + body;
  }
  Rows parsed(const std::string& kind, const std::string& body) const { return read("a.mtx", text(kind, body)); }
  testing::AssertionResult rejects(const std::string& kind, const std::string& body, Words words) const {
    return refused("a.mtx", text(kind, body), words);
  }
  const std::string general = "coordinate real general";
};

TEST_F(MatrixMarket, ExpandsEachSymmetry) {
  EXPECT_EQ(parsed("coordinate real symmetric", "2 2 2\n1 1 5\n2 1 3\n"), (Rows{{5, 3}, {3, 0}}));
  EXPECT_EQ(parsed("coordinate real symmetric", "3 3 2\n1 2 5\n3 1 3\n"), (Rows{{0, 5, 3}, {5, 0, 0}, {3, 0, 0}}));
  EXPECT_EQ(parsed("coordinate integer skew-symmetric", "2 2 1\n2 1 3\n"), (Rows{{0, -3}, {3, 0}}));
  EXPECT_EQ(parsed("coordinate pattern symmetric", "2 2 1\n2 1\n"), (Rows{{0, 1}, {1, 0}}));
  EXPECT_EQ(parsed("array real general", "2 3\n1\n4\n2\n5\n3\n6\n"), (Rows{{1, 2, 3}, {4, 5, 6}}));
  EXPECT_EQ(parsed("array integer symmetric", "3 3\n1\n2\n3\n4\n5\n6\n"), (Rows{{1, 2, 3}, {2, 4, 5}, {3, 5, 6}}));
  EXPECT_EQ(parsed("array real skew-symmetric", "3 3\n1\n2\n3\n"), (Rows{{0, -1, -2}, {1, 0, -3}, {2, 3, 0}}));
}

TEST_F(MatrixMarket, ConjugatesTheMirrorImageOfAHermitianMatrix) {
  using Z = std::complex<double>;
  const std::vector<Z> expected = {{1, 0}, {2, -3}, {2, 3}, {4, 0}};
  for (const auto& [kind, body] :
       {std::pair{"coordinate", "2 2 3\n1 1 1 0\n2 1 2 3\n2 2 4 0\n"}, {"array", "2 2\n1 0\n2 3\n4 0\n"}}) {
    EXPECT_EQ(load<Matrix<Z>>(file("a.mtx", text(kind + std::string(" complex hermitian"), body))).to_vector(),
              expected);
  }
}

TEST_F(MatrixMarket, TakesAnyCaseSpacingAndLineEnd) {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    std::string bytes = "\xef\xbb\xbf";
    for (const char* line : {"", "%%matrixmarket\tMATRIX  Coordinate Real GENERAL ", "% note", " ", " 2\t2  3 % sizes",
                             "", "%", "\t1 1   +1.5D+1 % note", "  % note", "2.0 +1 -.25d0"}) {
      bytes += line + end;
    }
    EXPECT_EQ(read("a.mtx", bytes + "2 2 3."), (Rows{{15, 0}, {-0.25, 3}}));
    EXPECT_TRUE(refused("a.mtx", bytes + "2 2 x", {"line 11", "'x'"}));
  }
}

TEST_F(MatrixMarket, SumsDuplicatesInTheirOrderOnAnyNumberOfThreads) {
  std::mt19937 random(1);
  std::map<std::pair<std::int64_t, std::int64_t>, double> sums;
  std::string body = "3000 70000 60000\r\n";
  for (int k = 0; k < 60000; ++k) {
    // One long row, and sizes so far apart that the order of a sum shows.
    const std::int64_t i = k % 3 == 0 ? 7 : random() % 3000;
    const std::int64_t j = random() % (k % 2 == 0 ? 40 : 70000);
    const std::string value = std::to_string(random() % 1000) + "e" + std::to_string(random() % 20);
    sums[{i, j}] += std::stod(value);
    body += std::to_string(i + 1) + ' ' + std::to_string(j + 1) + ' ' + value + "\r\n";
  }
  std::vector<Triplet<double>> expected;
  expected.reserve(sums.size());
  for (const auto& [place, sum] : sums) expected.push_back({place.first, place.second, sum});
  const int threads = cpu_threads();
  for (const int count : {1, 3}) {
    set_cpu_threads(count);
    EXPECT_TRUE(load<CsrMatrix<double>>(file("a.mtx", text(general, body))).to_triplets() == expected);
    EXPECT_TRUE(rejects(general, body + "\n1 1 1\n", {"line 60004", "more than the 60000"}));
  }
  set_cpu_threads(threads);
}

TEST_F(MatrixMarket, ReadsIndicesOfEveryLength) {
  std::string body = "1 999999999999999999 18\n";
  std::vector<Triplet<double>> expected;
  for (std::int64_t j = 1, length = 1; length <= 18; j = 10 * j + ++length % 10) {
    body += "1 " + std::to_string(j) + " -2\n";
    expected.push_back({0, j - 1, -2});
  }
  EXPECT_EQ(load<CsrMatrix<double>>(file("a.mtx", text(general, body))).to_triplets(), expected);
  EXPECT_TRUE(rejects(general, "2 2 1\n1 1 --1\n", {"line 3", "'--1'"}));
}

TEST_F(MatrixMarket, KeepsStoredZerosAndAllBitsOfIntegers) {
  EXPECT_EQ(load<CsrMatrix<float>>(file("a.mtx", text(general, "2 2 1\n1 2 0\n"))).entries(), 1);
  const std::string big = text("array integer general", "1 1\n9007199254740993\n");
  EXPECT_EQ(load<Vector<std::int64_t>>(file("a.mtx", big)).to_vector()[0], 9007199254740993);
  EXPECT_EQ(load<Vector<std::int64_t>>(at("a.mtx"), {.lossy = true}).to_vector()[0], 9007199254740993);
  EXPECT_TRUE(refused("a.mtx", big, {"9007199254740993", "float64", "`lossy"}));
}

TEST_F(MatrixMarket, NamesTheLineOfABadEntry) {
  EXPECT_TRUE(rejects(general, "2 2 1\n3 1 1\n", {"line 3", "row index 3", "1 to 2"}));
  EXPECT_TRUE(rejects(general, "2 2 1\n1 0 1\n", {"line 3", "column index 0"}));
  EXPECT_TRUE(rejects(general, "2 2 1\n18446744073709551617 1 1\n", {"line 3", "row index"}));
  EXPECT_TRUE(rejects(general, "2 2 1\n1 1\n", {"line 3", "3 numbers", "fewer"}));
  EXPECT_TRUE(rejects(general, "2 2 1\n1 1 1 2\n", {"line 3", "more"}));
  EXPECT_TRUE(rejects(general, "2 2 1\n1 1 1,5\n", {"line 3", "'1,5'"}));
  EXPECT_TRUE(rejects(general, "2 2 1\n1 1 1e999\n", {"line 3", "out of range"}));
  EXPECT_TRUE(rejects("coordinate integer general", "2 2 1\n1 1 1.5\n", {"line 3", "not an integer"}));
  EXPECT_TRUE(rejects("coordinate real skew-symmetric", "2 2 1\n1 1 1\n", {"line 3", "diagonal"}));
  EXPECT_TRUE(rejects("coordinate real symmetric", "2 2 2\n1 2 1\n2 1 1\n", {"row 2, column 1", "mirror image"}));
}

TEST_F(MatrixMarket, RefusesABadOrBoastfulHeader) {
  EXPECT_TRUE(refused("a.mtx", "", {"line 1", "banner"}));
  EXPECT_TRUE(refused("a.mtx", "2 2 0\n", {"line 1", "%%MatrixMarket"}));
  EXPECT_TRUE(rejects("coordinate quaternion general", "1 1 0\n", {"line 1", "quaternion"}));
  EXPECT_TRUE(rejects(general, "2 -2 0\n", {"line 2", "rows, columns and entries"}));
  EXPECT_TRUE(rejects("coordinate real symmetric", "2 3 0\n", {"line 2", "2x3"}));
  EXPECT_TRUE(rejects(general, "2 2 3\n1 1 1\n2 2 1\n", {"line 4", "truncated", "2 of 3"}));
  EXPECT_TRUE(rejects(general, "9 9 4000000000000\n1 1 1\n", {"line 2", "truncated", "4000000000000"}));
  EXPECT_TRUE(rejects("array real general", "2000000000 2000000000\n1\n", {"line 2", "memory"}));
  EXPECT_TRUE(rejects(general, "2000000000 2000000000 0\n", {"2000000000x2000000000", "memory"}));
  EXPECT_TRUE(refused("a.mtx", text(general, "100 100 0\n"), {"limit is 1000 bytes"}, {.max_bytes = 1000}));
  EXPECT_ERROR(FileError, load<CsrMatrix<double>>(file("a.mtx", text(general, "900000000000 1 0\n"))), "a.mtx",
               "memory");
}

TEST_F(MatrixMarket, TellsGzipByItsBytesAndChecksIt) {
  save(at("a.mtx.gz"), Matrix<double>::from_rows({{1, 2}}));
  std::string packed = bytes_in(at("a.mtx.gz"));
  ASSERT_TRUE(packed.starts_with("\x1f\x8b"));
  EXPECT_EQ(read("b.mtx", packed), (Rows{{1, 2}}));
  EXPECT_EQ(read("b.mtx.gz", text("array real general", "1 1\n7\n")), (Rows{{7}}));
  EXPECT_TRUE(refused("b.mtx.gz", packed.substr(0, packed.size() - 1), {"truncated"}));
  packed[packed.size() - 5] ^= 1;
  EXPECT_TRUE(refused("b.mtx.gz", packed, {"damaged"}));
}

}  // namespace
}  // namespace gable::test
