#include <complex>

#include "command.hpp"

namespace gable::test {
namespace {

using Number = std::complex<double>;
using Complex = Command;

/// [[2, i], [-i, 3]].
constexpr const char* hermitian_2x2 =
    "%%MatrixMarket matrix coordinate complex hermitian\n2 2 3\n1 1 2 0\n2 1 0 -1\n2 2 3 0\n";

TEST_F(Complex, ProductsTransposeOrConjugateAsAsked) {
  save(at("a.npy"), Matrix<std::complex<float>>::from_rows({{{0, 1}, 2}}));
  const auto product = [&](const std::string& a, const std::string& b, const char* flag, const char* type) {
    EXPECT_EQ(gable({"multiply", a, b, flag, "-o", at("c.npy"), "--json"}).json()["dtype"], type);
    return load<Matrix<Number>>(at("c.npy")).to_vector();
  };
  const std::string a = at("a.npy"), h = file("h.mtx", hermitian_2x2);
  EXPECT_EQ(product(a, a, "--transpose-a", "complex64"), (std::vector<Number>{-1, {0, 2}, {0, 2}, 4}));
  EXPECT_EQ(product(a, a, "--adjoint-a", "complex64"), (std::vector<Number>{1, {0, -2}, {0, 2}, 4}));
  EXPECT_EQ(product(h, a, "--adjoint-b", "complex128"), (std::vector<Number>{0, 5}));
  EXPECT_EQ(product(h, file("r.csv", "1\n1\n"), "--adjoint-a", "complex128"), (std::vector<Number>{{2, 1}, {3, -1}}));
}

TEST_F(Complex, EachMethodSolvesAHermitianSystem) {
  const std::string a = file("a.mtx", hermitian_2x2), b = file("b.csv", "5\n0\n");
  for (const char* method : {"cg", "bicgstab", "gmres", "cholesky", "lu", "qr"}) {
    ASSERT_TRUE(succeeded(gable({"solve", a, b, "--method", method, "-o", at("x.npy")}))) << method;
    const std::vector<Number> x = load<Vector<Number>>(at("x.npy")).to_vector();
    EXPECT_LT(std::abs(x.at(0) - 3.0) + std::abs(x.at(1) - Number(0, 1)), 1e-7) << method;
  }
}

TEST_F(Complex, AWideSystemGetsTheShortestSolution) {
  save(at("a.npy"), Matrix<Number>::from_rows({{{0, 1}, 1}}));
  ASSERT_TRUE(succeeded(gable({"solve", at("a.npy"), file("b.csv", "2\n"), "-o", at("x.npy")})));
  const std::vector<Number> x = load<Vector<Number>>(at("x.npy")).to_vector();
  EXPECT_LT(std::abs(x.at(0) - Number(0, -1)) + std::abs(x.at(1) - 1.0), 1e-14);
}

TEST_F(Complex, SolvesPublicMatrices) {
  for (const auto& [name, method] : {std::pair("mtx/young1c.mtx", "lu"), {"mtx/mhd1280b.mtx.gz", "cholesky"}}) {
    DATA_OR_SKIP(path, name);
    const Ran ran = gable({"solve", path, "-o", at("x.npy"), "--json"});
    ASSERT_TRUE(succeeded(ran));
    EXPECT_EQ(ran.json()["method"], method);
    const std::vector<Number> x = load<Vector<Number>>(at("x.npy")).to_vector();
    std::vector<Number> b(x.size()), r(x.size());
    for (const auto& [i, j, value] : load<CsrMatrix<Number>>(path).to_triplets()) {
      b.at(i) += value;
      r.at(i) += value * (1.0 - x.at(j));
    }
    double remainder = 0, size = 0;
    for (std::size_t i = 0; i < x.size(); ++i) remainder += std::norm(r[i]), size += std::norm(b[i]);
    EXPECT_LE(std::sqrt(remainder / size), 1e-8);
  }
}

TEST_F(Command, MultipliesFloat16InFloat32UnlessAsked) {
  save(at("a.npy"), Matrix<half>::from_rows({{half(45), half(5), half(1)}, {half(1), half(0), half(0)}}));
  const auto corner = [&](const char* type) {
    std::vector<std::string> arguments = {"multiply", at("a.npy"), at("a.npy"), "--transpose-b",
                                          "-o",       at("c.npy"), "--json"};
    if (type == std::string("float16")) arguments.insert(arguments.end(), {"--dtype", type});
    EXPECT_EQ(gable(arguments).json()["dtype"], type);
    return load<Matrix<double>>(at("c.npy")).to_vector().at(0);
  };
  EXPECT_EQ(corner("float32"), 2051);
  EXPECT_EQ(corner("float16"), 2052);
}

}  // namespace
}  // namespace gable::test
