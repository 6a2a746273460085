// Picks the method for a QR, and checks its pivots.
#include "ops/factor/cholesky_qr.hpp"
#include "runtime/rehearsal.hpp"
#include "tuning/table.hpp"

namespace gable::detail {
namespace {

void require_qr(Factors& f) {
  if (value_of<std::int32_t>(reduce(Reducer::max, leaf(f.status.operand), all_axes)) == 0) return;
  const Term finite = is_finite(items_of(f.matrix.operand));
  f.deficient = value_of<bool>(reduce(Reducer::all, finite, all_axes));
  if (f.deficient) return;
  // A status may be that of a zero pivot, and the error is to name the other cause.
  assign(elements_as_items(f.status.operand),
         where(reduce_items(Reducer::all, finite), constant(0), first_unsound(finite)));
  require_pivots(f);
}

std::optional<Factors> tall_qr(const Call& call, const Operand& a, Vectors q) {
  if (q == Vectors::complete || !CholeskyQr::suits(call, a)) return {};
  auto found = CholeskyQr::of(call, a, q == Vectors::none ? CholeskyQr::Wanted::r : CholeskyQr::Wanted::q);
  if (!found) return {};
  Factors f{.kind = FactorKind::qr,
            .extra = q == Vectors::none ? items_like(a, a.rows(), 0) : found->take_q(),
            .deficient = found->has_zero_columns()};
  f.matrix = stored_as(found->r(), a.type);
  f = without_pivots(std::move(f), a);
  if (f.deficient) find_bad_pivots(f);
  return f;
}

bool is_long_and_wide(const Call& call, const Operand& a) {
  return a.rank == 2 && a.size() >= call.tuning().tall.least_elements && a.cols() / 4 >= a.rows();
}

/// The first square gives Q, and the rest of R is one product.
Factors wide_qr(const Call& call, const Operand& a, Vectors q) {
  const std::int64_t m = a.rows();
  Factors f = call.routines<Lapack>().qr(call, range_of(a, col_axis, 0, m), Vectors::thin, {});
  const Storage square = std::exchange(f.matrix, items_like(a, m, a.cols()));
  const PrecisionScope exact(Precision::exact);
  gemm({1}, adjoint(f.extra.operand), a, {0}, f.matrix.operand);
  assign(range_of(f.matrix.operand, col_axis, 0, m), leaf(square.operand));
  find_bad_pivots(f, first_unsound(is_finite(items_of(f.matrix.operand))));
  if (q == Vectors::none) f.extra = items_like(a, m, 0);
  return f;
}

}  // namespace

Factors factor_qr(const Operand& a, Vectors q, Checking checked) {
  if (a.empty()) {
    Factors f = without_pivots(room_for_qr(a, q), a);
    set_to_identity(f.extra.operand);
    return f;
  }
  const Call call("qr", a.device, 2 * a.bytes());
  return Rehearsal::of(a.device, [&] {
    if (auto f = may_wait(call, checked) ? tall_qr(call, a, q) : std::nullopt) return std::move(*f);
    Factors f = is_long_and_wide(call, a) ? wide_qr(call, a, q) : call.routines<Lapack>().qr(call, a, q, {});
    if (checked == Checking::no) return f;
    q == Vectors::none ? require_solved(Task::qr, leaf(finiteness(f.matrix.operand)), a.rank == 3) : require_qr(f);
    return f;
  });
}

Factors refined_qr(const Operand& a) {
  const Call call("qr", a.device, 2 * a.bytes());
  auto tall = tall_qr(call, a, Vectors::thin);
  return tall ? std::move(*tall) : refined_householder(a);
}

Storage reduced_rows(const Operand& a, const Operand& beside) {
  const Call call("qr", a.device, a.bytes() + beside.bytes());
  const std::int64_t n = a.cols(), k = beside.cols();
  Storage both = items_like(a, std::min(a.rows(), n), n + k);
  const Operand r = range_of(both.operand, col_axis, 0, n), projected = range_of(both.operand, col_axis, n, k);
  if (const auto tall = CholeskyQr::suits(call, a)
                            ? CholeskyQr::of(call, a, CholeskyQr::Wanted::r, k > 0 ? beside : Operand{})
                            : std::nullopt) {
    assign(r, cast(leaf(tall->r()), a.type));
    if (k > 0) assign(projected, cast(leaf(tall->projected()), a.type));
    return both;
  }
  const Factors f = refined_householder(a);
  const PrecisionScope exact(Precision::exact);
  assign(r, leaf(f.matrix.operand));
  gemm({1}, adjoint(f.extra.operand), beside, {0}, projected);
  return both;
}

}  // namespace gable::detail
