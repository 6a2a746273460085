// The command on public matrices. Files are read and results checked here with plain loops, and nothing of Gable's.
#include <algorithm>
#include <cmath>
#include <sstream>

#include "command.hpp"

namespace gable::test {
namespace {

struct PlainMatrix {
  std::size_t rows = 0;
  std::size_t cols = 0;
  std::vector<Triplet<double>> entries;

  std::vector<long double> times(const std::vector<double>& x) const {
    std::vector<long double> y(rows);
    for (const auto& [i, j, value] : entries) y[i] += static_cast<long double>(value) * x.at(j);
    return y;
  }
};

PlainMatrix plain_matrix_market(const std::string& path) {
  std::istringstream in(text_of(path));
  std::string banner;
  std::getline(in, banner);
  for (std::string comment; in.peek() == '%';) std::getline(in, comment);
  PlainMatrix a;
  std::size_t count = 0;
  in >> a.rows >> a.cols >> count;
  const bool pattern = banner.find("pattern") != std::string::npos;
  const bool symmetric = banner.find("symmetric") != std::string::npos;
  for (Triplet<double> e{0, 0, 1}; count > 0 && in >> e.row >> e.col && (pattern || in >> e.value); --count) {
    a.entries.push_back({e.row - 1, e.col - 1, e.value});
    if (symmetric && e.row != e.col) a.entries.push_back({e.col - 1, e.row - 1, e.value});
  }
  EXPECT_EQ(count, 0);
  return a;
}

std::vector<double> plain_numbers(const std::string& path) {
  const std::string text = text_of(path);
  std::vector<double> numbers;
  char* end = nullptr;
  for (const char* p = text.c_str(); *p != 0; p = end + (*end != 0)) numbers.push_back(std::strtod(p, &end));
  return numbers;
}

/// ‖b − Ax‖/‖b‖ for b = A times ones.
double plain_residual(const PlainMatrix& a, const std::vector<double>& x) {
  const std::vector<long double> b = a.times(std::vector<double>(a.cols, 1));
  const std::vector<long double> ax = a.times(x);
  long double remainder = 0;
  long double size = 0;
  for (std::size_t i = 0; i < a.rows; ++i) {
    remainder += (b[i] - ax[i]) * (b[i] - ax[i]);
    size += b[i] * b[i];
  }
  return static_cast<double>(std::sqrt(remainder / size));
}

class RealData : public Command {
 protected:
  void expect_solved(const std::string& name, const std::string& method, int ranks = 0) const {
    DATA_OR_SKIP(path, "mtx/" + name);
    if (ranks != 0 && !has_mpi()) GTEST_SKIP() << "the command was built without MPI";
    const Ran ran = gable({"solve", path, "-o", at("x.csv"), "--json"}, {.ranks = ranks});
    ASSERT_TRUE(succeeded(ran));
    const nlohmann::json report = ran.json();
    const double residual = plain_residual(plain_matrix_market(path), plain_numbers(at("x.csv")));
    EXPECT_LE(residual, 1e-8);
    EXPECT_NEAR(report["residual"].get<double>(), residual, 1e-3 * residual + 1e-13);
    EXPECT_EQ(report["device"], default_device().name());
    EXPECT_EQ(report["method"], method);
    EXPECT_GT(report["seconds"], 0);
  }

  /// The data is not negative, so each element bounds its own error. Every `step`th row is checked.
  void expect_gram(const std::string& name, std::size_t rows, std::size_t cols, std::size_t step) const {
    DATA_OR_SKIP(path, "csv/" + name);
    ASSERT_TRUE(succeeded(gable({"multiply", path, path, "--transpose-a", "-o", at("gram.csv")})));
    const std::vector<double> a = plain_numbers(path);
    const std::vector<double> gram = plain_numbers(at("gram.csv"));
    ASSERT_EQ(a.size(), rows * cols);
    ASSERT_EQ(gram.size(), cols * cols);
    for (std::size_t i = 0; i < cols; i += step) {
      std::vector<long double> expected(cols);
      for (const double* row = a.data(); row != a.data() + a.size(); row += cols) {
        long double* sum = expected.data();
        for (std::size_t j = 0; row[i] != 0 && j < cols; ++j) sum[j] += static_cast<long double>(row[i]) * row[j];
      }
      for (std::size_t j = 0; j < cols; ++j) {
        ASSERT_LE(std::abs(gram[i * cols + j] - expected[j]), 16 * 0x1p-52 * expected[j]) << i << ", " << j;
        ASSERT_EQ(gram[i * cols + j], gram[j * cols + i]);
      }
    }
  }
};

TEST_F(RealData, SolvesBcsstk16) { expect_solved("bcsstk16.mtx.gz", "cholesky"); }
TEST_F(RealData, SolvesBcsstk13) { expect_solved("bcsstk13.mtx.gz", "cholesky"); }
TEST_F(RealData, Solves1138Bus) { expect_solved("1138_bus.mtx", "cholesky"); }
TEST_F(RealData, SolvesAni4) { expect_solved("ani4.mtx.gz", "cholesky"); }
TEST_F(RealData, SolvesBcsstk01) { expect_solved("bcsstk01.mtx", "cholesky"); }
TEST_F(RealData, SolvesAdd32) { expect_solved("add32.mtx.gz", "lu"); }
TEST_F(RealData, SolvesTheWideLpE226) { expect_solved("lp_e226.mtx", "qr"); }

TEST_F(RealData, SolvesBcsstk13OnTwoRanks) { expect_solved("bcsstk13.mtx.gz", "cg", 2); }
TEST_F(RealData, SolvesBcsstk16OnFourRanks) { expect_solved("bcsstk16.mtx.gz", "cg", 4); }
TEST_F(RealData, SolvesAdd32OnThreeRanks) { expect_solved("add32.mtx.gz", "bicgstab", 3); }
TEST_F(RealData, SolvesTheWideLpE226OnThreeRanks) { expect_solved("lp_e226.mtx", "qr", 3); }

TEST_F(RealData, GivesTheGramMatrixOfWine) { expect_gram("wine.csv", 178, 14, 1); }
TEST_F(RealData, GivesTheGramMatrixOfMnist) { expect_gram("mnist_5k.csv.gz", 5000, 785, 7); }

}  // namespace
}  // namespace gable::test
