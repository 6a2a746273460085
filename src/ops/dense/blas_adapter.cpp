#include "ops/dense/blas_adapter.hpp"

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

BlasAdapter::BlasAdapter(const Call& call) : call_(call), blas_(call.routines<Blas>()), limits_(blas_.limits()) {
  limits_.largest_index = call.tuning().dense.largest_index.value_or(limits_.largest_index);
  limits_.longest_sum = std::min(call.tuning().dense.longest_sum.value_or(limits_.longest_sum), limits_.largest_index);
  limits_.narrowest_syrk = call.tuning().dense.narrowest_syrk.value_or(limits_.narrowest_syrk);
}

bool BlasAdapter::takes_by_columns(const Operand& a) const {
  const std::int64_t lead = lead_of(a);
  return (a.rows() == 1 || a.row_stride() == 1) && lead >= a.rows() && lead <= limits_.largest_index &&
         (a.count() == 1 || a.item_stride() >= 0);
}

bool BlasAdapter::takes(const Operand& a, Reading reading) const {
  return a.conjugated == (reading == Reading::adjoint) &&
         takes_by_columns(reading == Reading::plain ? a : transposed(a));
}

Reading BlasAdapter::reading_for_update(const Operand& a, bool hermitian) const {
  const Reading turned = hermitian ? Reading::adjoint : Reading::transposed;
  return takes(a, Reading::plain) || (!takes(a, turned) && lies_by_columns(a)) ? Reading::plain : turned;
}

bool BlasAdapter::prefers_gemm_to_syrk(const Operand& a) const {
  constexpr std::int64_t short_rank = 64;
  return a.cols() > short_rank &&
         a.rows() < (real_type(a.type) == DType::float32 ? limits_.narrowest_syrk : limits_.narrowest_double_syrk);
}

Storage BlasAdapter::fitted(const Operand& a) const {
  if (takes(a)) return {a};
  return copy_for_vendor(a, lies_by_columns(a) ? Layout::col_major : Layout::row_major);
}

Storage BlasAdapter::fitted(const Operand& a, Reading reading) const {
  if (takes(a, reading)) return {a};
  const bool conjugates = reading == Reading::adjoint;
  Storage copy = copy_for_vendor(conjugates ? conjugated(a) : a,
                                 reading == Reading::plain ? Layout::col_major : Layout::row_major);
  copy.operand.conjugated = conjugates;
  return copy;
}

BlasMatrix BlasAdapter::matrix(const Operand& a) const {
  return matrix(a, a.conjugated ? Reading::adjoint : takes_by_columns(a) ? Reading::plain : Reading::transposed);
}

BlasMatrix BlasAdapter::matrix(const Operand& a, Reading reading) {
  const bool by_rows = reading != Reading::plain;
  return {.data = {a.data},
          .type = a.type,
          .rows = a.rows(),
          .cols = a.cols(),
          .lead = lead_of(by_rows ? transposed(a) : a),
          .transposed = by_rows,
          .item_stride = a.count() == 1 ? 0 : a.item_stride(),
          .conjugated = a.conjugated};
}

BlasTriangle BlasAdapter::triangle(const Operand& a, Triangle triangle, bool unit) const {
  const BlasMatrix whole = matrix(a);
  return {whole, whole.transposed ? flipped(triangle) : triangle, unit};
}

BlasVector BlasAdapter::vector(const Operand& column) {
  return {{column.data}, column.rows() == 1 ? 1 : column.row_stride()};
}

}  // namespace gable::detail
