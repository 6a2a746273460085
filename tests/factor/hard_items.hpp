#pragma once

#include <complex>

#include "problems.hpp"
#include "support/tuning.hpp"

// A batch with one item of each kind that LAPACK's own tests have, and LAPACK's ratios for each of its items. All of it
// is computed on the CPU in complex double precision, with products and sums alone.
namespace gable::test {

using Exact = std::complex<double>;

struct HardItems {
  /// They are `hermitian` if asked.
  HardItems(detail::DType type, int64_t rows, int64_t cols, bool hermitian = false);

  /// The items as `type`, on the default device, with NaN in what lies around them.
  detail::Storage on_device(Arrangement how) const;
  /// Results that scale as the items do, without those scales.
  Batch<Exact> unscaled(const detail::Array& results) const;

  /// For each item, ‖actual - a‖₁ / (n ε ‖a‖₁) is at most 30.
  testing::AssertionResult reproduced_by(const Batch<Exact>& actual) const;
  /// For each item, ‖Qᴴ Q - I‖₁ / (n ε) is at most 30.
  testing::AssertionResult are_orthonormal(const Batch<Exact>& q) const;
  /// For each item, ‖actual - expected‖₁ / (n ε `sizes`) is at most 30.
  testing::AssertionResult agree(const Batch<Exact>& actual, const Batch<Exact>& expected,
                                 const Vector<double>& sizes) const;

  detail::DType type;
  Batch<Exact> a;         ///< numbers that `type` holds, before they are scaled
  Vector<double> scales;  ///< powers of two, towards both ends of the range
};

/// On the CPU. The rows of a matrix become items of one row.
Batch<Exact> exact(const detail::Array& x);
Vector<double> one_norms(const Batch<Exact>& a);
/// Complex only if `type` is.
Batch<Exact> normal_items(detail::DType type, int64_t count, int64_t rows, int64_t cols);

/// Its singular values fall evenly in the logarithm from 1 to 1 / `condition`, before it is rounded to `type`.
Matrix<Exact> graded_matrix(detail::DType type, int64_t rows, int64_t cols, double condition);
/// `a` as `type`, on the default device.
detail::Storage typed_on_device(detail::DType type, const Matrix<Exact>& a, Arrangement how = Arrangement::row_major);
double unit_roundoff(detail::DType type);

struct ItemShape {
  detail::DType type;
  int64_t rows, cols;
};
std::ostream& operator<<(std::ostream& out, const ItemShape& shape);

/// Calls `body(T(), shape, how)` for each shape, with one arrangement after another. The emulator takes
/// only `few` shapes, and other devices `more` too.
template <class Body>
void for_each_shape(std::vector<ItemShape> few, const std::vector<ItemShape>& more, const Body& body) {
  if (!on_emulator()) few.insert(few.end(), more.begin(), more.end());
  int turn = 0;
  for (const ItemShape& shape : few) {
    const Arrangement how = turn++ % 2 == 0 ? Arrangement::row_major : arrangements[turn / 2 % std::size(arrangements)];
    SCOPED_TRACE(testing::Message() << shape << ", " << how);
    if (shape.type == type_of<float>) body(0.0F, shape, how);
    if (shape.type == type_of<double>) body(0.0, shape, how);
    if (shape.type == type_of<std::complex<float>>) body(std::complex<float>(), shape, how);
    if (shape.type == type_of<Exact>) body(Exact(), shape, how);
  }
}

inline constexpr detail::DType f32 = type_of<float>, f64 = type_of<double>, c64 = type_of<std::complex<float>>,
                               c128 = type_of<Exact>;

}  // namespace gable::test
