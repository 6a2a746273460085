#include "families/item_terms.hpp"

namespace gable::detail {
namespace {

Term no_column() { return constant(std::numeric_limits<std::int32_t>::max()); }

}  // namespace

Term triangle_of(const TriangularOperand& a) {
  const Term whole = items_of(a.matrix);
  Term i = index_along(whole, row_axis), j = index_along(whole, col_axis);
  if (a.triangle == Triangle::upper) std::swap(i, j);
  if (a.unit) return where(apply(Op::less, j, i), whole, cast(apply(Op::equal, i, j), a.matrix.type));
  return where(apply(Op::less_equal, j, i), whole, number(a.matrix.type, 0));
}

Term hermitian_half(const Operand& a) {
  if (!is_complex(a.type)) return triangle_of({a, Triangle::lower});
  const Term lower = triangle_of({a, Triangle::lower});
  const Term on_diagonal = apply(Op::equal, index_along(lower, row_axis), index_along(lower, col_axis));
  return where(on_diagonal, cast(apply(Op::real, lower), a.type), lower);
}

Term first_unsound(const Term& sound) {
  const Term counted = apply(Op::add, cast(index_along(sound, col_axis), DType::int32), constant(1));
  return reduce_items(Reducer::min, where(sound, no_column(), counted));
}

void find_bad_pivots(const Factors& f, const Term& reported) {
  const Operand& a = f.matrix.operand;
  const Term pivots = diagonals_of(a), none = no_column();
  const Term allowed = f.kind == FactorKind::cholesky
                           ? apply(Op::less, number(real_type(a.type), 0), apply(Op::real, pivots))
                           : apply(Op::not_equal, number(a.type, 0), pivots);
  const Term found = first_unsound(apply(Op::logical_and, allowed, is_finite(pivots)));
  const Term first = apply(Op::minimum, found, where(cast(reported, DType::boolean), reported, none));
  assign(elements_as_items(f.status.operand), where(apply(Op::less, first, none), first, number(DType::int32, 0)));
}

std::vector<std::int64_t> marked_items(const Operand& status) {
  std::vector<std::int32_t> copy(status.device.is_gpu() ? status.size() : 0);
  if (!copy.empty()) download(status, copy.data());
  const auto* marks = copy.empty() ? static_cast<const std::int32_t*>(status.data) : copy.data();
  std::vector<std::int64_t> items;
  for (std::int64_t item = 0; item < status.size(); ++item) {
    if (marks[item] != 0) items.push_back(item);
  }
  return items;
}

}  // namespace gable::detail
