#include <gable/stream.hpp>

#include "common/terminal.hpp"
#include "job.hpp"

namespace gable::cli {
namespace {

SplitMatrix turned(const SplitMatrix& a) {
  return std::visit([](const auto& matrix) { return SplitMatrix(split::transpose(matrix)); }, a);
}

/// A B, or with `transpose` Aᵀ B.
SplitMatrix product(const SplitMatrix& a, bool transpose, const SplitMatrix& b, const Communicator& world) {
  const auto* dense_a = std::get_if<split::DenseStorage>(&a);
  const auto* dense_b = std::get_if<split::DenseStorage>(&b);
  if (dense_a != nullptr && dense_b != nullptr) {
    if (!transpose) return split::matmul(*dense_a, split::Dense(*dense_b));
    return own_share(split::matmul(split::Transposed{*dense_a}, *dense_b).operand, world);
  }
  if (dense_a != nullptr) return turned(transpose ? product(b, true, a, world) : product(b, true, turned(a), world));
  if (transpose) return product(turned(a), false, b, world);
  if (dense_b != nullptr) return split::matmul(std::get<split::Sparse>(a), *dense_b);
  return split::matmul(std::get<split::Sparse>(a), std::get<split::Sparse>(b));
}

}  // namespace

void multiply_on_ranks(const Request& request, const Communicator& world) {
  split::RowsWriter writer = open_split_output(request, world);
  SplitSource left(request, request.inputs[0], world);
  // A file that is named twice is read once, and then AᴴA is seen to be Hermitian.
  const bool same =
      request.inputs[0] == request.inputs[1] && !request.conjugate_b && !(request.conjugate_a && left.is_sparse());
  std::optional<SplitSource> right;
  if (!same) right.emplace(request, request.inputs[1], world);
  const detail::DType type = product_type(request, left.type(), (same ? left : *right).type());
  left.convert(type);
  if (right) right->convert(type);

  // A vector is a row on the left and a column on the right, as in NumPy.
  const detail::Operand a_shape = left.shape(), b_shape = (same ? left : *right).shape();
  const bool transpose_a = request.transpose_a != (a_shape.rank == 1);
  const detail::Operand a_used = transpose_a ? transposed(as_columns(a_shape)) : as_columns(a_shape);
  const detail::Operand b_used = request.transpose_b ? transposed(as_columns(b_shape)) : as_columns(b_shape);
  if (a_used.cols() != b_used.rows())
    throw ShapeError("matmul: " + shape_text(a_used) + " cannot multiply " + shape_text(b_used));

  SplitMatrix a = left.place(request.conjugate_a && !same);
  std::optional<SplitMatrix> b;
  if (right) b = right->place(request.conjugate_b);
  if (auto* dense = std::get_if<split::DenseStorage>(&a); same && dense != nullptr) {
    b = split::DenseStorage{dense->rows, {dense->local.operand, {}}};
    if (request.conjugate_a) dense->local.operand = conjugated(dense->local.operand);
  }
  synchronize(world.device());
  const Stopwatch watch;
  if (request.transpose_b) b = turned(b ? *b : a);
  const SplitMatrix c = product(a, transpose_a, b ? *b : a, world);
  synchronize(world.device());

  Report report = report_on(world);
  report.update(
      {{"dtype", name_of(type)}, {"rows", a_used.rows()}, {"cols", b_used.cols()}, {"seconds", watch.seconds()}});
  if (const auto* dense = std::get_if<split::DenseStorage>(&c)) {
    const bool vector = b_shape.rank == 1 && !request.transpose_b;
    writer.write(split::Dense{dense->rows, vector ? column(dense->local.operand, 0) : dense->local.operand});
  } else {
    writer.write(std::get<split::Sparse>(c));
  }
  print(request, report);
}

}  // namespace gable::cli
