#include "problems.hpp"

#include <algorithm>
#include <cmath>

namespace gable::test {
namespace {

constexpr Wide lapack_threshold = 30;

// The first `cols` columns of a product of two random reflections, for each item.
Reference orthonormal(int64_t count, int64_t rows, int64_t cols) {
  Reference q(count, rows, cols);
  for (int64_t k = 0; k < count; ++k) {
    for (int64_t j = 0; j < cols; ++j) q(k, j, j) = 1;
  }
  for (int reflection = 0; reflection < 2; ++reflection) {
    Reference v = random_reference(type_of<double>, count, rows, 1);
    const Reference squares = times(v.t(), v);
    for (int64_t e = 0; e < v.size(); ++e) v[e] /= std::sqrt(squares[e / rows]);
    q = product(-2, v, times(v.t(), q), 1, q).value;
  }
  return q;
}

Reference graded_values(int64_t rank, Wide condition) {
  Reference values(rank);
  for (int64_t i = 0; i < rank; ++i) values[i] = graded_value(i, rank, condition);
  return values;
}

template <class Scale>
testing::AssertionResult within_threshold(detail::DType type, const Reference& actual, const Reference& expected,
                                          const Scale& scale) {
  if (actual.rows() != expected.rows() || actual.cols() != expected.cols()) {
    return testing::AssertionFailure() << "the result is " << actual.rows() << "x" << actual.cols();
  }
  for (int64_t k = 0; k < actual.count(); ++k) {
    Reference difference = actual.item(k);
    const Reference wanted = expected.item(expected.count() == 1 ? 0 : k);
    for (int64_t e = 0; e < difference.size(); ++e) difference[e] -= wanted[e];
    const Wide error = one_norm(difference), unit = epsilon(type) * scale(k, wanted);
    if (!(error <= lapack_threshold * unit && std::isfinite(unit))) {
      return testing::AssertionFailure() << "item " << k << " has a ratio of " << static_cast<double>(error / unit);
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace

Wide graded_value(int64_t i, int64_t rank, Wide condition) {
  return std::pow(condition, -static_cast<Wide>(i) / std::max<int64_t>(rank - 1, 1));
}

Reference graded(int64_t count, int64_t rows, int64_t cols, Wide condition) {
  const int64_t rank = std::min(rows, cols);
  // Rows are turned round too, so that the largest elements are not on the diagonal and LU must pivot.
  const Reference a = times(scale_columns(orthonormal(count, rows, rank), graded_values(rank, condition)),
                            orthonormal(count, cols, rank).t());
  Reference turned = a;
  for (int64_t e = 0; e < a.size(); ++e) {
    const int64_t k = e / (rows * cols), i = e / cols % rows;
    turned(k, (i + k + 1) % rows, e % cols) = a[e];
  }
  return turned;
}

Reference positive_definite(int64_t count, int64_t n, Wide condition) {
  const Reference half = scale_columns(orthonormal(count, n, n), graded_values(n, std::sqrt(condition)));
  return times(half, half.t());
}

Reference identity(int64_t n) {
  Reference a(n, n);
  for (int64_t i = 0; i < n; ++i) a(i, i) = 1;
  return a;
}

Reference times(const Reference& a, const Reference& b) { return product(1, a, b).value; }

Reference scale_columns(Reference a, const Reference& scales) {
  for (int64_t e = 0; e < a.size(); ++e) a[e] *= scales[e % a.cols()];
  return a;
}

Reference lower_part(Reference a, Wide elsewhere) {
  for (int64_t e = 0; e < a.size(); ++e) {
    if (e % a.cols() > e / a.cols() % a.rows()) a[e] = elsewhere;
  }
  return a;
}

Reference as_columns(const Reference& vectors) {
  Reference columns(vectors.rows(), vectors.cols(), 1);
  std::ranges::copy(vectors, columns.begin());
  return columns;
}

Wide one_norm(const Reference& a) {
  Wide largest = 0;
  for (int64_t column = 0; column < a.count() * a.cols(); ++column) {
    Wide sum = 0;
    for (int64_t i = 0; i < a.rows(); ++i) sum += std::abs(a(column / a.cols(), i, column % a.cols()));
    if (std::isnan(sum)) return sum;
    largest = std::max(largest, sum);
  }
  return largest;
}

testing::AssertionResult reproduces(detail::DType type, const Reference& actual, const Reference& expected,
                                    Wide scale) {
  return within_threshold(type, actual, expected, [&](int64_t /*item*/, const Reference& wanted) {
    return std::max(wanted.rows(), wanted.cols()) * (scale > 0 ? scale : one_norm(wanted));
  });
}

testing::AssertionResult solves(detail::DType type, const Reference& a, const Reference& x, const Reference& b) {
  return within_threshold(type, times(a, x), b, [&](int64_t item, const Reference& /*wanted*/) {
    return a.cols() * one_norm(a.item(item)) * one_norm(x.item(item));
  });
}

testing::AssertionResult is_orthonormal(detail::DType type, const Reference& q) {
  return reproduces(type, times(q.t(), q), identity(q.cols()));
}

Wide ill_condition(detail::DType type) { return 1e-3L / epsilon(type); }

}  // namespace gable::test
