// Solves and inverses from factors, and the batched triangular solve.
#include "ops/factor/items.hpp"

namespace gable::detail {
namespace {

Sweep sweep_of(bool unit) { return unit ? Sweep::unit : Sweep::stored; }

Substitution substitution_by(const TriangularOperand& a) {
  return a.triangle == Triangle::lower ? Substitution{.a = a.matrix, .lower = sweep_of(a.unit)}
                                       : Substitution{.a = a.matrix, .upper = sweep_of(a.unit)};
}

Substitution substitution_by(const Factors& f) {
  const Operand& a = f.matrix.operand;
  if (f.kind == FactorKind::cholesky) return {a, Sweep::stored, Sweep::stored, true};
  if (f.kind == FactorKind::lu) return {a, Sweep::unit, Sweep::stored, false, integers_of(f.extra)};
  return substitution_by({a, f.kind == FactorKind::qr ? Triangle::upper : f.triangle, f.unit});
}

void substitute(const Call& call, Substitution substitution, const Operand& b, const Operand& x) {
  const Storage plain = unconjugated(b);
  substitution.b = plain.operand;
  substitution.x = x;
  substitute(call, substitution);
}

// x = a⁻¹ x. A batch is halved around a batched product until its triangles are small.
void solve_large(const Call& call, const TriangularOperand& a, const Operand& x, bool equilibrated) {
  const std::int64_t n = x.rows();
  const auto& kernels = call.routines<FactorKernels>();
  const std::int64_t narrow = equilibrated ? kernels.largest_narrow_solve(a.matrix, x) : 0;
  if (kernels.takes(call, x)) return substitute(call, substitution_by(a), x, x);
  if (n <= narrow) return kernels.solve_narrow(call, a, x);
  if (x.count() == 1 && narrow == 0) {
    return solve_triangle(call, {with_rank(a.matrix, 2), a.triangle, a.unit}, with_rank(x, 2), equilibrated);
  }

  using Range = std::pair<std::int64_t, std::int64_t>;
  const std::int64_t cut = round_up(n / 2, largest_small_order);
  Range early{0, cut}, late{cut, n - cut};
  if (a.triangle == Triangle::upper) std::swap(early, late);
  const auto rows = [](const Operand& whole, Range i) { return range_of(whole, row_axis, i.first, i.second); };
  const auto piece = [&](Range i, Range j) { return range_of(rows(a.matrix, i), col_axis, j.first, j.second); };
  solve_large(call, {piece(early, early), a.triangle, a.unit}, rows(x, early), equilibrated);
  multiply(call, {{-1}, piece(late, early), rows(x, early), {1}, rows(x, late)});
  solve_large(call, {piece(late, late), a.triangle, a.unit}, rows(x, late), equilibrated);
}

// x = P b.
void start_large(const Call& call, const Substitution& s) {
  if (s.b.data == nullptr) {
    const Term like = items_of(s.x);
    Operand rows = describe(DType::int32, 3, s.x.count(), s.x.rows(), 1);
    const Term source = s.permutation == nullptr ? index_along(like, row_axis)
                                                 : cast(leaf(wrap(rows, s.permutation, s.x.device)), DType::int64);
    assign(with_rank(s.x, 3), cast(apply(Op::equal, source, index_along(like, col_axis)), s.x.type));
  } else if (s.permutation != nullptr) {
    call.routines<FactorKernels>().permute_rows(call, s.permutation, apart_from(s.b, s.x).operand, s.x);
  } else if (!identical(s.b, s.x)) {
    assign(with_rank(s.x, 3), items_of(s.b));
  }
}

void require_solvable(const char* operation, const Factors& f) {
  const Operand& r = f.matrix.operand;
  if (r.rows() != r.cols()) {
    fail<ShapeError>("{}: the matrix is {}, with more columns than rows; use least_squares", operation, shape_text(r));
  }
  if (f.deficient) require_pivots(f);
}

// x = A⁻¹ b, once they are checked. `x` is `b`, or apart from it.
void solve_into(const Factors& f, const Operand& b, const Operand& x) {
  if (x.empty()) return;
  const Operand &a = f.matrix.operand, columns = columns_of(a, x);
  const Call call("solve", a.device, a.bytes() + b.bytes() + x.bytes());
  if (f.kind != FactorKind::qr) return substitute(call, substitution_by(f), columns_of(a, b), columns);
  gemm({1}, adjoint(f.extra.operand), columns_of(a, b), {0}, columns);
  substitute(call, substitution_by(f), columns, columns);
}

// The status of a triangle's solve, which judges any `elements` as well as the pivots.
Storage verdicts_of(const Factors& triangle, const Term& elements) {
  const Term failed = cast(leaf(elements_as_items(triangle.status.operand)), DType::boolean);
  return one_for_each_item(
      triangle.matrix.operand, DType::int32,
      where(elements ? reduce_items(Reducer::all, is_finite(elements)) : constant(true),
            where(failed, term_of(Verdict::singular), term_of(Verdict::solved)), term_of(Verdict::not_finite)));
}

}  // namespace

void substitute(const Call& call, const Substitution& s) {
  if (const auto& kernels = call.routines<FactorKernels>(); kernels.takes(call, s.x))
    return kernels.substitute(call, s);
  start_large(call, s);
  if (!s.alpha.is(1)) scale_part(call, s.alpha, s.x);
  if (s.lower != Sweep::none) solve_large(call, {s.a, Triangle::lower, s.lower == Sweep::unit}, s.x, s.equilibrated);
  if (s.upper != Sweep::none) {
    solve_large(call, {s.mirrored ? adjoint(s.a) : s.a, Triangle::upper, s.upper == Sweep::unit}, s.x, s.equilibrated);
  }
}

void require_system(const char* operation, const Operand& a, const Operand& b) {
  common_device(operation, {a.device, b.device});
  const Operand columns = columns_of(a, b);
  if (columns.count() != a.count() || columns.rows() != a.rows()) {
    fail<ShapeError>("{}: a matrix of {} does not fit a right-hand side of {}", operation, shape_text(a),
                     shape_text(b));
  }
}

Storage solution_for(const char* operation, const Operand& a, const Operand& b, std::int64_t rows) {
  require_system(operation, a, b);
  Operand shape = b;
  shape.shape[b.rank < a.rank ? col_axis : row_axis] = rows;
  return allocate(shape, b.device);
}

Storage solve(const Factors& factors, const Operand& b) {
  const Factors f = thin_part(factors);
  require_solvable("solve", f);
  const Operand& a = f.matrix.operand;
  Storage x = solution_for("solve", f.kind == FactorKind::qr ? f.extra.operand : a, b, a.cols());
  solve_into(f, b, x.operand);
  return x;
}

void solve_in_place(const Factors& factors, const Operand& b) {
  const Factors f = thin_part(factors);
  require_solvable("solve_in_place", f);
  if (f.kind == FactorKind::qr) require_square("solve_in_place", f.extra.operand);
  require_system("solve_in_place", f.matrix.operand, b);
  require_distinct_elements("solve_in_place", b);
  if (f.kind != FactorKind::qr && suits_small_kernels(columns_of(f.matrix.operand, b))) return solve_into(f, b, b);
  // B is written only once nothing more can fail.
  const Storage x = scratch_like(b, b.type);
  solve_into(f, b, x.operand);
  assign(b, leaf(x.operand));
}

Storage solve(const TriangularOperand& a, const Operand& b) {
  const Factors f = factor(a);
  require_pivots(f);
  return solve(f, b);
}

Solution try_solve(const TriangularOperand& a, const Operand& b) {
  const Factors f = factor(a);
  return {solve(f, b), verdicts_of(f, a.unit ? Term() : diagonals_of(a.matrix))};
}

Solution try_inverse(const TriangularOperand& a) {
  const Factors f = factor(a);
  return {inverse(f), verdicts_of(f, triangle_of(a))};
}

Storage inverse(const TriangularOperand& a) {
  const Factors f = factor(a);
  require_pivots(f);
  require_finite("inverse", a.matrix, triangle_of(a));
  return inverse(f);
}

Storage inverse(const Factors& factors) {
  const Factors f = thin_part(factors);
  require_solvable("inverse", f);
  const Operand& a = f.matrix.operand;
  const bool from_qr = f.kind == FactorKind::qr;
  const Operand q_adjoint = adjoint(f.extra.operand);
  Storage x = from_qr ? stored_like(q_adjoint, items_of(q_adjoint)) : allocate(a, a.device);
  if (x.operand.empty()) return x;

  const Call call("inverse", a.device, 2 * a.bytes());
  if (f.kind == FactorKind::cholesky) {
    substitute(call, substitution_by({a, Triangle::lower}), {}, x.operand);
    return matmul(adjoint(x.operand), x.operand);
  }
  substitute(call, substitution_by(f), from_qr ? x.operand : Operand{}, x.operand);
  return x;
}

void trsm_each(const Multiplier& alpha, const TriangularOperand& a, const Operand& b) {
  require_square("trsm", a.matrix);
  require_system("trsm", a.matrix, b);
  require_distinct_elements("trsm", b);
  const ReadyMultiplier scale = ready("trsm", alpha, b.device);
  if (b.empty()) return;

  const Call call("trsm", b.device, a.matrix.bytes() / 2 + 2 * b.bytes());
  if (scale.is(0)) return scale_output(alpha, b);
  const Storage apart = apart_from(a.matrix, b);
  Substitution substitution = substitution_by({apart.operand, a.triangle, a.unit});
  substitution.alpha = Coefficient(scale);
  const Operand columns = columns_of(a.matrix, b);
  const auto work = [&] { substitute(call, substitution, columns, columns); };
  call.routines<FactorKernels>().takes(call, columns) ? work() : restoring_on_failure(b, work);
}

}  // namespace gable::detail
