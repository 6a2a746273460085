#pragma once

// The types, mathematics and bit operations that a run-time compiler has built in.

using size_t = decltype(sizeof 0);

extern "C" int printf(const char* format, ...);
extern "C" void* memcpy(void* to, const void* from, size_t bytes);
extern "C" void* memset(void* to, int value, size_t bytes);

// clang-format off
#define GABLE_VECTORS(name, T)                                                          \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                    \
  struct alignas(16) name##4 { T x, y, z, w; };                                         \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }                            \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
GABLE_VECTORS(int, int)
GABLE_VECTORS(uint, unsigned)
GABLE_VECTORS(float, float)
GABLE_VECTORS(double, double)

#define GABLE_MATH(name, parameters, ...)                                               \
  inline double name parameters(double) { return __builtin_##name(__VA_ARGS__); }       \
  inline float name parameters(float) { return __builtin_##name##f(__VA_ARGS__); }      \
  inline float name##f parameters(float) { return __builtin_##name##f(__VA_ARGS__); }
#define GABLE_ONE(T) (T a)
#define GABLE_TWO(T) (T a, T b)
#define GABLE_THREE(T) (T a, T b, T c)
#define GABLE_SCALED(T) (T a, int exponent)
#define GABLE_SPLIT(T) (T a, int* exponent)
#define GABLE_UNARY(name) GABLE_MATH(name, GABLE_ONE, a)
#define GABLE_BINARY(name) GABLE_MATH(name, GABLE_TWO, a, b)
GABLE_UNARY(ceil) GABLE_UNARY(floor) GABLE_UNARY(rint) GABLE_UNARY(round) GABLE_UNARY(trunc) GABLE_UNARY(fabs)
GABLE_UNARY(exp) GABLE_UNARY(exp2) GABLE_UNARY(expm1) GABLE_UNARY(log) GABLE_UNARY(log2) GABLE_UNARY(log1p)
GABLE_UNARY(sin) GABLE_UNARY(cos) GABLE_UNARY(tan) GABLE_UNARY(tanh) GABLE_UNARY(erf) GABLE_UNARY(erfc) GABLE_UNARY(sqrt)
GABLE_BINARY(pow) GABLE_BINARY(fmod) GABLE_BINARY(fmin) GABLE_BINARY(fmax) GABLE_BINARY(hypot) GABLE_BINARY(copysign)
GABLE_BINARY(atan2)
GABLE_MATH(fma, GABLE_THREE, a, b, c)
GABLE_MATH(ldexp, GABLE_SCALED, a, exponent)
GABLE_MATH(scalbn, GABLE_SCALED, a, exponent)
GABLE_MATH(frexp, GABLE_SPLIT, a, exponent)

template <class T> T rsqrt(T a) { return 1 / sqrt(a); }
template <class T> T sinpi(T a) { return __builtin_sinl(3.14159265358979323846L * a); }
template <class T> T cospi(T a) { return __builtin_cosl(3.14159265358979323846L * a); }
template <class T> void sincos(T a, T* sine, T* cosine) { *sine = sin(a), *cosine = cos(a); }
template <class T> void sincospi(T a, T* sine, T* cosine) { *sine = sinpi(a), *cosine = cospi(a); }
template <class T> int ilogb(T a) { return __builtin_ilogb(a); }
template <class T> bool isnan(T a) { return __builtin_isnan(a); }
template <class T> bool isinf(T a) { return __builtin_isinf(a); }
template <class T> bool isfinite(T a) { return __builtin_isfinite(a); }
template <class T> bool signbit(T a) { return __builtin_signbit(a); }
template <class T> T abs(T a) { return a <= 0 ? 0 - a : a; }
template <class A, class B> auto min(A a, B b) { return b < a || a != a ? b : a; }
template <class A, class B> auto max(A a, B b) { return a < b || a != a ? b : a; }

inline float rsqrtf(float a) { return rsqrt(a); }
inline float __expf(float a) { return exp(a); }
inline float __logf(float a) { return log(a); }
inline float __fdividef(float a, float b) { return a / b; }
inline float __frcp_rn(float a) { return 1 / a; }
inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fmaf_rn(float a, float b, float c) { return fma(a, b, c); }
inline double __dadd_rn(double a, double b) { return a + b; }
inline double __dmul_rn(double a, double b) { return a * b; }
inline double __fma_rn(double a, double b, double c) { return fma(a, b, c); }

inline int __float_as_int(float a) { return __builtin_bit_cast(int, a); }
inline unsigned __float_as_uint(float a) { return __builtin_bit_cast(unsigned, a); }
inline float __int_as_float(int a) { return __builtin_bit_cast(float, a); }
inline float __uint_as_float(unsigned a) { return __builtin_bit_cast(float, a); }
inline long long __double_as_longlong(double a) { return __builtin_bit_cast(long long, a); }
inline double __longlong_as_double(long long a) { return __builtin_bit_cast(double, a); }

inline int __popc(unsigned a) { return __builtin_popcount(a); }
inline int __popcll(unsigned long long a) { return __builtin_popcountll(a); }
inline int __clz(int a) { return a == 0 ? 32 : __builtin_clz(a); }
inline int __clzll(long long a) { return a == 0 ? 64 : __builtin_clzll(a); }
inline int __ffs(int a) { return __builtin_ffs(a); }
inline int __ffsll(long long a) { return __builtin_ffsll(a); }
inline unsigned __umulhi(unsigned a, unsigned b) { return static_cast<unsigned long>(a) * b >> 32; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<unsigned __int128>(a) * b >> 64;
}

template <class T> T __ldg(const T* from) { return *from; }
// clang-format on
