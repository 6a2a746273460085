#include <cmath>

#include "command.hpp"

namespace gable::test {
namespace {

/// [[1, 0, 2], [0, 3, 0]].
constexpr const char* sparse_2x3 = "%%MatrixMarket matrix coordinate integer general\n2 3 3\n1 1 1\n1 3 2\n2 2 3\n";

TEST_F(Command, MultipliesDenseAndSparseMatrices) {
  const std::string sparse = file("a.mtx", sparse_2x3);
  const std::string dense = file("b.csv", "1,2,3\n4,5,6\n");
  const auto product = [](const std::string& a, const std::string& b, const char* flag) {
    return gable({"multiply", a, b, flag, "-o", "-", "--format", "csv"}).out;
  };
  EXPECT_EQ(product(dense, dense, "--transpose-b"), "14,32\n32,77\n");
  EXPECT_EQ(product(sparse, dense, "--transpose-b"), "7,16\n6,15\n");
  EXPECT_EQ(product(sparse, dense, "--transpose-a"), "1,2,3\n12,15,18\n2,4,6\n");
  EXPECT_EQ(product(dense, sparse, "--transpose-b"), "7,6\n16,15\n");
  EXPECT_EQ(product(sparse, sparse, "--transpose-b"), "5,0\n0,9\n");
}

TEST_F(Command, MultipliesFloatsAsFloatsAndVectorsAsColumns) {
  save(at("a.npy"), Matrix<float>::from_rows({{1, 2}, {3, 4}}));
  save(at("x.npy"), Vector<float>::from({1, -1}));
  const Ran ran = gable({"multiply", at("a.npy"), at("x.npy"), "-o", at("y.npy"), "--json"});
  ASSERT_TRUE(succeeded(ran));
  EXPECT_EQ(ran.json()["dtype"], "float32");
  EXPECT_EQ(load<Vector<float>>(at("y.npy")).to_vector(), (std::vector<float>{-1, -1}));
}

TEST_F(Command, ShapesThatDoNotFitLeaveNoOutput) {
  const std::string a = file("a.mtx", sparse_2x3);
  EXPECT_TRUE(failed(gable({"multiply", a, file("b.csv", "1,2\n"), "-o", at("c.csv")}), 1, {"2x3", "1x2"}));
  EXPECT_TRUE(failed(gable({"solve", "poisson:2", file("b.csv", "1\n2\n3\n"), "-o", at("c.csv")}), 1, {"8x8", "3x1"}));
  EXPECT_FALSE(exists(at("c.csv")));
}

TEST_F(Command, SolvesPoissonToOnes) {
  const Ran ran = gable({"solve", "poisson:24", "--tolerance", "1e-12", "-o", at("x.npy")});
  EXPECT_TRUE(mentions(ran.out, {"device", "cg", "multigrid", "iterations", "residual", "seconds"}));
  const std::vector<double> x = load<Vector<double>>(at("x.npy")).to_vector();
  ASSERT_EQ(x.size(), 24 * 24 * 24);
  for (const double element : x) ASSERT_NEAR(element, 1, 1e-9);
}

TEST_F(Command, EachPreconditionerSavesIterationsOnOneRankOrTwo) {
  for (const int ranks : {0, has_mpi() ? 2 : 0}) {
    const auto iterations = [&](const char* name) {
      const nlohmann::json report =
          gable({"solve", "poisson:16", "--preconditioner", name, "--json"}, {.ranks = ranks}).json();
      EXPECT_EQ(report["preconditioner"], name);
      EXPECT_LE(report["residual"], 1e-8);
      return report["iterations"].get<int>();
    };
    const int plain = iterations("none");
    for (const char* name : {"multigrid", "ic"}) EXPECT_LT(iterations(name), 0.7 * plain) << name;
  }
  EXPECT_TRUE(
      failed(gable({"solve", "poisson:2", "--method", "lu", "--preconditioner", "ilu"}), 2, {"--preconditioner"}));
}

TEST_F(Command, FitsALargeSparseMatrixWithNoDenseCopy) {
  constexpr int n = 30000;
  std::vector<Triplet<double>> entries;
  for (int i = 0; i < 2 * n; ++i) entries.insert(entries.end(), {{i, i / 2, 3}, {i, i * 7 % n, 1}});
  save(at("a.npz"), CsrMatrix<double>::from_triplets(2 * n, n, entries));
  EXPECT_EQ(gable({"solve", at("a.npz"), "-o", at("x.npy"), "--json"}).json()["method"], "lsmr");
  for (const double element : load<Vector<double>>(at("x.npy")).to_vector()) ASSERT_NEAR(element, 1, 1e-10);
}

TEST_F(Command, TheReportSaysWhereTheRightHandSideCameFrom) {
  const std::string a = file("a.csv", "2\n");
  EXPECT_TRUE(mentions(gable({"solve", a}).out, {"A times ones", "no B"}));
  EXPECT_TRUE(mentions(gable({"solve", a, "--json"}).json().value("rhs", ""), {"A times ones"}));
  EXPECT_EQ(gable({"solve", a, a, "--json"}).json()["rhs"], a);
}

TEST_F(Command, NotConvergingIsAFailureThatSaysHowFarItGot) {
  const Ran ran = gable(
      {"solve", "poisson:12", "--max-iterations", "3", "--preconditioner", "jacobi", "-o", at("x.npy"), "--json"});
  EXPECT_TRUE(failed(ran, 1, {"did not converge", "3 iterations", "residual"}));
  EXPECT_GT(ran.json()["residual"], 1e-3);
  EXPECT_FALSE(exists(at("x.npy")));
}

class Solve : public Command {
 protected:
  /// Gives the report.
  nlohmann::json expect_solution(std::vector<std::string> arguments, const std::vector<double>& expected,
                                 double error = 1e-7, int ranks = 0) const {
    arguments.insert(arguments.begin(), "solve");
    arguments.insert(arguments.end(), {"-o", at("x.npy"), "--json"});
    const Ran ran = gable(arguments, {.ranks = ranks});
    EXPECT_EQ(ran.err, "");
    const std::vector<double> x = load<Matrix<double>>(at("x.npy")).to_vector();
    EXPECT_EQ(x.size(), expected.size());
    for (std::size_t k = 0; k < x.size(); ++k) EXPECT_NEAR(x[k], expected.at(k), error);
    return ran.json();
  }
};

TEST_F(Solve, EachMethodTakesSeveralRightHandSides) {
  const std::string a = file("a.csv", "4,1,0\n1,3,1\n0,1,2\n");
  const std::string b = file("b.csv", "6,0\n10,0\n8,0\n");
  for (const char* method : {"cg", "minres", "bicgstab", "gmres", "cholesky", "lu", "qr"}) {
    EXPECT_EQ(expect_solution({a, b, "--method", method}, {1, 0, 2, 0, 3, 0})["method"], method);
  }
}

TEST_F(Solve, AutoGoesOnToAnotherMethodAndSaysWhy) {
  // Symmetric with a positive diagonal, but indefinite.
  const std::string a = file("a.mtx", "%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 1\n2 1 2\n2 2 1\n");
  const nlohmann::json report = expect_solution({a, file("b.csv", "1,0\n")}, {-1.0 / 3, 2.0 / 3});
  EXPECT_EQ(report["method"], "lu");
  EXPECT_TRUE(mentions(report.value("reason", ""), {"cholesky", "pivot"}));
  EXPECT_GT(report["rcond"], 0.3);
}

TEST_F(Solve, AutoSurvivesTheGrowthThatDefeatsLu) {
  // Wilkinson's matrix is well conditioned, but its last column doubles at each step of elimination.
  // On a large scale it overflows.
  for (const double scale : {1.0, 1e280}) {
    constexpr int n = 200;
    std::vector<double> a(n * n);
    std::vector<double> x(n);
    std::vector<double> b(n);
    for (int j = 0; j < n; ++j) {
      x[j] = std::sin(j + 1);
      for (int i = 0; i < n; ++i) b[i] += x[j] * (a[i * n + j] = i == j || j == n - 1 ? scale : i > j ? -scale : 0);
    }
    save(at("a.npy"), Matrix<double>::from(n, n, a));
    save(at("b.npy"), Vector<double>::from(b));
    expect_solution({at("a.npy"), at("b.npy")}, x);
  }
}

TEST_F(Solve, ARectangularSystemGetsLeastSquaresOrTheShortestSolution) {
  const nlohmann::json fit = expect_solution({file("a.csv", "1,0\n1,1\n1,2\n"), file("b.csv", "0\n3\n0\n")}, {1, 0});
  EXPECT_NEAR(fit["residual"].get<double>(), std::sqrt(6.0) / 3, 1e-12);
  EXPECT_TRUE(mentions(fit.value("reason", ""), {"least squares"}));
  const Ran twins = gable({"solve", file("a.csv", "1,1\n0,0\n0,0\n"), file("b.csv", "4\n1\n1\n"), "-o", at("x.csv")});
  EXPECT_TRUE(mentions(twins.err, {"warning", "rank"}));
  EXPECT_TRUE(near(load<Vector<double>>(at("x.csv")), Reference::from_rows({{2, 2}}), 16));
  expect_solution({file("a.mtx", sparse_2x3), file("b.csv", "5\n6\n")}, {1, 2, 2});
  EXPECT_TRUE(failed(gable({"solve", at("a.mtx"), "--method", "lu"}), 1, {"square", "2x3"}));
}

TEST_F(Solve, AMatrixThatIsSingularToWorkingPrecisionFails) {
  const auto expect_singular = [&](const char* matrix, const char* method, int ranks = 0) {
    const Ran ran = gable({"solve", file("a.csv", matrix), "--method", method, "-o", at("x.csv")}, {.ranks = ranks});
    EXPECT_TRUE(failed(ran, 1, {"singular"})) << matrix << method;
    EXPECT_FALSE(exists(at("x.csv")));
  };
  for (const char* matrix : {"1,2\n2,4\n", "1,2,3\n4,5,6\n7,8,9\n", "1e-9,2e-9,3\n4,5,6e9\n7e9,8e9,9e18\n"}) {
    for (const char* method : {"auto", "lu", "qr"}) expect_singular(matrix, method);
  }
  expect_singular("1,1\n1,1.0000000000000002\n", "cholesky");
  if (has_mpi()) expect_singular("1,2,3\n4,5,6\n7,8,9\n", "auto", 2);
  EXPECT_TRUE(failed(gable({"solve", file("a.csv", "1,2\n0,4\n"), "--method", "cholesky"}), 1, {"symmetric"}));
}

TEST_F(Solve, TheUnitsOfRowsAndColumnsDoNotMatter) {
  for (const char* method : {"auto", "lu", "qr"}) {
    expect_solution({file("a.csv", "1e-20,0\n0,1\n"), "--method", method}, {1, 1});
    expect_solution({file("a.csv", "2,1e20\n1,1\n"), file("b.csv", "1e20\n2\n"), "--method", method}, {1, 1});
    // A condition number of 4e12 leaves some digits.
    EXPECT_TRUE(succeeded(gable({"solve", file("a.csv", "1,1\n1,1.000000000001\n"), "--method", method})));
  }
}

TEST_F(Solve, EndValuesThatAPenaltyFixesGiveAStraightLine) {
  constexpr int n = 100;
  constexpr double penalty = 1e12;
  std::vector<Triplet<double>> entries = {{0, 0, penalty}, {n - 1, n - 1, penalty}};
  std::vector<double> b(n), line(n);
  for (int i = 0; i < n; ++i) {
    entries.push_back({i, i, 2});
    if (i > 0) entries.insert(entries.end(), {{i, i - 1, -1}, {i - 1, i, -1}});
    line[i] = 1 + i / (n - 1.0);
  }
  b.front() = penalty;
  b.back() = 2 * penalty;
  save(at("a.mtx"), CsrMatrix<double>::from_triplets(n, n, entries));
  save(at("b.npy"), Vector<double>::from(b));
  for (const char* method : {"auto", "cg", "bicgstab", "gmres", "cholesky", "lu", "qr"}) {
    SCOPED_TRACE(method);
    expect_solution({at("a.mtx"), at("b.npy"), "--method", method}, line, 1e-4);
  }
  if (!has_mpi()) return;
  for (const char* method : {"auto", "qr"})
    expect_solution({at("a.mtx"), at("b.npy"), "--method", method}, line, 1e-4, 2);
}

TEST_F(Solve, AFitDoesNotDependOnTheOriginOfItsAbscissas) {
  const auto expect_fit = [&]<class T>(T first, double error, int ranks) {
    std::vector<T> a, b;
    for (int k = 0; k <= 30; ++k) {
      a.insert(a.end(), {1, first + k});
      b.push_back((first + k) / 2 - 997);
    }
    save(at("a.npy"), Matrix<T>::from(31, 2, a));
    save(at("b.npy"), Vector<T>::from(b));
    const Ran ran = gable({"solve", at("a.npy"), at("b.npy"), "-o", at("x.npy")}, {.ranks = ranks});
    EXPECT_EQ(ran.err, "");
    const std::vector<double> x = load<Vector<double>>(at("x.npy")).to_vector();
    EXPECT_NEAR(x.at(0), -997, error * first);
    EXPECT_NEAR(x.at(1), 0.5, error);
  };
  for (const int ranks : {0, has_mpi() ? 2 : 0}) {
    expect_fit(1990.0F, 1e-12, ranks);
    expect_fit(4e9, 1e-6, ranks);
  }
}

TEST_F(Solve, AWideSystemOfDeficientRankGetsTheShortestBestSolution) {
  for (const int ranks : {0, has_mpi() ? 2 : 0}) {
    const Ran ran =
        gable({"solve", file("a.csv", "0.1,0.2,0.2\n0.3,0.6,0.6\n"), file("b.csv", "9\n0\n"), "-o", at("x.csv")},
              {.ranks = ranks});
    EXPECT_TRUE(mentions(ran.err, {"warning", "rank"}));
    EXPECT_TRUE(near(load<Vector<double>>(at("x.csv")), Reference::from_rows({{1, 2, 2}}), 64));
  }
}

TEST_F(Solve, AnEmptySystemHasAnEmptySolution) {
  for (const char* body : {"coordinate real general\n0 0 0\n", "array real general\n0 0\n"}) {
    EXPECT_EQ(expect_solution({file("a.mtx", std::string("%%MatrixMarket matrix ") + body)}, {})["residual"], 0);
  }
}

TEST_F(Command, RefusesASystemThatIsNotFinite) {
  EXPECT_TRUE(failed(gable({"solve", file("a.csv", "1e308,1e308\n0,1\n")}), 1, {"A times ones overflows"}));
  EXPECT_TRUE(failed(gable({"solve", file("a.csv", "1,2\nnan,4\n")}), 1, {"a.csv", "row 2, column 1", "not finite"}));
}

}  // namespace
}  // namespace gable::test
