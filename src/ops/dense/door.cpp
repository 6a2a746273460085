#include "ops/dense/door.hpp"

#include <gable/detail/tuning.hpp>

#include "ops/operands.hpp"

namespace gable::detail {
namespace {

std::int64_t lead_of(const Operand& by_columns) {
  return by_columns.cols() == 1 ? by_columns.rows() : by_columns.col_stride();
}

/// A contiguous copy, of only one item if all are the same.
Storage copy_for_vendor(const Operand& a, Layout layout) {
  if (a.count() == 1 || a.item_stride() != 0) return scratch_copy(a, layout);
  Storage copy = scratch_copy(range_of(a, item_axis, 0, 1), layout);
  copy.operand.shape[item_axis] = a.count();
  copy.operand.strides[item_axis] = 0;
  return copy;
}

}  // namespace

VendorDoor::VendorDoor(const Call& call) : call_(call), blas_(call.routines<Blas>()), limits_(blas_.limits()) {
  limits_.largest_index = tuned("dense.largest_index", limits_.largest_index);
  limits_.longest_sum = std::min(tuned("dense.longest_sum", limits_.longest_sum), limits_.largest_index);
  limits_.narrowest_syrk = tuned("dense.narrowest_syrk", limits_.narrowest_syrk);
}

bool VendorDoor::takes_by_columns(const Operand& a) const {
  const std::int64_t lead = lead_of(a);
  return (a.rows() == 1 || a.row_stride() == 1) && lead >= a.rows() && lead <= limits_.largest_index &&
         (a.count() == 1 || a.item_stride() >= 0);
}

bool VendorDoor::shuns_syrk(const Operand& a) const {
  constexpr std::int64_t short_rank = 64;
  return a.cols() > short_rank &&
         a.rows() < (a.type == DType::float32 ? limits_.narrowest_syrk : limits_.narrowest_double_syrk);
}

Storage VendorDoor::fitted(const Operand& a) const {
  if (takes(a)) return {a};
  return copy_for_vendor(a, lies_by_columns(a) ? Layout::col_major : Layout::row_major);
}

Storage VendorDoor::fitted_like(const Operand& a, const Operand& like) const {
  const bool by_columns = takes_by_columns(like);
  if (takes_by_columns(by_columns ? a : transposed(a))) return {a};
  return copy_for_vendor(a, by_columns ? Layout::col_major : Layout::row_major);
}

BlasMatrix VendorDoor::matrix(const Operand& a) const {
  const bool by_rows = !takes_by_columns(a);
  const std::int64_t item_stride = a.count() == 1 ? 0 : a.item_stride();
  return {{a.data}, a.type, a.rows(), a.cols(), lead_of(by_rows ? transposed(a) : a), by_rows, item_stride};
}

BlasTriangle VendorDoor::triangle(const Operand& a, Triangle triangle, bool unit) const {
  const BlasMatrix whole = matrix(a);
  return {whole, whole.transposed ? flipped(triangle) : triangle, unit};
}

BlasVector VendorDoor::vector(const Operand& column) {
  return {{column.data}, column.rows() == 1 ? 1 : column.row_stride()};
}

}  // namespace gable::detail
