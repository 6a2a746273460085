#pragma once

#include <gable/detail/tuning.hpp>

#include <cmath>
#include <limits>
#include <span>

#include "support/support.hpp"
#include "support/tuning.hpp"

namespace gable::test {

using enum Arrangement;

inline constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

/// Values of "dense.method", which gives a GPU kernel products too small for it to be chosen.
enum Forced : int64_t { by_vendor, by_batched, by_tall, by_inner, by_gemv, by_squares, by_gram, by_portable };

/// Left to itself, a GPU gives small real products to Gable's kernels.
template <class Check>
void by_choice_and_by_vendor(const Check& check) {
  if (on_gpu()) check();
  SCOPED_TRACE("by the vendor");
  const Tuning tuning{{"dense.method", by_vendor}};
  check();
}

/// For the vendor's routines. The emulator borrows those from the CPU, so there two arrangements are enough.
inline std::span<const Arrangement> vendor_arrangements() {
  return std::span(arrangements).first(on_emulator() ? 2 : std::size(arrangements));
}

/// A number that only the device knows.
template <class T>
Scalar<T> on_device(T value) {
  return sum(Vector<T>::full(1, value));
}

inline Reference all_of(Wide value, int64_t count, int64_t rows, int64_t cols) {
  Reference result(count, rows, cols);
  for (Wide& element : result) element = value;
  return result;
}

struct Shape {
  int64_t m, n, k;
  Arrangement a = row_major, b = row_major, c = row_major;
  double beta = 0;

  friend std::ostream& operator<<(std::ostream& out, const Shape& s) {
    return out << s.m << "x" << s.k << " " << s.a << " by " << s.k << "x" << s.n << " " << s.b << " into " << s.c;
  }
};

/// A beta of 0 gets an output of NaNs.
inline Reference output_for(const Shape& s, detail::DType type, int64_t count = 1) {
  return s.beta == 0 ? all_of(not_a_number, count, s.m, s.n) : random_reference(type, count, s.m, s.n);
}

template <class T>
void check_gemm(const Shape& s) {
  SCOPED_TRACE(s);
  const SampleMatrix<T> a(s.m, s.k, s.a), b(s.k, s.n, s.b), c(output_for(s, detail::dtype_of<T>), s.c);
  gemm(1.5, a, b, s.beta, c);
  EXPECT_TRUE(matches(c, product(1.5, a.initial(), b.initial(), s.beta, c.initial())));
}

/// `expected` in one triangle, and `old` in the other.
inline Expected in_triangle(Expected expected, const Reference& old, bool is_lower) {
  for (int64_t i = 0; i < old.rows(); ++i) {
    const int64_t parts = old.cols() / old.rows();
    for (int64_t j = 0; j < old.cols(); ++j) {
      if (is_lower ? j / parts <= i : j / parts >= i) continue;
      expected.value(i, j) = old(i, j);
      expected.magnitude(i, j) = 0;
    }
  }
  return expected;
}

template <class T>
TriangularView<T> triangle_of(const MatrixView<T>& a, bool is_lower, Diagonal diagonal = Diagonal::stored) {
  return is_lower ? lower(a, diagonal) : upper(a, diagonal);
}

}  // namespace gable::test
