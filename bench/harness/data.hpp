#pragma once

#include <gable/gable.hpp>

// Inputs for cases, and a measure of error. T is float or double, or complex numbers of those.
namespace gable::bench {

/// Fills `x` uniformly from [low, high), with other numbers at each call. For speed they repeat, with a prime period
/// of about a million that no row or tile divides.
template <class T>
void randomize(VectorView<T> x, double low = -0.5, double high = 0.5);

/// The same for a contiguous `x`, which may be complex.
template <class T>
void randomize_parts(VectorView<T> x, double low, double high) {
  using Part = detail::RealOf<T>;
  const std::int64_t parts = x.size() * (detail::Complex<T> ? 2 : 1);
  randomize(VectorView<Part>::wrap(reinterpret_cast<Part*>(x.data()), parts, 1, x.device()), low, high);
}

template <class T>
Vector<T> random_vector(std::int64_t size, Device device, double low = -0.5, double high = 0.5) {
  auto x = Vector<T>::uninitialized(size, device);
  randomize_parts(x.view(), low, high);
  return x;
}

template <class T>
Matrix<T> random_matrix(std::int64_t rows, std::int64_t cols, Device device, double low = -0.5, double high = 0.5) {
  auto a = Matrix<T>::uninitialized(rows, cols, device);
  randomize_parts(a.flat(), low, high);
  return a;
}

template <class T>
Batch<T> random_batch(std::int64_t count, std::int64_t rows, std::int64_t cols, Device device, double low = -0.5,
                      double high = 0.5) {
  auto a = Batch<T>::uninitialized(count, rows, cols, device);
  randomize_parts(a.flat(), low, high);
  return a;
}

/// The largest difference between two arrays on one device, over the largest expected magnitude. NaN if any is.
template <class Actual, class Expected>
double relative_error(const Actual& actual, const Expected& expected) {
  const double difference = max(abs(actual - expected)).value();
  return difference / max(abs(expected)).value();
}

}  // namespace gable::bench
