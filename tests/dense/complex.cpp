// netlib's testers cover each routine at small sizes in one layout. These mix layouts and reach Gable's own kernels.
#include "support/complex.hpp"

#include "common.hpp"

namespace gable::test {
namespace {

using C64 = std::complex<float>;
using C128 = std::complex<double>;

constexpr C128 some_alpha{0.75, -1.25}, some_beta{-0.5, 0.25};

template <class T>
Reference complex_output(C128 beta, int64_t count, int64_t m, int64_t n) {
  return beta == 0.0 ? all_of(not_a_number, count, m, 2 * n) : random_reference(detail::dtype_of<T>, count, m, n);
}

/// Calls `use` with the array or its conjugate, and the numbers that this stands for.
template <class X, class Use>
void with_reading(const X& x, bool conjugates, const Use& use) {
  conjugates ? use(x.t().adjoint(), conjugate(x.initial())) : use(x.view(), x.initial());
}

/// Bit 0 of `conjugates` is for a, and bit 1 for b.
template <class X>
void check_complex_product(const X& a, const X& b, int conjugates, C128 beta, const X& c) {
  SCOPED_TRACE(conjugates);
  with_reading(a, (conjugates & 1) != 0, [&](const auto& left, const Reference& of_left) {
    with_reading(b, (conjugates & 2) != 0, [&](const auto& right, const Reference& of_right) {
      gemm(some_alpha, left, right, beta, c);
      EXPECT_TRUE(matches(c, complex_product(some_alpha, of_left, of_right, beta, c.initial())));
    });
  });
}

template <class T>
void check_complex_gemm(const Shape& s, int conjugates) {
  SCOPED_TRACE(s);
  const C128 beta = s.beta * some_beta;  // a 0 then has a negative part
  check_complex_product(SampleMatrix<T>(s.m, s.k, s.a), SampleMatrix<T>(s.k, s.n, s.b), conjugates, beta,
                        SampleMatrix<T>(complex_output<T>(beta, 1, s.m, s.n), s.c));
}

template <class T>
void check_complex_batch(int64_t count, const Shape& s, int conjugates) {
  SCOPED_TRACE(s);
  const C128 beta = s.beta * some_beta;
  check_complex_product(SampleBatch<T>(count, s.m, s.k, s.a), SampleBatch<T>(count, s.k, s.n, s.b), conjugates, beta,
                        SampleBatch<T>(complex_output<T>(beta, count, s.m, s.n), s.c));
}

/// The bytes that `work` takes from the pool, at its peak.
template <class Work>
std::size_t scratch_of(const Work& work) {
  const auto ballast = Vector<bool>::uninitialized(memory_usage().peak - memory_usage().used);
  const std::size_t before = memory_usage().peak;
  work();
  return memory_usage().peak - before;
}

/// What a routine takes one triangle of `a` for.
Reference completed(const Reference& a, bool is_lower, WideComplex (*mirror)(WideComplex), bool real_diagonal = false) {
  return complex_reference(1, a.rows(), a.rows(), [&](int64_t, int64_t i, int64_t j) {
    if (i == j && real_diagonal) return WideComplex(entry(a, 0, i, i).real());
    return (is_lower ? j <= i : j >= i) ? entry(a, 0, i, j) : mirror(entry(a, 0, j, i));
  });
}

/// Each of the 8 ways for three matrices to lie by rows or by columns; the emulator has no vendor of its own to test.
template <class Body>
void for_each_layout(const Body& body) {
  for (int bits = 0; bits < 8; bits += on_emulator() ? 5 : 1) {
    const auto layout = [&](int bit) { return (bits & bit) != 0 ? col_major : row_major; };
    SCOPED_TRACE(bits);
    body(layout(1), layout(2), layout(4));
  }
}

TEST(ComplexGemm, ConjugatesEitherOperandInAnyLayout) {
  for_each_layout([](Arrangement a, Arrangement b, Arrangement c) {
    for (int conjugates = 0; conjugates < 4; ++conjugates) {
      // With the long k and with the vector, conjugating the output is less work than copying an input.
      check_complex_gemm<C64>({33, 18, 7, a, b, c, 0}, conjugates);
      check_complex_gemm<C64>({3, 4, 70, a, b, c, 1}, conjugates);
      check_complex_gemm<C64>({40, 1, 35, a, b, c, conjugates % 2 * 1.0}, conjugates);
    }
  });
  if (!on_emulator()) check_complex_gemm<C128>({20, 21, 22, strided, reversed, strided, 1}, 1);
}

TEST(ComplexGemm, ReadsAnAdjointWithNoCopy) {
  constexpr int64_t n = 200;
  for (const Layout layout : {Layout::row_major, Layout::col_major}) {
    const Placement where{.device = default_device(), .layout = layout};
    const auto a = Matrix<C64>::identity(n, where);
    auto b = Matrix<C64>::zeros(n, n, where);
    auto x = Vector<C64>::zeros(n);
    EXPECT_LT(scratch_of([&] {
                gemm(1, a.adjoint(), a.t(), 0, b);
                gemv(1, a.adjoint(), a.row(0), 0, x);
                gemv(1, hermitian(a), a.row(0), 0, x);
                trsm(1, lower(a).adjoint(), b.block(0, 0, n, 16));  // which it copies, to restore if it throws
                trsm(1, lower(a).adjoint(), x);
                herk(1, a.adjoint(), 0, b);
              }),
              n * n);
  }
}

TEST(ComplexGemm, TakesFactorsThatOnlyTheDeviceKnows) {
  const SampleMatrix<C64> a(9, 5), c(5, 5), g(5, 5);
  gemm(on_device(C64(some_alpha)), a.adjoint(), a, on_device(C64(some_beta)), c);
  EXPECT_TRUE(matches(c, complex_product(some_alpha, adjoint(a.initial()), a.initial(), some_beta, c.initial())));
  herk(on_device(2.0F), a.adjoint(), on_device(0.0F), g);
  EXPECT_TRUE(matches(g, complex_product(2, adjoint(a.initial()), a.initial())));
}

TEST(ComplexGemm, AddsALongSumInPieces) {
  const auto x = Matrix<C64>::full(on_emulator() ? 20'000 : 1 << 21, 2, C64(0.1F, 0.3F));
  const Wide sum = static_cast<Wide>(x.rows()) * std::norm(WideComplex(0.1F, 0.3F));
  EXPECT_TRUE(near(matmul(x.adjoint(), x), Reference::from_rows({{sum, 0, sum, 0}, {sum, 0, sum, 0}}), 512, sum));
}

TEST(ComplexGemm, HasKernelsForTallMatricesAndVectors) {
  const Tuning tall{{"dense.method", by_tall}};
  check_complex_gemm<C64>({1500, 3, 5, row_major, row_major, row_major, 1}, 2);
  const Tuning vector{{"dense.method", by_gemv}};
  for (int conjugates = 0; conjugates < 4; ++conjugates) check_complex_gemm<C64>({5, 1, 2100}, conjugates);
}

TEST(ComplexBatch, IsRightOnBothSidesOfEachKernel) {
  check_complex_batch<C64>(300, {3, 3, 3}, 1);
  check_complex_batch<C128>(41, {4, 2, 3, col_major, padded, col_major, 1}, 2);
  check_complex_batch<C64>(9, {17, 16, 12, row_major, col_major, row_major, 1}, 3);
  if (on_emulator()) return;
  for (const int64_t n : {48, 49}) check_complex_batch<C64>(5, {n, n, n, offset, col_major, row_major, 1}, 1);
  int turn = 0;
  for (const int64_t n : {1, 2, 4, 5, 24, 25}) {
    check_complex_batch<C128>(19, {n, n, n, arrangements[turn], arrangements[5 - turn], row_major, turn % 2 * 1.0},
                              turn % 4);
    ++turn;
  }
}

TEST(ComplexBatch, SharesAnAdjointAmongItsItems) {
  const SampleMatrix<C64> u(35, 35, col_major);
  const SampleBatch<C64> a(3, 35, 34);
  EXPECT_TRUE(matches(matmul(u.adjoint(), a), complex_product(1, adjoint(u.initial()), a.initial())));
}

TEST(ComplexList, MultipliesAdjointsOfAnySize) {
  std::vector<Matrix<C64>> a, b, c;
  std::vector<ConjugatedView<C64, 2>> adjoints;
  for (const int64_t n : {2, 33, 33, 33, 33, 7, 150}) {
    a.push_back(SampleMatrix<C64>(n + 1, n).clone());
    b.push_back(SampleMatrix<C64>(n + 1, n).clone());
    c.push_back(Matrix<C64>::uninitialized(n, n));
    adjoints.push_back(a.back().adjoint());
  }
  gemm(some_alpha, adjoints, b, 0, c);
  for (std::size_t i = 0; i < c.size(); ++i) {
    EXPECT_TRUE(matches(c[i], complex_product(some_alpha, adjoint(Reference(a[i])), b[i]))) << i;
  }
}

TEST(Hermitian, TheProductWithTheAdjointIsExactlySo) {
  for_each_layout([](Arrangement of_a, Arrangement tall, Arrangement of_c) {
    const SampleMatrix<C64> a(tall == row_major ? 9 : 100, 13, of_a), c(complex_output<C64>(0, 1, 13, 13), of_c);
    herk(2, a.adjoint(), 0, c);
    EXPECT_TRUE(matches(c, complex_product(2, adjoint(a.initial()), a.initial())));
    EXPECT_TRUE(equals(c, adjoint(Reference(c))));
    const Matrix<C64> g = matmul(a, a.adjoint());
    EXPECT_TRUE(equals(g, adjoint(Reference(g))));
  });
  const SampleMatrix<C64> x(1 << 16, 1);
  EXPECT_EQ(matmul(x.adjoint(), x).to_vector()[0].imag(), 0);
}

TEST(Hermitian, UpdatesWriteOneTriangleOrAll) {
  for_each_layout([](Arrangement of_a, Arrangement of_b, Arrangement of_c) {
    for (const int64_t k : {1, 6, 90}) {
      const SampleMatrix<C64> a(11, k, of_a), b(11, k, of_b);
      const auto conj = [](WideComplex z) { return std::conj(z); };
      const Reference old = completed(random_reference(detail::DType::complex64, 1, 11, 11), true, conj, true);
      const SampleMatrix<C64> whole(old, of_c), part(old, of_c), square(old, of_c);
      her2k(some_alpha, a, b, 1, whole);
      her2k(some_alpha, a, b, 1, upper(part));
      herk(-1, a, 1, lower(square));

      const Expected first = complex_product(some_alpha, a.initial(), adjoint(b.initial()), 1, old);
      Expected both = complex_product(std::conj(some_alpha), b.initial(), adjoint(a.initial()), 1, first.value);
      for (int64_t e = 0; e < old.size(); ++e) both.magnitude[e] += first.magnitude[e];
      EXPECT_TRUE(matches(whole, both));
      EXPECT_TRUE(matches(part, in_triangle(both, old, false)));
      EXPECT_TRUE(
          matches(square, in_triangle(complex_product(-1, a.initial(), adjoint(a.initial()), 1, old), old, true)));
    }
  });
}

TEST(Hermitian, UpdatesIgnoreTheImaginaryPartsOfTheDiagonal) {
  for (const int64_t k : {0, 1, 6}) {
    const auto a = Matrix<C64>::full(3, k, C64(0, 1));
    auto once = Matrix<C64>::full(3, 3, C64(5, NAN)), twice = once.clone();
    herk(1, a, -2, once);
    her2k(1, a, a, -2, lower(twice));
    EXPECT_EQ(once.diagonal().to_vector(), std::vector(3, C64(static_cast<float>(k - 10))));
    EXPECT_EQ(twice.diagonal().to_vector(), std::vector(3, C64(static_cast<float>(2 * k - 10))));
  }
}

TEST(Hermitian, AndSymmetricOperandsMultiplyFromEitherSide) {
  for_each_layout([](Arrangement of_a, Arrangement of_b, Arrangement of_c) {
    const SampleMatrix<C64> a(12, 12, of_a);
    const Reference h = completed(a.initial(), false, [](WideComplex z) { return std::conj(z); }, true);
    const Reference s = completed(a.initial(), true, [](WideComplex z) { return z; });
    const auto check = [&](const auto& square, const Reference& whole) {
      for (const int64_t n : {1, 5}) {
        const SampleMatrix<C64> b(12, n, of_b), c(12, n, of_c), d(n, 12, of_c);
        gemm(some_alpha, square, b, some_beta, c);
        EXPECT_TRUE(matches(c, complex_product(some_alpha, whole, b.initial(), some_beta, c.initial())));
        gemm(some_alpha, b.adjoint(), square, 0, d);
        EXPECT_TRUE(matches(d, complex_product(some_alpha, adjoint(b.initial()), whole)));
      }
    };
    check(hermitian(upper(a)), h);
    check(hermitian(upper(a)).t(), conjugate(h));
    check(hermitian(a.adjoint()), h);
    check(symmetric(a), s);
    check(symmetric(a).adjoint(), conjugate(s));
  });
}

TEST(ComplexTriangle, MultipliesAndSolvesByItsAdjoint) {
  for_each_layout([](Arrangement of_a, Arrangement wide, Arrangement of_b) {
    const int64_t n = wide == row_major ? 150 : 20;
    Reference elements = random_reference(detail::DType::complex64, 1, n, n, {.low = -1.0 / n, .high = 1.0 / n});
    for (int64_t i = 0; i < n; ++i) elements(i, 2 * i + i % 2) = 1;
    const SampleMatrix<C64> a(elements, of_a);
    const Reference u = adjoint(completed(elements, true, [](WideComplex) { return WideComplex(); }));
    for (const int64_t cols : {1, 3}) {
      const SampleMatrix<C64> b(n, cols, of_b), y(n, cols, of_b);
      gemm(some_alpha, lower(a).adjoint(), b, 0, y);
      EXPECT_TRUE(matches(y, complex_product(some_alpha, u, b.initial())));
      trsm(C64(0, 1), lower(a).adjoint(), b);
      const Expected residual = complex_product({0, -1}, u, b);
      EXPECT_TRUE(matches(SampleMatrix<C64>(b.initial()), residual));
    }
  });
}

TEST(ComplexVector, DotAndGerConjugateAndTheirTwinsDoNot) {
  const auto x = Vector<C128>::from({{1, 2}, {3, -4}}), y = Vector<C128>::from({{0, 1}, {2, 0}});
  EXPECT_EQ(dot(x, y).value(), C128(8, 9));
  EXPECT_EQ(dotu(x, y).value(), C128(4, -7));
  EXPECT_EQ(asum(x).value(), 10);
  auto a = Matrix<C128>::zeros(2, 2);
  ger(1, x, y, a);
  EXPECT_TRUE(equals(a, Reference::from_rows({{2, -1, 2, 4}, {-4, -3, 6, -8}})));
  geru(1, x, y, a);
  EXPECT_TRUE(equals(a, Reference::from_rows({{0, 0, 4, 8}, {0, 0, 12, -16}})));
  EXPECT_ERROR(ShapeError, herk(1, a, 0, a.block(0, 0, 1, 1)), "herk", "2x2", "1x1");
}

}  // namespace
}  // namespace gable::test
