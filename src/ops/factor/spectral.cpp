// Hermitian eigenproblems and the singular value decomposition.
#include "ops/factor/items.hpp"
#include "runtime/rehearsal.hpp"

namespace gable::detail {
namespace {

Spectrum judged(Spectrum found, const Operand& a, Task task, Checking checked) {
  if (a.empty()) {
    assign(found.status.operand, term_of(Verdict::solved));
  } else if (checked == Checking::yes) {
    require_solved(task, leaf(found.status.operand), a.rank == 3);
  }
  return found;
}

/// b = a⁻¹ b.
void divide_by(const TriangularOperand& a, const Operand& b) { b.rank == 3 ? trsm_each({1}, a, b) : trsm({1}, a, b); }

/// An SVD's first columns of U and V, one for each value, and its values as a column.
struct ThinSvd {
  explicit ThinSvd(const Spectrum& svd)
      : values(rows_as_items(svd.values.operand)),
        left(range_of(svd.left.operand, col_axis, 0, values.rows())),
        right(range_of(svd.right.operand, col_axis, 0, values.rows())) {}

  Term value(std::int64_t i) const { return leaf(range_of(values, row_axis, i, 1)); }

  /// The rows of `a` over the singular values, and zeros for those that are cut off.
  Storage divided_rows(const char* operation, const Operand& a, std::optional<double> cutoff) const {
    require_cutoff(operation, cutoff);
    if (a.empty()) return {a};
    const Term share = number(values.type, cutoff.value_or(default_cutoff(values.type, values.rows())));
    const Term dropped = apply(Op::less_equal, leaf(values), apply(Op::multiply, value(0), share));
    return stored_like(a,
                       where(dropped, number(a.type, 0), apply(Op::divide, items_of(a), cast(leaf(values), a.type))));
  }

  Operand values, left, right;
};

}  // namespace

Spectrum eigenpairs(const Operand& a, Vectors vectors, Checking checked) {
  require_square("eigh", a);
  const Call call("eigh", a.device, 2 * a.bytes());
  return Rehearsal::of(a.device, [&] {
    return judged(a.empty() ? room_for_eigh(a, vectors) : call.routines<Lapack>().eigh(call, a, vectors, checked), a,
                  Task::eigh, checked);
  });
}

// With B = L Lᴴ, the values are those of L⁻¹ A L⁻ᴴ, and the vectors are L⁻ᴴ times its vectors.
Spectrum eigenpairs(const Operand& a, const Operand& b, Vectors vectors, Checking checked) {
  require_square("eigh", a);
  common_device("eigh", {a.device, b.device});
  if (b.count() != a.count() || b.rows() != a.rows() || b.cols() != a.cols()) {
    fail<ShapeError>("eigh: A is {}, but B is {}", shape_text(a), shape_text(b));
  }
  const Call call("eigh", a.device, 3 * a.bytes());
  return Rehearsal::of(a.device, [&] {
    const Factors metric = factor(FactorKind::cholesky, b);
    try {
      if (checked == Checking::yes) require_pivots(metric);
    } catch (const NumericalError& error) {
      fail<NumericalError>("eigh: in B: {}", error.what());
    }
    const TriangularOperand l{metric.matrix.operand, Triangle::lower};
    const Term lower = hermitian_half(a);
    const Term above = apply(Op::less, index_along(lower, row_axis), index_along(lower, col_axis));
    const Storage reduced = stored_like(a, where(above, items_of(adjoint(a)), lower));
    divide_by(l, reduced.operand);
    divide_by(transposed(adjoint(l)), transposed(reduced.operand));
    Spectrum result = eigenpairs(reduced.operand, vectors, checked);
    divide_by(adjoint(l), result.left.operand);
    if (const Operand& status = result.status.operand; checked == Checking::no) {
      assign(status,
             where(cast(leaf(metric.status.operand), DType::boolean), term_of(Verdict::unstable), leaf(status)));
    }
    return result;
  });
}

Spectrum singular_triplets(const Operand& a, Vectors vectors, Checking checked) {
  const bool wide = a.rows() < a.cols();
  const Operand tall = wide ? adjoint(a) : a;
  const Call call("svd", a.device, 2 * a.bytes());
  return Rehearsal::of(a.device, [&] {
    std::optional<Spectrum> found = a.empty()                 ? room_for_svd(tall, vectors)
                                    : may_wait(call, checked) ? svd_by_gram(call, tall, vectors)
                                                              : std::nullopt;
    Spectrum result = found ? std::move(*found) : call.routines<Lapack>().svd(call, tall, vectors, checked);
    if (a.empty()) set_to_identity(result.left.operand);
    if (wide) std::swap(result.left, result.right);
    return judged(std::move(result), a, Task::svd, checked);
  });
}

Storage solve(const Spectrum& svd, const Operand& b, std::optional<double> cutoff) {
  const ThinSvd thin(svd);
  Operand a = thin.left;
  a.shape[col_axis] = thin.right.rows();
  Storage x = solution_for("solve", a, b, a.cols());
  const Storage projected = matmul(adjoint(thin.left), columns_of(a, b));
  gemm({1}, thin.right, thin.divided_rows("solve", projected.operand, cutoff).operand, {0}, columns_of(a, x.operand));
  return x;
}

Storage inverse(const Spectrum& svd, std::optional<double> cutoff) {
  const ThinSvd thin(svd);
  return matmul(adjoint(thin.divided_rows("inverse", adjoint(thin.right), cutoff).operand), adjoint(thin.left));
}

Storage rcond(const Spectrum& svd) {
  const ThinSvd thin(svd);
  const Operand& s = thin.values;
  if (s.empty()) return one_for_each_item(s, s.type, number(s.type, 1));
  const Term largest = thin.value(0), smallest = thin.value(s.rows() - 1);
  return one_for_each_item(s, s.type,
                           where(cast(largest, DType::boolean), apply(Op::divide, smallest, largest), largest));
}

}  // namespace gable::detail
