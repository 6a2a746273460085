#pragma once

#include <gable/detail/dtype.hpp>

#include <algorithm>
#include <array>
#include <complex>
#include <stdexcept>
#include <string>
#include <vector>

// The reference's arrays, and its plain loops. A long double holds every element type exactly, int64 included.
namespace gable::test::property {

using detail::DType;
using std::int64_t;
using Real = long double;
using Number = std::complex<Real>;
/// Items, rows and columns.
using Shape = std::array<int64_t, 3>;

/// What a property throws when it does not hold.
struct Violation : std::runtime_error {
  using std::runtime_error::runtime_error;
};
void require(bool holds, const std::string& what);

struct Entry {
  enum Role : std::uint8_t {
    number,
    absent,      ///< a zero that is not stored; in an output, an element that must not be written
    unspecified  ///< the manual allows any result
  };
  Number value = 0;
  Real size = 0;  ///< what its rounding error is relative to: for a sum, the sum of the terms' lengths
  Role role = number;

  static Entry of(Number value) { return {value, std::abs(value)}; }
};

struct Values {
  Shape shape;
  std::vector<Entry> entries;  ///< row by row

  explicit Values(Shape shape, Entry each = {}) : shape(shape), entries(shape[0] * shape[1] * shape[2], each) {}

  int64_t size() const { return std::ssize(entries); }
  /// The item, row and column of entry `index`.
  Shape position(int64_t index) const;
  /// An axis of length 1 broadcasts.
  int64_t index(Shape position) const;
  Entry& operator[](Shape position) { return entries[index(position)]; }
  const Entry& operator[](Shape position) const { return entries[index(position)]; }
};

struct Limits {
  Real epsilon, smallest, largest;  ///< `smallest` is the least subnormal number
};
Limits limits_of(DType type);

bool is_finite(Number z);
/// The plain formula, which keeps the product of real numbers real.
Number times(Number a, Number b);
/// The low bits of `bits` as an int32 or an int64.
Real wrapped(std::uint64_t bits, DType type);
/// Integers wrap around.
Entry added(const Entry& sum, const Entry& x, DType type);
/// As a cast does it: inexact types round, and integers truncate and saturate.
Number converted(Number z, DType type);
Number load(const std::byte* element, DType type);
void store(std::byte* element, DType type, Number z);

Values identity(int64_t n);
Values transposed(const Values& a);
Values conjugated(Values a);
inline Values adjoint(const Values& a) { return conjugated(transposed(a)); }
/// The same entries in another shape.
Values reshaped(Values a, Shape shape);
Values item_of(const Values& a, int64_t item);
/// One triangle, with the other absent; with `strict`, the diagonal too.
Values triangle(Values a, bool lower, bool strict = false);
Values with_unit_diagonal(Values a);
/// Fills what is absent from across the diagonal.
Values mirrored(Values a, bool hermitian);
Values with_real_diagonal(Values a);
/// Adds to each diagonal element more than the rest of its row and column hold.
Values dominant(Values a);

/// For each item. An element with no terms is absent.
Values product(const Values& a, const Values& b);
Values scaled(Number alpha, Values a);
/// alpha A + beta B. As in BLAS, an array whose factor is 0 is not read.
Values combined(Number alpha, const Values& a, Number beta, const Values& b);
/// Absent entries as zeros.
Values filled(Values a);
/// The largest sum over a column.
Real one_norm(const Values& a);

/// The bound for a sum that is added one term after another, in double.
Real for_running_sum_of(int64_t terms, DType type);

/// Each entry of `actual`, which was stored as `type`, is within `epsilons` ε of its expected entry's size. For 0, it
/// is the expected one converted. Real results have their NaNs and infinities where expected; a complex one that is not
/// finite may be so in any way.
void require_close(const std::string& what, const Values& actual, const Values& expected, DType type, Real epsilons);
/// LAPACK's test: ‖actual - expected‖₁ is at most 30 ε `scale`.
void require_residual(const std::string& what, const Values& actual, const Values& expected, DType type, Real scale);

}  // namespace gable::test::property
