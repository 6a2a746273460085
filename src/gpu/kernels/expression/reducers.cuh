#pragma once

// The running state of each reduction, named as its Reducer is. It starts as that of no elements.
#include "portable/arithmetic.hpp"

namespace gable::detail::gpu::fused::reducer {

/// Floats add up as doubles, so no length of sum wears them out.
__device__ inline double widened(float x) { return x; }
__device__ inline double widened(double x) { return x; }
__device__ inline int64_t widened(int64_t x) { return x; }

template <class T>
struct alignas(8) sum {
  decltype(widened(T())) total = 0;

  __device__ void add(T x) { total = op::add(total, widened(x)); }
  __device__ void merge(const sum& other) { total = op::add(total, other.total); }
  __device__ T result(double /*count*/) const { return static_cast<T>(total); }
};

/// Doubles add up in short runs, each of which starts from what was lost in folding in the one before (Kahan, 1965).
template <>
struct sum<double> {
  double total = 0, run = 0;

  __device__ void add(double x) { run += x; }
  __device__ void merge(const sum& other) {
    total += other.total;
    run += other.run;
  }
  __device__ double result(double /*count*/) const { return total + run; }
};

template <class T>
struct mean : sum<T> {
  __device__ T result(double count) const { return static_cast<T>(this->total / count); }
};

/// The sum of doubles can overflow where their mean does not, so it is also kept scaled down.
template <>
struct mean<double> : sum<double> {
  static constexpr double scale = 0x1p-64;
  double scaled = 0;

  __device__ void add(double x) {
    sum::add(x);
    scaled = fma(x, scale, scaled);
  }
  __device__ void merge(const mean& other) {
    sum::merge(other);
    scaled += other.scaled;
  }
  __device__ double result(double count) const {
    const double whole = sum::result(count);
    return fabs(whole) < op::highest<double>() ? whole / count : scaled / count / scale;
  }
};

/// Ends a run of elements.
__device__ inline void fold(void* /*other_reducer*/) {}
__device__ inline void fold(sum<double>* s) {
  const double total = s->total + s->run;
  s->run = fabs(total) < op::highest<double>() ? s->run - (total - s->total) : 0;
  s->total = total;
}

/// Sums of the distances from a centre, and of their squares. The centre starts at the first element.
template <class T>
struct variance {
  int64_t count = 0;
  double centre = 0, first = 0, second = 0;

  __device__ void add(T x) {
    if (count++ == 0) centre = x;
    const double distance = x - centre;
    first += distance;
    second = fma(distance, distance, second);
  }

  __device__ void move_to(double place) {
    const double step = centre - place;
    const double moved = fma(static_cast<double>(count), step, first);
    second = fma(step, first + moved, second);
    first = moved;
    centre = place;
  }

  __device__ void merge(variance other) {
    if (other.count == 0) return;
    if (count == 0) centre = other.centre;
    // Doubles have no spare digits for a centre that is an outlier, so theirs follows the mean.
    if constexpr (is_same<T, double>) {
      move_to(centre + (first + other.first + other.count * (other.centre - centre)) / (count + other.count));
    }
    other.move_to(centre);
    count += other.count;
    first += other.first;
    second += other.second;
  }

  __device__ T result(double freedom) const {
    return static_cast<T>(op::relu(second - first * (first / count)) / op::relu(freedom));
  }
};

template <class T>
struct norm : sum<T> {
  __device__ void add(double x) { this->total = fma(x, x, this->total); }
  __device__ T result(double /*count*/) const { return static_cast<T>(sqrt(this->total)); }
};

/// Squares that would leave a double's range are summed apart, scaled (Blue, 1978).
template <>
struct norm<double> {
  static constexpr double scale = 0x1p563;
  double tiny = 0, middling = 0, huge = 0;

  __device__ void add(double x) {
    const bool is_huge = fabs(x) > 0x1p480;
    const bool is_tiny = fabs(x) < 0x1p-500;
    const double y = x * (is_huge ? 1 / scale : is_tiny ? scale : 1);
    if (is_huge) huge = fma(y, y, huge);
    if (is_tiny) tiny = fma(y, y, tiny);
    if (!is_huge && !is_tiny) middling = fma(y, y, middling);
  }
  __device__ void merge(const norm& other) {
    tiny += other.tiny;
    middling += other.middling;
    huge += other.huge;
  }
  __device__ double result(double /*count*/) const {
    if (huge != 0) return sqrt(huge + middling / scale / scale) * scale;
    if (middling != 0) return sqrt(middling + tiny / scale / scale);
    return sqrt(tiny) / scale;
  }
};

/// x to the power p. The card's own logarithm is good to a few ε for an x near 1, and a small x counts for little.
__device__ inline float quick_power(float x, float p) {
#ifdef __CUDA_ARCH__
  asm("lg2.approx.f32 %0, %0;" : "+f"(x));
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(x) : "f"(p * x));
  return x;
#else
  return op::exp(p * op::log(x));
#endif
}

/// Of the magnitudes of floats, for a p from 1/2 to 16. `total` is Σ (x s²)ᵖ, where the `scale` s is a power of two
/// that brings the largest x to between 1/4 and 16. Its square reaches past the range of floats, as subnormal numbers
/// need.
template <class T>
struct p_norm {
  double total = 0;
  float scale = 0x1p74F, p = 1;

  __device__ void add(float x, float power) {
    p = power;
    if (x * scale * scale > 16) {
      // The biased exponent of a subnormal number says nothing of its size.
      const int exponent = x < 0x1p-64F ? (__float_as_int(x * 0x1p64F) >> 23) - 64 : __float_as_int(x) >> 23;
      lower_scale(__int_as_float((127 + ((126 - exponent) >> 1)) << 23));
    }
    total += quick_power(x * scale * scale, p);
  }
  __device__ void merge(p_norm other) {
    p = other.p = total != 0 ? p : other.p;
    lower_scale(smaller(scale, other.scale));
    other.lower_scale(scale);
    total += other.total;
  }
  __device__ T result(double /*count*/) const {
    const float back = __int_as_float((254 << 23) - __float_as_int(scale));
    return op::pow(static_cast<float>(total), 1 / p) * back * back;
  }

 private:
  __device__ void lower_scale(float to) {
    const int steps = (__float_as_int(to) - __float_as_int(scale)) >> 23;
    if (steps != 0 && total < op::highest<double>()) total *= exp2(2 * p * static_cast<float>(steps));
    scale = to;
  }
};

template <class T, bool Largest>
struct alignas(8) Extreme {
  T best = Largest ? op::lowest<T>() : op::highest<T>();

  __device__ void add(T x) { best = Largest ? op::maximum(best, x) : op::minimum(best, x); }
  __device__ void merge(const Extreme& other) { add(other.best); }
  __device__ T result(double /*count*/) const { return best; }
};

template <class T, bool Largest>
struct ExtremePosition {
  T best = Largest ? op::lowest<T>() : op::highest<T>();
  int64_t position = op::highest<int64_t>();

  __device__ void add(T x, int64_t at) {
    const bool better = (Largest ? x > best : x < best) || (op::isnan(x) && !op::isnan(best));
    const bool equal = x == best || (op::isnan(x) && op::isnan(best));
    if (better || (equal && at < position)) {
      best = x;
      position = at;
    }
  }
  __device__ void merge(const ExtremePosition& other) { add(other.best, other.position); }
  __device__ int64_t result(double /*count*/) const { return position; }
};

// clang-format off
template <class T> using min = Extreme<T, false>;
template <class T> using max = Extreme<T, true>;
template <class T> using all = Extreme<T, false>;
template <class T> using any = Extreme<T, true>;
template <class T> using argmin = ExtremePosition<T, false>;
template <class T> using argmax = ExtremePosition<T, true>;
// clang-format on

/// `top` is the largest so far, and `rest` is Σ exp(x - top) over all the others. The 1 that `top` itself would add
/// stays out, so that it cannot swallow them.
template <class T>
struct logsumexp {
  T top = op::lowest<T>();
  double rest = 0;

  __device__ void add(T x, double others = 0) {
    const double ratio = x == top ? 1 : op::exp(-op::abs(x - top));
    rest = fma(1 + (x > top ? rest : others), ratio, x > top ? others : rest);
    top = x > top ? x : top;
  }
  __device__ void merge(const logsumexp& other) { add(other.top, other.rest); }
  __device__ T result(double /*count*/) const { return static_cast<T>(top + log1p(rest)); }
};

}  // namespace gable::detail::gpu::fused::reducer
