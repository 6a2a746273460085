#pragma once

// This folder is compiled both into the library and, at run time, into kernels, where there is no standard library.
#if defined(GABLE_KERNEL_SOURCE) && defined(__HIP__)
// To AMD's compiler, the initializer of a constant outside any function is host code.
#define GABLE_PORTABLE __host__ __device__ inline
#elif defined(GABLE_KERNEL_SOURCE)
#define GABLE_PORTABLE __device__ inline
#else
#include <cmath>
#include <cstring>
#define GABLE_PORTABLE inline
#endif

namespace gable::detail {

using int32_t = int;
using uint32_t = unsigned;
using int64_t = long;
using uint64_t = unsigned long;
static_assert(sizeof(int64_t) == 8);

template <class A, class B>
constexpr bool is_same = false;
template <class A>
constexpr bool is_same<A, A> = true;

template <class T>
constexpr bool is_floating = is_same<T, float> || is_same<T, double>;

template <class T>
GABLE_PORTABLE constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}
template <class T>
GABLE_PORTABLE constexpr T larger(T a, T b) {
  return a < b ? b : a;
}
template <class A, class B>
GABLE_PORTABLE constexpr auto ceil_div(A a, B b) {
  return (a + b - 1) / b;
}
template <class A, class B>
GABLE_PORTABLE constexpr auto round_up(A a, B b) {
  return ceil_div(a, b) * b;
}

}  // namespace gable::detail
