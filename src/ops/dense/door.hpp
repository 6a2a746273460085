#pragma once

#include "ops/dense/routines.hpp"
#include "ops/dense/vendor.hpp"

namespace gable::detail {

/// How a routine reads the column-major matrix that lies in memory.
enum class Reading : std::uint8_t { plain, transposed, adjoint };

/// The way from views to the vendor's routines: which views they take as they are, and as what arguments.
class VendorDoor {
 public:
  explicit VendorDoor(const Call& call);

  const Call& call() const { return call_; }
  const Blas& blas() const { return blas_; }
  const BlasLimits& limits() const { return limits_; }

  /// Of the strides alone.
  bool takes_by_columns(const Operand& a) const;
  bool takes(const Operand& a, Reading reading) const;
  bool takes(const Operand& a) const { return takes(a, Reading::plain) || takes_by_columns(transposed(a)); }
  /// How a symmetric or Hermitian update best reads `a`.
  Reading reading_for_update(const Operand& a, bool hermitian) const;
  /// Whether a symmetric update by `a` and its transpose is better done by gemm.
  bool shuns_syrk(const Operand& a) const;

  /// `a` as it is or, if the vendor cannot take it, a copy.
  Storage fitted(const Operand& a) const;
  Storage fitted(const Operand& a, Reading reading) const;
  /// The same for a column that is to be a vector.
  Storage fitted_vector(const Operand& a) const { return a.conjugated ? fitted(a, Reading::plain) : fitted(a); }

  // For operands that it takes.
  BlasMatrix matrix(const Operand& a) const;
  static BlasMatrix matrix(const Operand& a, Reading reading);
  BlasTriangle triangle(const Operand& a, Triangle triangle, bool unit = false) const;
  static BlasVector vector(const Operand& column);

 private:
  const Call& call_;
  const Blas& blas_;
  BlasLimits limits_;
};

/// A range of indices along `axis`, which the caller knows to be inside `a`.
inline Operand range_of(Operand a, Axis axis, std::int64_t first, std::int64_t count) {
  a.data = static_cast<std::byte*>(a.data) + first * a.strides[axis] * std::int64_t{a.element_size};
  a.shape[axis] = count;
  return a;
}

/// Calls `work(first, count)` for consecutive ranges of at most `longest` that cover [0, size).
template <class Work>
void for_each_range(std::int64_t size, std::int64_t longest, const Work& work) {
  for (std::int64_t first = 0; first < size;) {
    const std::int64_t count = std::min(longest, size - first);
    work(first, count);
    first += count;
  }
}

}  // namespace gable::detail
