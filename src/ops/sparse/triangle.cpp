// The front of the solve with a sparse triangle.
#include "families/sparse_triangle.hpp"
#include "ops/operands.hpp"
#include "ops/sparse/common.hpp"
#include "runtime/fail.hpp"

namespace gable::detail {

Storage solve(const SparseTriangle& a, const Operand& b) {
  const SparseOperand& matrix = a.matrix;
  require_one_type("solve", {matrix.type(), b.type});
  const Device device = common_device("solve", {matrix.device(), b.device});
  if (matrix.rows() != matrix.cols())
    fail<ShapeError>("solve: a triangle needs a square matrix, not {}", shape_text(matrix));
  if (b.rank > 2 || as_columns(b).rows() != matrix.rows())
    fail<ShapeError>("solve: A is {}, but B is {}", shape_text(matrix), shape_text(b));
  const Call call("solve", device,
                  matrix.state->pattern->bytes() + matrix.state->values.operand.bytes() + 2 * b.bytes());
  if (!a.unit && matrix.rows() > 0) {
    const Term pivots = leaf(diagonal(matrix));
    const Term sound = apply(Op::logical_and, is_finite(pivots), apply(Op::not_equal, pivots, number(b.type, 0)));
    if (!value_of<bool>(reduce(Reducer::all, sound, all_axes))) {
      fail<NumericalError>("solve: pivot {} (counting from 0) of the triangle is zero or not finite",
                           value_of<std::int64_t>(reduce(Reducer::argmin, cast(sound, DType::int32), all_axes)));
    }
  }
  Storage x = allocate(b, device);
  if (b.empty()) return x;
  const SparseRows rows = in_rows(call, matrix);
  const Storage sides = b.conjugated ? scratch_copy(b) : Storage{b};
  call.routines<SparseTriangleRoutines>().solve(call, *rows.pattern, rows.values.operand, a.triangle, a.unit,
                                                as_columns(sides.operand), as_columns(x.operand));
  return x;
}

}  // namespace gable::detail
