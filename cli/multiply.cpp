#include <gable/detail/blas.hpp>
#include <gable/stream.hpp>

#include <variant>

#include "common/arrays.hpp"
#include "common/files.hpp"
#include "common/report.hpp"

namespace gable::cli {
namespace {

using detail::DType;

using Owned = std::variant<detail::Storage, detail::Csr>;
using Viewed = std::variant<detail::Operand, detail::SparseOperand>;

Owned placed_factor(const Request& request, const std::string& argument, detail::Contents contents, DType type) {
  if (contents.shape.rank == 3) throw ShapeError(input_name(argument) + ": a batch is not a matrix");
  require_room_for_vectors(argument, contents, contents.shape);
  contents = unpacked(request, argument, std::move(contents), type);
  if (contents.shape.rank != 1) contents = conform(std::move(contents), {.rank = 2}, input_name(argument), false);
  if (contents.structure == detail::Structure::sparse) return place_sparse(std::move(contents), {});
  return place(std::move(contents), {});
}

/// A vector is a row on the left and a column on the right, as in NumPy.
Viewed factor_view(const Owned& owned, bool transpose, bool conjugate, bool on_right) {
  if (const auto* sparse = std::get_if<detail::Csr>(&owned)) {
    return conjugate ? adjoint(sparse->operand()) : transpose ? transposed(sparse->operand()) : sparse->operand();
  }
  const detail::Operand& stored = std::get<detail::Storage>(owned).operand;
  const detail::Operand a = conjugate ? conjugated(stored) : stored;
  if (a.rank == 1 && on_right) return transpose ? with_rank(a, 2) : a;
  return transpose ? transposed(a) : with_rank(a, 2);
}

detail::Operand result_operand(const detail::Storage& c) { return c.operand; }
detail::SparseOperand result_operand(const detail::Csr& c) { return c; }

}  // namespace

void multiply(const Request& request) {
  detail::Writer writer = open_output(request);
  // A file that is named twice is read once, and then AᵀA is seen to be symmetric.
  const bool same = request.inputs[0] == request.inputs[1];
  detail::Contents left = Source(request, request.inputs[0]).read({request.type});
  detail::Contents right = same ? detail::Contents() : Source(request, request.inputs[1]).read({request.type});
  const DType type = product_type(request, left.type(), same ? left.type() : right.type());
  const Owned a = placed_factor(request, request.inputs[0], std::move(left), type);
  const Owned b = same ? Owned() : placed_factor(request, request.inputs[1], std::move(right), type);

  std::visit(
      [&](const auto& x, const auto& y) {
        synchronize(default_device());
        const Stopwatch watch;
        const auto c = detail::matmul(x, y);
        synchronize(default_device());
        const double seconds = watch.seconds();
        detail::Contents result = contents_of(result_operand(c));
        const bool column = result.shape.rank == 1;
        const Report report = {{"device", default_device().name()},
                               {"dtype", name_of(type)},
                               {"rows", column ? result.cols() : result.rows()},
                               {"cols", column ? 1 : result.cols()},
                               {"seconds", seconds}};
        write_result(request, writer, std::move(result));
        print(request, report);
      },
      factor_view(a, request.transpose_a, request.conjugate_a, false),
      factor_view(same ? a : b, request.transpose_b, request.conjugate_b, true));
}

}  // namespace gable::cli
