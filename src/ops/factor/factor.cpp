// Cholesky, LU and QR, and the check of their pivots.
#include "ops/factor/items.hpp"

namespace gable::detail {
namespace {

const char* operation_of(FactorKind kind) {
  constexpr const char* names[] = {"cholesky", "lu", "qr", "solve"};
  return names[static_cast<int>(kind)];
}

Term counted_columns(const Term& like) {
  return apply(Op::add, cast(index_along(like, col_axis), DType::int32), number(DType::int32, 1));
}

Term no_column() { return number(DType::int32, std::numeric_limits<std::int32_t>::max()); }

/// For each item the first column, counted from 1, in which `sound` is ever false; or else `no_column`.
Term first_unsound(const Term& sound) {
  return reduce_items(Reducer::min, where(sound, no_column(), counted_columns(sound)));
}

// A vendor may report success on a NaN, so the diagonal is the judge. `reported` is a further column, counted from 1,
// that is known to be bad, or 0.
void find_bad_pivots(const Factors& f, const Term& reported = number(DType::int32, 0)) {
  const Operand& a = f.matrix.operand;
  const Term pivots = diagonals_of(a), none = no_column();
  const Term allowed = f.kind == FactorKind::cholesky
                           ? apply(Op::less, number(real_type(a.type), 0), apply(Op::real, pivots))
                           : apply(Op::not_equal, number(a.type, 0), pivots);
  const Term found = first_unsound(apply(Op::logical_and, allowed, is_finite(pivots)));
  const Term first = apply(Op::minimum, found, where(cast(reported, DType::boolean), reported, none));
  assign(elements_as_items(f.status.operand), where(apply(Op::less, first, none), first, number(DType::int32, 0)));
}

void factor_cholesky(const Call& call, const Operand& a, Factors& f) {
  if (a.rows() <= largest_small_order) {
    f.matrix = allocate(a, a.device);
    return call.routines<FactorKernels>().cholesky(call, unconjugated(a).operand, f.matrix.operand,
                                                   integers_of(f.status));
  }
  const std::int64_t stride = a.count() == 1 ? round_up(a.rows(), large_cholesky_padding) : 0;
  f.matrix = allocate(a, {.device = a.device, .layout = Layout::col_major, .stride = stride});
  assign(with_rank(f.matrix.operand, 3), hermitian_half(a));
  if (call.routines<FactorKernels>().try_large_cholesky(call, f.matrix.operand)) return find_bad_pivots(f);
  call.routines<Lapack>().potrf(call, f.matrix.operand, integers_of(f.status));
  find_bad_pivots(f, leaf(elements_as_items(f.status.operand)));
}

void factor_lu(const Call& call, const Operand& a, Factors& f) {
  const auto& kernels = call.routines<FactorKernels>();
  if (a.rows() <= largest_small_order) {
    f.matrix = allocate(a, a.device);
    return kernels.lu(call, unconjugated(a).operand, f.matrix.operand, integers_of(f.extra), integers_of(f.status));
  }
  f.matrix = stored_like(a, items_of(a), Layout::col_major);
  const Storage swaps = allocate_scratch(f.extra.operand, a.device);
  call.routines<Lapack>().getrf(call, f.matrix.operand, integers_of(swaps));
  kernels.mend_extreme_pivots(
      call, a.type, {strided_items(a), f.matrix.operand.data, integers_of(swaps), a.count(), a.rows(), a.conjugated});
  kernels.compose_swaps(call, a.count(), a.rows(), integers_of(swaps), integers_of(f.extra));
  find_bad_pivots(f);
}

void factor_qr(const Call& call, const Operand& a, Factors& f) {
  const std::int64_t k = std::min(a.rows(), a.cols());
  const auto& lapack = call.routines<Lapack>();
  const Buffer tau = call.scratch(k * a.element_size);
  f.extra = stored_like(a, items_of(a), Layout::col_major);
  lapack.geqrf(call, f.extra.operand, tau.data());
  f.matrix = filled_out({range_of(f.extra.operand, row_axis, 0, k), Triangle::upper});
  f.extra.operand.shape[col_axis] = k;
  lapack.orgqr(call, f.extra.operand, tau.data());
  // A column that needs no reflection passes nothing on to the diagonal.
  find_bad_pivots(f, first_unsound(is_finite(items_of(f.matrix.operand))));
}

Factors without_pivots(Factors f, const Operand& a) {
  f.status = one_for_each_item(a, DType::int32, number(DType::int32, 0));
  return f;
}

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

void require_finite(const char* operation, const Operand& a, const Term& elements) {
  if (value_of<bool>(reduce(Reducer::all, is_finite(elements), all_axes))) return;
  fail<NumericalError>("{}: the {} matrix holds a NaN or an infinity", operation, shape_text(a));
}

Storage filled_out(const TriangularOperand& a) { return stored_like(a.matrix, triangle_of(a)); }

Factors factor(FactorKind kind, const Operand& a) {
  const char* operation = operation_of(kind);
  if (kind != FactorKind::qr) require_square(operation, a);
  Factors f{kind};
  if (kind == FactorKind::lu) {
    f.extra = allocate(describe(DType::int32, a.rank - 1, 1, a.count(), a.rows()), a.device);
  }
  if (a.empty()) {
    const std::int64_t k = std::min(a.rows(), a.cols());
    f.matrix = allocate(describe(a.type, a.rank, a.count(), k, a.cols()), a.device);
    if (kind == FactorKind::qr) f.extra = allocate(describe(a.type, 2, 1, a.rows(), k), a.device);
    return without_pivots(std::move(f), a);
  }

  const Call call(operation, a.device, 2 * a.bytes());
  f.status = one_for_each_item(a, DType::int32);
  (kind == FactorKind::cholesky ? factor_cholesky : kind == FactorKind::lu ? factor_lu : factor_qr)(call, a, f);
  return f;
}

Factors factor(const TriangularOperand& a) {
  require_square("solve", a.matrix);
  Factors f{.kind = FactorKind::triangle, .matrix = {a.matrix}, .triangle = a.triangle, .unit = a.unit};
  if (a.unit || a.matrix.empty()) return without_pivots(std::move(f), a.matrix);
  f.status = one_for_each_item(a.matrix, DType::int32);
  find_bad_pivots(f);
  return f;
}

void require_pivots(const Factors& f) {
  const Operand &a = f.matrix.operand, &status = f.status.operand;
  if (a.empty()) return;
  const Term failed = cast(leaf(status), DType::boolean);
  const auto failures = value_of<std::int64_t>(reduce(Reducer::sum, failed, all_axes));
  if (failures == 0) return;

  const auto item = value_of<std::int64_t>(reduce(Reducer::argmax, cast(failed, DType::int32), all_axes));
  const auto only = [](const Term& x) { return reduce(Reducer::max, x, all_axes); };
  const auto pivot = value_of<std::int64_t>(only(leaf(range_of(status, col_axis, item, 1)))) - 1;
  const Operand column = range_of(range_of(a, item_axis, item, 1), col_axis, pivot, 1);
  const double size =
      pivot < a.rows() ? value_of<double>(only(apply(Op::abs, leaf(range_of(column, row_axis, pivot, 1))))) : 1;
  const bool zero = size == 0;
  if (f.kind == FactorKind::qr && !zero && std::isfinite(size)) {
    fail<NumericalError>("qr: the matrix cannot be factored: column {} (counting from 0) is not finite", pivot);
  }

  const std::string subject = a.rank == 3 ? fmt::format("item {}", item) : "the matrix";
  const std::string others = failures > 1 ? fmt::format("; {} of {} items fail", failures, a.count()) : "";
  const auto [verdict, cause] = f.kind == FactorKind::cholesky
                                    ? std::pair("is not positive definite", "not a positive, finite number")
                                : !zero                    ? std::pair("cannot be factored", "not finite")
                                : f.kind == FactorKind::qr ? std::pair("has dependent columns", "zero")
                                                           : std::pair("is singular", "zero");
  fail<NumericalError>("{}: {} {}: pivot {} (counting from 0) is {}{}", operation_of(f.kind), subject, verdict, pivot,
                       cause, others);
}

void require_qr(Factors& f) {
  if (value_of<std::int32_t>(reduce_items(Reducer::max, items_of(f.status.operand))) == 0) return;
  const Term finite = is_finite(items_of(f.matrix.operand));
  f.deficient = value_of<bool>(reduce_items(Reducer::all, finite));
  if (f.deficient) return;
  // The status may be that of an earlier zero pivot, and the error is to name the other cause.
  assign(elements_as_items(f.status.operand), first_unsound(finite));
  require_pivots(f);
}

Storage permutation(const Factors& f) {
  const Operand& narrow = f.extra.operand;
  Storage wide = allocate(describe(DType::int64, narrow.rank, 1, narrow.rows(), narrow.cols()), narrow.device);
  assign(wide.operand, cast(leaf(narrow), DType::int64));
  return wide;
}

}  // namespace gable::detail
