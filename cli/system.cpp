#include "system.hpp"

#include <gable/detail/blas.hpp>

#include <limits>

#include "common/files.hpp"

namespace gable::cli {
namespace {

detail::Storage placed_matrix(const std::string& argument, detail::Contents a) {
  return place(conform(std::move(a), {{}, detail::Structure::dense, 2}, input_name(argument), false), {});
}

}  // namespace

System::System(const Request& request) {
  const std::vector<std::string>& names = request.inputs;
  const std::optional<std::int64_t> grid = poisson_size(names[0]);
  detail::Contents a = grid ? detail::Contents() : Source(request, names[0]).read();
  detail::Contents b = names.size() > 1 ? Source(request, names[1]).read() : detail::Contents();
  const detail::DType type = system_type(a.type(), b.type());
  const auto finite = [&](const std::string& argument, detail::Contents contents) {
    require_room_for_vectors(argument, contents, contents.shape);
    contents = unpacked(request, argument, std::move(contents), type);
    require_finite(argument, contents);
    return contents;
  };

  if (grid && is_real(type)) {
    sparse_ = detail::poisson(type, *grid, {});
  } else {
    place_matrix(names[0], finite(names[0], grid ? Source(request, names[0]).read() : std::move(a)));
  }
  if (names.size() > 1) {
    place_right_side(names[1], finite(names[1], std::move(b)));
    return;
  }
  const detail::Storage ones = allocate(describe(type, 2, 1, cols(), 1), {});
  fill_with_ones(ones.operand);
  b_ = is_sparse_ ? matmul(sparse(), ones.operand) : matmul(dense_.operand, ones.operand);
  check_default_right_side(is_finite(b_.operand));
}

void System::place_matrix(const std::string& argument, detail::Contents a) {
  is_sparse_ = a.structure == detail::Structure::sparse;
  if (is_sparse_) {
    dense_copy_ = {input_name(argument), dense_limit(a.limit, a.shape, a.entries()), a.shape};
    sparse_ = place_sparse(conform(std::move(a), {.rank = 2}, input_name(argument), false), {});
  } else {
    dense_ = placed_matrix(argument, std::move(a));
  }
}

void System::place_right_side(const std::string& argument, detail::Contents b) {
  const detail::Operand shape = b.shape;
  has_vector_ = shape.rank < 2;
  b_ = placed_matrix(argument, std::move(b));
  // A table of one row is a vector too.
  if (b_.operand.rows() == 1 && (has_vector_ || rows() != 1)) b_ = allocate_copy(transposed(b_.operand), {});
  check_right_side(rows(), cols(), b_.operand.rows(), shape);
}

detail::Storage System::as_dense() const {
  if (!is_sparse_) return {dense_.operand, {}};
  dense_copy_.require_room();
  return to_dense(sparse_);
}

bool System::may_be_definite() const {
  using detail::Op;
  if (rows() != cols()) return false;
  const detail::Operand& a = dense_.operand;
  if (!is_positive(diagonal(a))) return false;
  const detail::Storage root = evaluate(apply(Op::sqrt, apply(Op::real, leaf(diagonal(a)))), 1);
  const detail::Term rounding =
      apply(Op::multiply, detail::constant(64 * std::numeric_limits<double>::epsilon()), leaf(root.operand));
  const detail::Term gap = apply(Op::abs, apply(Op::subtract, leaf(a), leaf(adjoint(a))));
  return reduced(detail::Reducer::all,
                 apply(Op::less_equal, gap, apply(Op::multiply, rounding, leaf(transposed(root.operand))))) != 0;
}

}  // namespace gable::cli
