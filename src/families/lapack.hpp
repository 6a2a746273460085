#pragma once

#include "families/factor.hpp"
#include "portable/rank.hpp"

namespace gable::detail {

/// The decompositions, of a matrix or of each item of a batch. A back end picks the method, and gives results of the
/// rank of `a` in the layout that suits it, with each item's status on the device. No dimension is 0.
struct Lapack : Routines {
  static constexpr const char* name = "decompositions";

  virtual Factors cholesky(const Call& call, const Operand& a) const = 0;
  /// `a` is not conjugated.
  virtual Factors lu(const Call& call, const Operand& a) const = 0;
  /// For equilibrated items that are contiguous and column-major.
  virtual void lu_in_place(const Call& call, const Operand& a, std::int32_t* permutation) const = 0;
  /// If `beside` has data, the first rows of Qᴴ times it follow R as further columns. It is not conjugated.
  virtual Factors qr(const Call& call, const Operand& a, Vectors q, const Operand& beside) const = 0;

  // A caller that is `checked` waits anyway, so these may then take a routine that does.
  /// Of the lower triangle.
  virtual Spectrum eigh(const Call& call, const Operand& a, Vectors vectors, Checking checked) const = 0;
  /// With no more columns than rows.
  virtual Spectrum svd(const Call& call, const Operand& a, Vectors vectors, Checking checked) const = 0;

  /// Factors, screens and solves in one pass, or gives false. `a` is as `fits` describes it, and X is contiguous.
  virtual bool try_small_fits(const Call& call, const Operand& a, const Fits& fits) const = 0;
  /// Gives each doubtful item a `CarefulFit`.
  virtual void settle_fits(const Call& call, DType type, const Fits& fits) const = 0;
};

/// The columns of Q or U.
inline std::int64_t basis_cols(const Operand& a, Vectors vectors) {
  return vectors == Vectors::none ? 0 : vectors == Vectors::complete ? a.rows() : std::min(a.rows(), a.cols());
}

/// Uninitialized items, as many as `a` has, and of its type.
inline Storage items_like(const Operand& a, std::int64_t rows, std::int64_t cols, Layout layout = Layout::row_major) {
  return allocate(describe(a.type, a.rank, a.count(), rows, cols), {.device = a.device, .layout = layout});
}
/// The same, with a vector for each item.
inline Storage vectors_like(const Operand& a, DType type, std::int64_t length) {
  return allocate(describe(type, a.rank - 1, 1, a.count(), length), a.device);
}
/// The same, with an element for each item.
inline Storage one_for_each_item(const Operand& a, DType type) {
  return allocate(describe(type, 1, 1, 1, a.count()), a.device);
}

inline std::int32_t* integers_of(const Storage& a) { return static_cast<std::int32_t*>(a.operand.data); }

// Uninitialized results for `a`, row by row unless stated.
inline Factors room_for_cholesky(const Operand& a, Layout layout = Layout::row_major) {
  return {FactorKind::cholesky, items_like(a, a.rows(), a.rows(), layout), {}, one_for_each_item(a, DType::int32)};
}
inline Factors room_for_lu(const Operand& a, Layout layout = Layout::row_major) {
  return {FactorKind::lu, items_like(a, a.rows(), a.rows(), layout), vectors_like(a, DType::int32, a.rows()),
          one_for_each_item(a, DType::int32)};
}
inline Factors room_for_qr(const Operand& a, Vectors q, std::int64_t beside = 0) {
  return {FactorKind::qr, items_like(a, basis_cols(a, q == Vectors::none ? Vectors::thin : q), a.cols() + beside),
          items_like(a, a.rows(), basis_cols(a, q)), one_for_each_item(a, DType::int32)};
}
inline Spectrum room_for_eigh(const Operand& a, Vectors vectors) {
  return {vectors_like(a, real_type(a.type), a.rows()),
          items_like(a, a.rows(), basis_cols(a, vectors)),
          {},
          one_for_each_item(a, DType::int32)};
}
inline Spectrum room_for_svd(const Operand& a, Vectors vectors, Layout layout = Layout::row_major) {
  return {vectors_like(a, real_type(a.type), a.cols()), items_like(a, a.rows(), basis_cols(a, vectors), layout),
          items_like(a, a.cols(), vectors == Vectors::none ? 0 : a.cols(), layout), one_for_each_item(a, DType::int32)};
}

}  // namespace gable::detail
