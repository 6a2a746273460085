// A complex matrix is judged by the real one of twice its size that multiplies as it does.
#include "support/complex.hpp"

#include <cmath>

#include "problems.hpp"

namespace gable::test {
namespace {

/// On both sides of the order at which the vendor takes over. The emulator compiles each kernel, so it gets fewer.
template <class Body>
void for_each_complex_order(const Body& body) {
  int turn = 0;
  for (const int64_t n : {5, 33, 32, 150, 0, 1}) {
    if (on_emulator() && turn == 2) return;
    SCOPED_TRACE(n);
    body(std::complex<float>(), n, arrangements[turn]);
    if (!on_emulator()) body(std::complex<double>(), n, arrangements[5 - turn]);
    ++turn;
  }
}

/// Turns each row and column of a real matrix by a phase, which keeps the singular values. With `congruent` the columns
/// turn against the rows, which keeps the eigenvalues too.
Reference with_phases(const Reference& a, bool congruent = false) {
  return complex_reference(a.count(), a.rows(), a.cols(), [&](int64_t k, int64_t i, int64_t j) {
    return a(k, i, j) * std::polar<Wide>(1, congruent ? i - j : i + 2 * j);
  });
}

/// The lower triangles, with NaN above them and rubbish in the diagonal's imaginary parts.
Reference stored_half(const Reference& a) {
  return complex_reference(a.count(), a.rows(), a.rows(), [&](int64_t k, int64_t i, int64_t j) {
    return j > i ? WideComplex(NAN, NAN) : entry(a, k, i, j) + WideComplex(0, i == j ? 77 : 0);
  });
}

Reference embedded_column(const Reference& vector) { return embedded(complex_transpose(vector)); }

/// Real numbers, each twice: the diagonal of their embedding.
Reference doubled(const Reference& values) {
  Reference twice(2 * values.size());
  for (int64_t e = 0; e < twice.size(); ++e) twice[e] = values[e / 2];
  return twice;
}

Wide complex_one_norm(const Reference& a) {
  Reference sizes(a.rows(), a.rows());
  for (int64_t e = 0; e < sizes.size(); ++e) sizes[e] = std::hypot(a[2 * e], a[2 * e + 1]);
  return one_norm(sizes);
}

template <class Factors>
void expect_inverse_and_condition(detail::DType type, const Factors& factors, const Reference& a, Wide condition) {
  const int64_t n = a.rows();
  const Reference inverted = factors.inverse();
  EXPECT_TRUE(solves(type, embedded(a), embedded(inverted), identity(2 * n)));
  const Wide exact = n == 0 ? 1 : 1 / (complex_one_norm(a) * complex_one_norm(inverted));
  EXPECT_GE(factors.rcond(), 0.9 * exact);
  EXPECT_LE(factors.rcond(), 5 * exact);
  EXPECT_NEAR(factors.log_determinant(), n < 2 ? 0 : -std::log(condition) * n / 2, 0.05);
}

TEST(ComplexCholesky, FactorsSolvesAndInverts) {
  for_each_complex_order([]<class T>(T, int64_t n, Arrangement how) {
    const Wide condition = ill_condition(type_of<T>);
    const Reference whole = with_phases(positive_definite(1, n, condition), true);
    const Cholesky<T> factors = cholesky(SampleMatrix<T>(stored_half(whole), how));
    const Reference l = embedded(factors.l());
    EXPECT_TRUE(reproduces(type_of<T>, l, lower_part(l)));
    EXPECT_TRUE(reproduces(type_of<T>, times(l, l.t()), embedded(whole)));

    const SampleVector<T> b(n, how);
    EXPECT_TRUE(solves(type_of<T>, embedded(whole), embedded_column(factors.solve(b)), embedded_column(b)));
    EXPECT_TRUE(solves(type_of<T>, l.t(), embedded_column(solve(lower(factors.l()).adjoint(), b)), embedded_column(b)));
    expect_inverse_and_condition(type_of<T>, factors, whole, condition);
  });
}

TEST(ComplexLu, FactorsSolvesAndInverts) {
  for_each_complex_order([]<class T>(T, int64_t n, Arrangement how) {
    const Wide condition = ill_condition(type_of<T>);
    const SampleMatrix<T> a(with_phases(graded(1, n, n, condition)), how), b(n, n, how);
    const Lu<T> factors = lu(a);
    Reference p(n, n);
    const std::vector<int64_t> rows = factors.permutation().to_vector();
    for (int64_t i = 0; i < n; ++i) p(i, rows[i]) = 1;
    EXPECT_TRUE(reproduces(type_of<T>, times(embedded(factors.l()), embedded(factors.u())), embedded(times(p, a))));
    EXPECT_TRUE(solves(type_of<T>, embedded(a).t(), embedded(solve(a.adjoint(), b.adjoint())), embedded(b).t()));
    expect_inverse_and_condition(type_of<T>, factors, a, condition);

    // The real matrix's sign, turned by the phases of all rows and columns.
    const WideComplex sign = Wide(n == 0 || n % 2 == 1 ? 1 : -1) * std::polar<Wide>(1, 1.5L * n * (n - 1));
    EXPECT_LT(std::abs(WideComplex(factors.determinant_sign().value()) - sign), 0.02);
  });
}

TEST(ComplexBatch, FactorsAndSolvesEachItem) {
  for_each_complex_order([]<class T>(T, int64_t order, Arrangement how) {
    const int64_t count = 7, n = std::min<int64_t>(order, 70);
    const Reference whole = with_phases(positive_definite(count, n, 100), true);
    const SampleBatch<T> a(with_phases(graded(count, n, n, 100)), how), b(count, n, 2, how);
    const BatchCholesky<T> factors = cholesky(SampleBatch<T>(stored_half(whole), how));
    EXPECT_TRUE(solves(type_of<T>, embedded(whole), embedded(factors.solve(b)), embedded(b)));
    EXPECT_TRUE(solves(type_of<T>, embedded(a), embedded(inverse(a)), identity(2 * n)));
    trsm(T(0, 1), lower(factors.l()).adjoint(), b);
    const Reference turned = complex_product({0, -1}, adjoint(Reference(factors.l())), b).value;
    EXPECT_TRUE(reproduces(type_of<T>, embedded(turned), embedded(b.initial())));
  });
}

TEST(ComplexPivots, ABadOneIsNamed) {
  using T = std::complex<float>;
  for (const int64_t n : {5, 33}) {
    auto a = Matrix<T>::identity(n);
    a(3, 3) = T(0, 1);
    EXPECT_ERROR(NumericalError, cholesky(a), "not positive definite", "pivot 3");
    EXPECT_EQ(lu(a).determinant_sign().value(), T(0, 1));
    a(3, 3) = T(1, INFINITY);
    EXPECT_ERROR(NumericalError, lu(a), "pivot 3", "not finite");
    EXPECT_ERROR(NumericalError, svd(a), "svd", "infinity");
    a(3, 3) = 0;
    EXPECT_ERROR(NumericalError, lu(a), "pivot 3", "zero");
    EXPECT_EQ(try_lu(a).determinant_sign().value(), T());
  }
}

template <class Body>
void for_each_complex_shape(const Body& body) {
  for (const auto& [m, n] : {std::pair(40, 40), {70, 9}, {6, 45}, {50, 35}, {1, 1}, {3, 0}}) {
    SCOPED_TRACE(testing::Message() << m << "x" << n);
    body(std::complex<float>(), m, n);
    body(std::complex<double>(), m, n);
  }
}

TEST(ComplexSpectra, QrSvdAndLeastSquaresAgreeWithTheirDefinitions) {
  for_each_complex_shape([]<class T>(T, int64_t m, int64_t n) {
    constexpr detail::DType type = type_of<T>;
    const SampleMatrix<T> a(with_phases(graded(1, m, n, 100)), Arrangement::padded), b(m, 2);
    const Qr<T> factors = qr(a);
    EXPECT_TRUE(is_orthonormal(type, embedded(factors.q())));
    EXPECT_TRUE(reproduces(type, times(embedded(factors.q()), embedded(factors.r())), embedded(a)));

    const Svd<T> parts = svd(a);
    const Reference u = embedded(parts.u()), v = embedded(parts.v());
    EXPECT_TRUE(is_orthonormal(type, u));
    EXPECT_TRUE(is_orthonormal(type, v));
    EXPECT_TRUE(reproduces(type, times(scale_columns(u, doubled(parts.s())), v.t()), embedded(a)));

    Reference reciprocals = doubled(parts.s());
    for (Wide& s : reciprocals) s = 1 / s;
    const Reference pseudo_inverse = times(scale_columns(v, reciprocals), u.t()),
                    x = times(pseudo_inverse, embedded(b));
    EXPECT_TRUE(reproduces(type, embedded(parts.inverse()), pseudo_inverse));
    EXPECT_TRUE(reproduces(type, embedded(parts.solve(b)), x));
    EXPECT_TRUE(reproduces(type, embedded(least_squares(a, b)), x, 100 * one_norm(x)));
  });
}

TEST(ComplexSpectra, EighGivesRealValuesAndUnitaryVectors) {
  for_each_complex_shape([]<class T>(T, int64_t /*m*/, int64_t n) {
    constexpr detail::DType type = type_of<T>;
    const Reference whole = with_phases(positive_definite(1, n, 100), true), a = embedded(whole);
    const SampleMatrix<T> stored(stored_half(whole));
    const Eigh<T> plain = eigh(stored);
    const Reference v = embedded(plain.vectors());
    EXPECT_TRUE(is_orthonormal(type, v));
    EXPECT_TRUE(reproduces(type, times(a, v), scale_columns(v, doubled(plain.values()))));

    const Reference metric = conjugate(with_phases(positive_definite(1, n, 4), true));
    const Eigh<T> general = eigh(stored, SampleMatrix<T>(stored_half(metric)));
    const Reference w = embedded(general.vectors()), weighted = times(embedded(metric), w);
    EXPECT_TRUE(reproduces(type, times(w.t(), weighted), identity(2 * n)));
    EXPECT_TRUE(reproduces(type, times(a, w), scale_columns(weighted, doubled(general.values()))));
  });
}

}  // namespace
}  // namespace gable::test
