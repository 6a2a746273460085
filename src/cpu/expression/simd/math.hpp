// Elementary functions of whole vectors, right for every input. Highway's own hold only within a range.
// Like its neighbours, this file has no guard: kernels.cpp includes it once for each target.
namespace gable::detail::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
struct Format;
template <>
struct Format<float> {
  static constexpr int mantissa = 23, bias = 127;
  static constexpr float ln2_high = 0x1.62e4p-1F, ln2_low = 0x1.7f7d1cp-20F;
  static constexpr float exp_is_zero = -104, exp_is_infinite = 89;
  static constexpr int exp_terms = 6, log_terms = 4, sine_terms = 5;
};
template <>
struct Format<double> {
  static constexpr int mantissa = 52, bias = 1023;
  static constexpr double ln2_high = 0x1.62e42feep-1, ln2_low = 0x1.a39ef35793c76p-33;
  static constexpr double exp_is_zero = -746, exp_is_infinite = 710;
  static constexpr int exp_terms = 12, log_terms = 10, sine_terms = 8;
};

template <int Terms, class Coefficient>
consteval std::array<double, Terms> series(Coefficient coefficient) {
  std::array<double, Terms> terms{};
  for (int k = 0; k < Terms; ++k) terms[k] = coefficient(k);
  return terms;
}

constexpr double factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
constexpr double exp_term(int k) { return 1 / factorial(k + 2); }
constexpr double log_term(int k) { return 2.0 / (2 * k + 3); }
constexpr double sine_term(int k) { return (k % 2 == 0 ? -1 : 1) / factorial(2 * k + 3); }
constexpr double cosine_term(int k) { return (k % 2 == 0 ? -1 : 1) / factorial(2 * k + 2); }

template <class T>
struct Math {
  using F = Format<T>;
  using Limits = std::numeric_limits<T>;
  using D = hn::ScalableTag<T>;
  using V = hn::Vec<D>;
  using Bits = hn::RebindToSigned<D>;
  using I = hn::Vec<Bits>;

  /// Adding this rounds to an integer, and leaves that integer in the low bits.
  static constexpr T rounder = T{3} * static_cast<T>(int64_t{1} << (F::mantissa - 1));

  static HWY_INLINE V all(double x) { return hn::Set(D(), static_cast<T>(x)); }
  static HWY_INLINE I bits(V x) { return hn::BitCast(Bits(), x); }
  static HWY_INLINE V power_of_two(I n) {
    return hn::BitCast(D(), hn::ShiftLeft<F::mantissa>(n + hn::Set(Bits(), F::bias)));
  }
  // Unlike Min and Max, these keep a NaN on every target.
  static HWY_INLINE V at_most(V x, T limit) { return hn::IfThenElse(x > all(limit), all(limit), x); }
  static HWY_INLINE V at_least(V x, T limit) { return hn::IfThenElse(x < all(limit), all(limit), x); }
  /// `x` where it is so small that a function with slope 1 at 0 rounds to it, and `y` elsewhere.
  static HWY_INLINE V unless_tiny(V x, V y) { return hn::IfThenElse(hn::Abs(x) < all(Limits::epsilon() / 4), x, y); }

  template <std::size_t Terms>
  static HWY_INLINE V polynomial(V x, const std::array<double, Terms>& terms) {
    V sum = all(terms[Terms - 1]);
#pragma GCC unroll 32
    for (std::size_t k = 2; k <= Terms; ++k) sum = hn::MulAdd(sum, x, all(terms[Terms - k]));
    return sum;
  }

  /// Returns the p for which exp(x) = 2ⁿ (1 + p).
  static HWY_INLINE V reduced_exp(V x, I& n) {
    static constexpr auto terms = series<F::exp_terms>(exp_term);
    const V shifted = hn::MulAdd(x, all(std::numbers::log2e), all(rounder));
    const V whole = shifted - all(rounder);
    n = bits(shifted) - bits(all(rounder));
    const V r = hn::NegMulAdd(whole, all(F::ln2_low), hn::NegMulAdd(whole, all(F::ln2_high), x));
    return hn::MulAdd(r * r, polynomial(r, terms), r);
  }

  static HWY_INLINE V exp(V x) {
    // Lanes that would underflow compute exp(0) instead: an underflow costs some CPUs a hundred cycles.
    const auto vanishes = x < all(F::exp_is_zero);
    I n;
    const V p = reduced_exp(hn::IfThenZeroElse(vanishes, at_most(x, F::exp_is_infinite)), n);
    const I half = hn::ShiftRight<1>(n);
    const V scale = power_of_two(half);
    return hn::IfThenZeroElse(vanishes, hn::MulAdd(p, scale, scale) * power_of_two(n - half));
  }

  static HWY_INLINE V expm1(V x) {
    I n;
    const V p = reduced_exp(at_least(at_most(x, F::exp_is_infinite), -40), n);
    const V scale = power_of_two(n - hn::Set(Bits(), 1));
    const V half = hn::MulAdd(p, scale, scale - all(0.5));
    return unless_tiny(x, half + half);
  }

  static HWY_INLINE V log(V x) {
    static constexpr auto terms = series<F::log_terms>(log_term);
    const auto subnormal = x < all(Limits::min());
    const I scaled = bits(hn::IfThenElse(subnormal, x * all(0x1p60), x));
    // x = 2ⁿ (1 + f) with 1 + f between √½ and √2, and log(1 + f) = 2 atanh(s).
    const I n = hn::ShiftRight<F::mantissa>(scaled - bits(all(std::numbers::sqrt2 / 2)));
    const V f = hn::BitCast(D(), scaled - hn::ShiftLeft<F::mantissa>(n)) - all(1);
    const V whole = hn::BitCast(D(), n + bits(all(rounder))) - all(rounder) - hn::IfThenElseZero(subnormal, all(60));
    const V s = f / (f + all(2));
    const V z = s * s;
    const V low = hn::NegMulAdd(s, hn::NegMulAdd(z, polynomial(z, terms), f), whole * all(F::ln2_low));
    const V y = hn::MulAdd(whole, all(F::ln2_high), f + low);
    const V edge = hn::IfThenElse(x == all(0), all(-Limits::infinity()), all(Limits::quiet_NaN()));
    return hn::IfThenElse(x > all(0), hn::IfThenElse(x == all(Limits::infinity()), x, y), edge);
  }

  static HWY_INLINE V log1p(V x) {
    const V u = x + all(1);
    const V lost = (x - (u - all(1))) / u;
    return unless_tiny(x, log(u) + hn::IfThenElseZero(lost == lost, lost));  // NOLINT(misc-redundant-expression)
  }

  static HWY_INLINE V tanh(V x) {
    const V size = at_most(hn::Abs(x), 20);
    const V e = expm1(size + size);
    return hn::CopySign(e / (e + all(2)), x);
  }

  /// An exponential that is lost beside 1 needs no care for underflow.
  static HWY_INLINE V sigmoid(V x) {
    I n;
    const V p = reduced_exp(at_least(at_most(hn::Neg(x), F::exp_is_infinite), -40), n);
    return all(1) / hn::MulAdd(hn::MulAdd(p, all(2), all(2)), power_of_two(n - hn::Set(Bits(), 1)), all(1));
  }
  static HWY_INLINE V softplus(V x) { return at_least(x, 0) + log1p(exp(hn::Neg(hn::Abs(x)))); }
  static HWY_INLINE V sqrt(V x) { return hn::Sqrt(x); }
  static HWY_INLINE V rsqrt(V x) { return all(1) / hn::Sqrt(x); }
};

// The functions below compute in double, for either type. Each covers the common arguments, and `covers` says which
// those are: the C library takes the others.
using Wide = Math<double>;

/// sin(x + Quarters π/2).
template <class T, int Quarters>
struct Sine {
  static HWY_INLINE Wide::V vector(Wide::V x, Wide::V /*unused*/, bool& covers) {
    static constexpr auto sine_terms = series<Format<T>::sine_terms>(sine_term);
    static constexpr auto cosine_terms = series<Format<T>::sine_terms>(cosine_term);
    covers = hn::AllTrue(Wide::D(), hn::Abs(x) < Wide::all(0x1p20));
    const auto shifted = hn::MulAdd(x, Wide::all(2 / std::numbers::pi), Wide::all(Wide::rounder));
    const auto whole = shifted - Wide::all(Wide::rounder);
    // π/2 in pieces short enough that their products with `whole` are exact.
    auto r = hn::NegMulAdd(whole, Wide::all(0x1.921fb544p0), x);
    r = hn::NegMulAdd(whole, Wide::all(0x1.0b4611a6p-34), r);
    r = hn::NegMulAdd(whole, Wide::all(0x1.3198a2ep-69), r);
    r = hn::NegMulAdd(whole, Wide::all(0x1.b839a252049c1p-104), r);
    const auto z = r * r;
    const auto sine = hn::MulAdd(r * z, Wide::polynomial(z, sine_terms), r);
    const auto cosine = hn::MulAdd(z, Wide::polynomial(z, cosine_terms), Wide::all(1));
    const auto quarter = Wide::bits(shifted) + hn::Set(Wide::Bits(), Quarters);
    const auto odd = hn::RebindMask(Wide::D(), hn::TestBit(quarter, hn::Set(Wide::Bits(), 1)));
    const auto sign = hn::And(hn::BitCast(Wide::D(), hn::ShiftLeft<62>(quarter)), hn::SignBit(Wide::D()));
    const auto y = hn::Xor(hn::IfThenElse(odd, cosine, sine), sign);
    return Quarters == 0 ? Wide::unless_tiny(x, y) : y;
  }
  static T scalar(T x, T /*unused*/) { return Quarters == 0 ? std::sin(x) : std::cos(x); }
};

struct FloatErf {
  static HWY_INLINE Wide::V vector(Wide::V x, Wide::V /*unused*/, bool& covers) {
    // Chebyshev's interpolant of erf(x) / x in x² / 8 - 1, for |x| <= 4. It gives erf within 5e-9.
    static constexpr std::array terms = {0.353530996337,    -0.176576233556,   0.131675004623,    -0.107710401254,
                                         0.090211975838,    -0.074728962265,   0.0598565304812,   -0.0457539337788,
                                         0.0332148846379,   -0.0225303807541,  0.0139126742138,   -0.008445061534,
                                         0.00557199946217,  -0.00284384213757, 0.000619918626621, -0.000363239605465,
                                         0.000595596606001, -0.000237530300863};
    covers = true;
    x = Wide::at_least(Wide::at_most(x, 4), -4);
    return x * Wide::polynomial(hn::MulSub(x * x, Wide::all(0.125), Wide::all(1)), terms);
  }
  static float scalar(float x, float /*unused*/) { return std::erf(x); }
};

struct FloatPower {
  static HWY_INLINE Wide::V vector(Wide::V x, Wide::V y, bool& covers) {
    const auto exponent = y * Wide::log(x);
    covers = hn::AllTrue(Wide::D(), hn::Abs(exponent) < Wide::all(87));
    return Wide::exp(exponent);
  }
  static float scalar(float x, float y) { return std::pow(x, y); }
};

}  // namespace gable::detail::cpu::HWY_NAMESPACE
