// Cholesky and LU, and the check of any factors' pivots.
#include "ops/factor/items.hpp"

namespace gable::detail {
namespace {

const char* operation_of(FactorKind kind) {
  constexpr const char* names[] = {"cholesky", "lu", "qr", "solve"};
  return names[static_cast<int>(kind)];
}

}  // namespace

Factors without_pivots(Factors f, const Operand& a) {
  f.status = one_for_each_item(a, DType::int32, number(DType::int32, 0));
  return f;
}

void set_to_identity(const Operand& a) {
  const Term like = items_of(a);
  assign(with_rank(a, 3), cast(apply(Op::equal, index_along(like, row_axis), index_along(like, col_axis)), a.type));
}

Factors thin_part(const Factors& f) {
  Factors thin{f.kind, {f.matrix.operand}, {f.extra.operand}, {f.status.operand}, f.triangle, f.unit, f.deficient};
  if (f.kind == FactorKind::qr) {
    thin.matrix.operand.shape[row_axis] = thin.extra.operand.shape[col_axis] =
        std::min(f.matrix.operand.rows(), f.matrix.operand.cols());
  }
  return thin;
}

void require_finite(const char* operation, const Operand& a, const Term& elements) {
  if (value_of<bool>(reduce(Reducer::all, is_finite(elements), all_axes))) return;
  fail<NumericalError>("{}: the {} matrix holds a NaN or an infinity", operation, shape_text(a));
}

Storage filled_out(const TriangularOperand& a) { return stored_like(a.matrix, triangle_of(a)); }

Factors factor(FactorKind kind, const Operand& a) {
  if (kind == FactorKind::qr) return factor_qr(a, Vectors::thin, Checking::no);
  require_square(operation_of(kind), a);
  if (a.empty()) return without_pivots(kind == FactorKind::lu ? room_for_lu(a) : room_for_cholesky(a), a);
  const Call call(operation_of(kind), a.device, 2 * a.bytes());
  const auto& lapack = call.routines<Lapack>();
  return kind == FactorKind::lu ? lapack.lu(call, unconjugated(a).operand) : lapack.cholesky(call, a);
}

Storage finiteness(const Operand& a) {
  const Term finite = reduce_items(Reducer::all, is_finite(items_of(a)));
  return one_for_each_item(a, DType::int32, where(finite, term_of(Verdict::solved), term_of(Verdict::not_finite)));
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
  const std::string subject = a.rank == 3 ? fmt::format("item {}", item) : "the matrix";
  if (f.kind == FactorKind::qr && !zero && std::isfinite(size)) {
    fail<NumericalError>("qr: {} cannot be factored: column {} (counting from 0) is not finite", subject, pivot);
  }

  const std::string others = failures > 1 ? fmt::format("; {} of {} items fail", failures, a.count()) : "";
  const auto [verdict, cause] = f.kind == FactorKind::cholesky
                                    ? std::pair("is not positive definite", "not a positive, finite number")
                                : !zero                    ? std::pair("cannot be factored", "not finite")
                                : f.kind == FactorKind::qr ? std::pair("has dependent columns", "zero")
                                                           : std::pair("is singular", "zero");
  fail<NumericalError>("{}: {} {}: pivot {} (counting from 0) is {}{}", operation_of(f.kind), subject, verdict, pivot,
                       cause, others);
}

void fail_item(Task task, Verdict verdict, bool batch, std::int64_t item) {
  constexpr const char* names[] = {"solve", "inverse", "least_squares", "qr", "eigh", "svd"};
  const bool solves = task == Task::solve || task == Task::inverse;
  const char* cause = verdict == Verdict::not_finite ? "is not finite: it holds a NaN or an infinity"
                      : verdict == Verdict::unstable ? (solves ? "cannot be solved accurately by LU; qr is stable"
                                                               : "has a B that is not positive definite")
                      : solves                       ? "is singular to working precision"
                                                     : "did not converge";
  fail<NumericalError>("{}: {} {}", names[static_cast<int>(task)], batch ? fmt::format("item {}", item) : "the matrix",
                       cause);
}

void require_solved(Task task, const Term& status, bool batch) {
  if (status.shape().empty() || value_of<std::int32_t>(reduce(Reducer::max, status, all_axes)) == 0) return;
  const Storage stored = evaluate(status, 1);
  const std::int64_t item = marked_items(stored.operand).front();
  const Term verdict = reduce(Reducer::max, leaf(range_of(stored.operand, col_axis, item, 1)), all_axes);
  fail_item(task, static_cast<Verdict>(value_of<std::int32_t>(verdict)), batch, item);
}

Storage permutation(const Factors& f) {
  const Operand& narrow = f.extra.operand;
  Storage wide = allocate(describe(DType::int64, narrow.rank, 1, narrow.rows(), narrow.cols()), narrow.device);
  assign(wide.operand, cast(leaf(narrow), DType::int64));
  return wide;
}

}  // namespace gable::detail
