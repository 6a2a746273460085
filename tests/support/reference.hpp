#pragma once

#include <gable/matrix.hpp>

#include <vector>

namespace gable::test {

using std::int64_t;
using Wide = long double;

/// Numbers on the host in higher precision, row by row. A vector is one row, and a matrix one item. A
/// complex number takes two columns; support/complex.hpp computes with those.
class Reference {
 public:
  Reference() = default;
  /// Zeros.
  explicit Reference(int64_t size) : Reference(1, 1, size) {}
  Reference(int64_t rows, int64_t cols) : Reference(1, rows, cols) {}
  Reference(int64_t count, int64_t rows, int64_t cols);
  /// The present elements of any owner or view of numbers, on any device.
  Reference(const detail::Array& array) : Reference(operand_of(array)) {}
  explicit Reference(const detail::Operand& operand);
  static Reference from_rows(std::initializer_list<std::initializer_list<Wide>> rows);

  int64_t count() const { return count_; }
  int64_t rows() const { return rows_; }
  int64_t cols() const { return cols_; }
  int64_t size() const { return count_ * rows_ * cols_; }

  Wide& operator[](int64_t n) { return values_[n]; }
  Wide& operator()(int64_t i, int64_t j) { return values_[i * cols_ + j]; }
  Wide& operator()(int64_t k, int64_t i, int64_t j) { return values_[(k * rows_ + i) * cols_ + j]; }
  Wide operator[](int64_t n) const { return values_[n]; }
  Wide operator()(int64_t i, int64_t j) const { return values_[i * cols_ + j]; }
  Wide operator()(int64_t k, int64_t i, int64_t j) const { return values_[(k * rows_ + i) * cols_ + j]; }

  auto begin() { return values_.begin(); }
  auto end() { return values_.end(); }
  auto begin() const { return values_.begin(); }
  auto end() const { return values_.end(); }

  /// Each item transposed. A vector becomes a column.
  Reference t() const;
  Reference item(int64_t k) const;

  /// The numbers, rounded to `type`, as contiguous elements.
  std::vector<std::byte> rounded(detail::DType type) const;
  /// Rounds the numbers into an array of as many elements.
  void store(const detail::Array& array) const;

 private:
  int64_t count_ = 1, rows_ = 0, cols_ = 0;
  std::vector<Wide> values_;
};

/// A result that is a sum of `terms` terms an element, with the sum of their magnitudes.
struct Expected {
  Reference value;
  Reference magnitude;
  int64_t terms = 0;
};

/// alpha a b + beta c by a plain loop. A single item broadcasts over a batch; `c` is not read when beta is 0. Pass
/// a vector `x` on the right as `Reference(x).t()`.
Expected product(Wide alpha, const Reference& a, const Reference& b, Wide beta = 0, const Reference& c = {});

/// The columns that one number of `type` takes.
constexpr int64_t parts_of(detail::DType type) { return is_complex(type) ? 2 : 1; }

/// `x` as the nearest number of `type`, or of its parts.
Wide rounded_to(detail::DType type, Wide x);

/// The distance from 1 to the next number of `type`; 0 for integers.
Wide epsilon(detail::DType type);

/// The bytes of an array's elements, row by row.
std::vector<std::byte> bytes_of(const detail::Operand& operand);

}  // namespace gable::test
