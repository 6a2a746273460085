#include <complex>

#include "command.hpp"

namespace gable::test {
namespace {

class Launched : public Command {
 protected:
  void SetUp() override {
    if (!has_mpi()) GTEST_SKIP() << "the command was built without MPI";
  }

  /// The inputs are small integers, so every product is exact.
  void expect_product_as_alone(int ranks, std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), "multiply");
    arguments.insert(arguments.end(), {"--json", "-o", at("alone.mtx")});
    const nlohmann::json alone = gable(arguments).json();
    arguments.back() = at("parts.mtx");
    const Ran ran = gable(arguments, {.ranks = ranks});
    ASSERT_TRUE(succeeded(ran));
    EXPECT_EQ(ran.json()["ranks"], ranks);
    for (const char* key : {"rows", "cols", "dtype"}) EXPECT_EQ(ran.json()[key], alone[key]);
    using Loaded = Matrix<std::complex<double>>;
    EXPECT_EQ(load<Loaded>(at("parts.mtx")).to_vector(), load<Loaded>(at("alone.mtx")).to_vector());
  }
};

TEST_F(Launched, MultipliesAsOneProcessDoes) {
  const std::string dense = file("a.csv", "1,2\n3,4\n5,6\n");
  const std::string sparse =
      file("s.mtx", "%%MatrixMarket matrix coordinate complex general\n3 2 3\n1 2 1 1\n3 1 2 0\n3 2 0 3\n");
  save(at("v.npy"), Vector<float>::from({1, -1}));
  expect_product_as_alone(4, {dense, dense, "--transpose-a"});
  expect_product_as_alone(3, {sparse, sparse, "--adjoint-a"});
  expect_product_as_alone(2, {dense, sparse, "--adjoint-b"});
  expect_product_as_alone(2, {at("v.npy"), dense, "--transpose-b"});
  expect_product_as_alone(2, {dense, dense, "--transpose-a", "--dtype", "float16"});
  expect_product_as_alone(1, {sparse, at("v.npy")});
}

TEST_F(Launched, SolvesLeastSquaresToStandardOutput) {
  const Ran ran = gable(
      {"solve", file("a.csv", "1,0\n1,1\n1,2\n"), file("b.csv", "0,3,0\n"), "-o", "-", "--format", "csv", "--json"},
      {.ranks = 4});
  ASSERT_TRUE(succeeded(ran));
  EXPECT_TRUE(near(load<Vector<double>>(file("x.csv", ran.out)), Reference::from_rows({{1, 0}}), 16, 1));
  EXPECT_NEAR(nlohmann::json::parse(ran.err)["residual"].get<double>(), std::sqrt(6.0) / 3, 1e-12);
}

TEST_F(Launched, FactorsASmallSystemThatDefeatsTheIterations) {
  // A cyclic shift of more rows than gmres keeps, whose eigenvalues surround 0.
  std::vector<Triplet<double>> shift;
  shift.reserve(60);
  for (std::int64_t i = 0; i < 60; ++i) shift.push_back({(i + 1) % 60, i, i % 2 == 0 ? 1e3 : 1e-3});
  save(at("a.mtx"), CsrMatrix<double>::from_triplets(60, 60, shift));
  auto b = Vector<double>::zeros(60);
  b(1) = 1e3;
  save(at("b.npy"), b);
  const Ran ran = gable({"solve", at("a.mtx"), at("b.npy"), "-o", at("x.npy"), "--json"}, {.ranks = 2});
  ASSERT_TRUE(succeeded(ran));
  EXPECT_EQ(ran.json()["method"], "qr");
  EXPECT_NEAR(load<Vector<double>>(at("x.npy")).to_vector().at(0), 1, 1e-12);
}

TEST_F(Launched, AnErrorOnOneRankIsOneLineAndLeavesNoOutput) {
  const std::string a = file("a.mtx", "%%MatrixMarket matrix coordinate real general\n3 3 3\n1 1 1\n2 2 1\n3 3 nan\n");
  EXPECT_TRUE(failed(gable({"solve", a, "-o", at("x.npy")}, {.ranks = 3}), 1, {"rank 2", "row 3, column 3"}));
  EXPECT_FALSE(exists(at("x.npy")));
  EXPECT_TRUE(failed(gable({"solve", a, "--method", "lu"}, {.ranks = 2}), 2, {"lu", "launcher"}));
}

}  // namespace
}  // namespace gable::test
