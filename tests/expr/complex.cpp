#include <gable/complex.hpp>

#include <sstream>

#include "expr/common.hpp"

namespace gable::test {
namespace {

using namespace std::complex_literals;
using Single = std::complex<float>;
using Double = std::complex<double>;
using Exact = std::complex<long double>;

static_assert(std::is_same_v<decltype(1i * Matrix<float>()), Expr<Single>>);
static_assert(std::is_same_v<decltype(norm(Matrix<Double>())), Scalar<double>>);
static_assert(std::is_same_v<decltype(MatrixView<float>().adjoint()), MatrixView<float>>);
static_assert(!detail::Writable<decltype(MatrixView<Single>().adjoint())>);

/// Each is within `epsilons` ε of the expected length.
template <class T>
testing::AssertionResult close_to(const std::vector<T>& actual, const std::vector<Exact>& expected, double epsilons) {
  if (actual.size() != expected.size()) return testing::AssertionFailure() << actual.size() << " elements";
  using Limits = std::numeric_limits<detail::RealOf<T>>;
  for (std::size_t k = 0; k < actual.size(); ++k) {
    const Wide allowed = epsilons * (Limits::epsilon() * std::abs(expected[k]) + Limits::denorm_min());
    if (!(std::abs(Exact(actual[k]) - expected[k]) <= allowed)) {
      return testing::AssertionFailure() << "element " << k << " is " << actual[k] << ", not " << expected[k];
    }
  }
  return testing::AssertionSuccess();
}

/// Multiples of 1/8 in all four quadrants and on the axes, and none 0 or 1.
Exact point(int64_t i, int64_t j) {
  const Exact z(Wide((5 * i + 7 * j) % 41 - 20) / 8, Wide((11 * i + 3 * j) % 37 - 18) / 8);
  return std::abs(z) == 0 || std::abs(z - 1.0L) < 0.5 ? Exact(-3, 0) : z;
}

std::vector<Exact> listed(int64_t rows, int64_t cols, const std::function<Exact(int64_t, int64_t)>& value) {
  std::vector<Exact> list(rows * cols);
  for (int64_t k = 0; k < rows * cols; ++k) list[k] = value(k / cols, k % cols);
  return list;
}

template <class Z>
Matrix<Z> points(int64_t rows, int64_t cols) {
  const std::vector<Exact> list = listed(rows, cols, point);
  return Matrix<Z>::from(rows, cols, std::vector<Z>(list.begin(), list.end()));
}

template <class Z>
void check_functions() {
  constexpr int64_t n = 301;
  const auto both = points<Z>(2, n);
  const Vector<Z> z = both.row(0), w = both.row(1);
  const Vector<typename Z::value_type> r = real(w) + 0.0625;
  const std::vector<Expr<Z>> arithmetic = {z * w - z,
                                           z / w,
                                           r / z + 2i,
                                           z / r * r,
                                           -conj(z),
                                           sqrt(z),
                                           make_complex(imag(z), abs(w)),
                                           where(z != w, arg(z), w)};
  const std::vector<Expr<Z>> others = {exp(z),   log(z),  sin(z),    cos(z),           tanh(z),
                                       rsqrt(z), sign(z), pow(z, w), polar(r, imag(z))};
  const auto expected = [](int64_t first, int64_t count) {
    return listed(count, n, [=](int64_t k, int64_t j) {
      const Exact x = point(0, j), y = point(1, j);
      const Wide s = y.real() + 0.0625;
      return std::vector<Exact>{x * y - x,
                                x / y,
                                s / x + 2il,
                                x,
                                -std::conj(x),
                                std::sqrt(x),
                                {x.imag(), std::abs(y)},
                                x != y ? std::arg(x) : y,
                                std::exp(x),
                                std::log(x),
                                std::sin(x),
                                std::cos(x),
                                std::tanh(x),
                                1.0L / std::sqrt(x),
                                x / std::abs(x),
                                std::pow(x, y),
                                s * std::exp(Exact(0, x.imag()))}[first + k];
    });
  };
  EXPECT_TRUE(close_to(stacked(z, arithmetic).to_vector(), expected(0, 8), 8));
  EXPECT_TRUE(close_to(stacked(z, others).to_vector(), expected(8, 9), 16));
}

TEST(Complex, FunctionsAgreeWithTheStandardLibrary) {
  for_each_instruction_set(check_functions<Single>);
  for_each_instruction_set(check_functions<Double>);
}

template <class Z>
void check_range() {
  using T = typename Z::value_type;
  using Limits = std::numeric_limits<T>;
  const T most = Limits::max() / 8, least = 64 * Limits::denorm_min(), root = std::sqrt(most);
  std::vector<Z> tops, bottoms;
  for (const auto& [p, q] : {std::pair{most, most},
                             {least, least},
                             {most, root},
                             {root, most},
                             {least, 1 / root},
                             {1 / root, least},
                             {1, most},
                             {Limits::min(), 1}}) {
    tops.emplace_back(3 * p, -4 * p);
    bottoms.emplace_back(7 * q, 6 * q);
  }
  const auto z = Vector<Z>::from(tops), w = Vector<Z>::from(bottoms);
  const auto expected = listed(3, z.size(), [&](int64_t k, int64_t j) {
    const Exact x = tops[j];
    return k == 0 ? x / Exact(bottoms[j]) : k == 1 ? std::abs(x) : std::sqrt(x);
  });
  EXPECT_TRUE(close_to(stacked<Z>(z, {z / w, abs(z), sqrt(z)}).to_vector(), expected, 4));
  EXPECT_TRUE(close_to(std::vector{norm(z.segment(0, 2)).value()}, {Wide{5} * most}, 2));

  // The first is longer than any T, and the second's length has two significant bits.
  const std::vector<Z> ends = {{Limits::max(), -Limits::max()}, {Limits::denorm_min(), 2 * Limits::denorm_min()}};
  const auto end = Vector<Z>::from(ends);
  const auto of_ends = listed(2, 2, [&](int64_t k, int64_t j) {
    return k == 0 ? Exact(ends[j]) / std::abs(Exact(ends[j])) : std::log(Exact(ends[j]));
  });
  EXPECT_TRUE(close_to(stacked<Z>(end, {sign(end), log(end)}).to_vector(), of_ends, 4));
}

TEST(Complex, LengthsQuotientsAndRootsNeitherOverflowNorUnderflow) {
  check_range<Single>();
  check_range<Double>();
}

TEST(Complex, SpecialValues) {
  const auto z = Vector<Single>::from({{1, -2}, {1, 2}, {NAN, -INFINITY}, {-4, -0.0F}, {0, 0}});
  const auto w = Vector<Single>::from({{0, 0}, {INFINITY, 1}, 1, 1, 1});
  const auto results = stacked<Single>(z, {z / w, abs(z), sqrt(z)});
  EXPECT_EQ(results(0, 0).value(), Single(INFINITY, -INFINITY));
  EXPECT_EQ(results(0, 1).value(), Single(0));
  EXPECT_EQ(results(1, 2).value(), Single(INFINITY));
  EXPECT_EQ(results(2, 2).value(), Single(INFINITY, -INFINITY));
  EXPECT_EQ(results(2, 3).value(), Single(0, -2));
  EXPECT_EQ(results(2, 4).value(), Single(0));
  EXPECT_EQ((2 * w).to_vector()[1], Single(INFINITY, 2));
  EXPECT_EQ((isnan(z) + 2 * isinf(w) + 4 * !z).to_vector(), (std::vector{0, 2, 1, 0, 4}));
}

template <class Z>
void check_adjoint() {
  auto a = points<Z>(70, 70);
  const auto adjoint = listed(70, 70, [](int64_t i, int64_t j) { return std::conj(point(j, i)); });
  EXPECT_TRUE(close_to(a.adjoint().to_vector(), adjoint, 0));
  EXPECT_TRUE(same_bits(a.adjoint().adjoint(), a));
  a += a.adjoint();
  EXPECT_TRUE(close_to(a.to_vector(),
                       listed(70, 70, [&](int64_t i, int64_t j) { return point(i, j) + adjoint[70 * i + j]; }), 0));
  EXPECT_TRUE(all(a == (a * 1).adjoint()));
}

TEST(Complex, TheAdjointReadsConjugatedAndMayOverlapTheOutput) {
  check_adjoint<Single>();
  check_adjoint<Double>();
  const auto a = points<Single>(4, 3);
  const Batch<Single> items = a.reshaped(2, 2, 3).adjoint();
  EXPECT_EQ(items(1, 2, 0).value(), Single(std::conj(point(2, 2))));
}

template <class Z>
void check_reductions(int64_t rows, int64_t cols) {
  const auto a = points<Z>(rows, cols);
  std::vector<Exact> of_rows(rows), of_cols(cols), running;
  Exact total;
  Wide squares = 0;
  for (int64_t k = 0; k < a.size(); ++k) {
    const Exact z = point(k / cols, k % cols);
    running.push_back(of_rows[k / cols] += z);
    of_cols[k % cols] += z / Wide(rows);
    total += z;
    squares += std::norm(z);
  }
  const Wide spread = squares / a.size() - std::norm(total / Wide(a.size()));
  EXPECT_TRUE(
      close_to(std::vector<Z>{sum(a), norm(a).value(), variance(a).value()}, {total, std::sqrt(squares), spread}, 64));
  EXPECT_TRUE(close_to(sum(a, Per::row).to_vector(), of_rows, 0));
  EXPECT_TRUE(close_to(mean(a, Per::col).to_vector(), of_cols, 2));
  EXPECT_TRUE(close_to(cumsum(a, Per::row).to_vector(), running, 0));
}

TEST(Complex, Reductions) {
  check_reductions<Single>(64, 301);
  check_reductions<Double>(512, 6);
  const auto a = Matrix<Double>::from_rows({{{1, 2}, {0, 3}}, {{2, -4}, 4}});
  EXPECT_EQ(norm(a, Per::col).to_vector(), (std::vector{5.0, 5.0}));
  EXPECT_EQ(trace(a), Double(5, 2));
  EXPECT_EQ(sum(a) + sum(2 * a) + sum(3 * a) + norm(a.row(1)) + sum(4 * a) + sum(a * a), Double(68, -2));
  EXPECT_EQ(sum(a.block(0, 0, 0, 2)), 0);
  EXPECT_TRUE(allclose(a, a + 1e-9i) && !allclose(a, a + 1e-3i));
}

TEST(Complex, ElementsAndScalarsStayOnTheDevice) {
  auto z = Vector<Double>::full(3, 1i);
  Scalar<Double> s = sum(z) * Double(0, 1);
  s += 5;
  z(0) = s;
  z(1) *= z(2);
  z(2) -= 0.5;
  std::ostringstream text;
  text << z << s << z(2) << Scalar<Double>(2i) / 4;
  EXPECT_EQ(text.str(), "[   2+0i   -1+0i -0.5+1i](2,0)(-0.5,1)(0,0.5)");
  EXPECT_EQ(cast<Single>(z).to_vector()[2], Single(-0.5, 1));
}

TEST(Complex, GatherAndScatter) {
  const auto a = points<Double>(5, 7);
  EXPECT_TRUE(close_to(gather_rows(a, Vector<int>::from({4, 2, 0})).to_vector(),
                       listed(3, 7, [](int64_t i, int64_t j) { return point(4 - 2 * i, j); }), 0));
  auto sums = Vector<Single>::full(2, 1);
  scatter_add(Vector<Single>::full(600, {1, -2}), Vector<int>::full(600, 1), sums);
  EXPECT_EQ(sums.to_vector(), (std::vector<Single>{1, {601, -1200}}));
}

TEST(Complex, TheUntypedLayerRefusesWhatDoesNotExist) {
  using namespace detail;
  const auto z = Vector<Single>::zeros(2);
  EXPECT_ERROR(ArgumentError, apply(Op::less, term_of(z), term_of(z)), "less", "complex64");
  EXPECT_ERROR(ArgumentError, apply(Op::add, term_of(z), constant(1.0)), "complex64", "float64");
  EXPECT_ERROR(ArgumentError, reduce(Reducer::max, term_of(z), all_axes, {}), "max", "complex64");
  EXPECT_ERROR(ArgumentError, cast(term_of(z), DType::float32), "complex64", "float32");
  if (on_gpu()) {
    const auto* astride = reinterpret_cast<const Single*>(reinterpret_cast<const float*>(z.data()) + 1);
    EXPECT_ERROR(ArgumentError, VectorView<const Single>::wrap(astride, 1, 1), "aligned to 8");
  }
}

}  // namespace
}  // namespace gable::test
