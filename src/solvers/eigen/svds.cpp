// The largest singular triplets. The block holds vectors of the shorter side.
#include <gable/precision.hpp>

#include <cmath>

#include "ops/operands.hpp"
#include "solvers/eigen/lobpcg.hpp"

namespace gable::detail {

Spectrum svds(const Operator& a, std::int64_t count, const SvdsOptions& options) {
  using namespace eigen;
  const Operand& shape = a.shape();
  const bool is_wide = shape.rows() < shape.cols();
  const std::int64_t n = std::min(shape.rows(), shape.cols()), width = block_width(count);
  const double tolerance = checked_tolerance("svds", shape.type, count, n, options.tolerance, options.max_iterations);
  const Call call("svds", shape.device);
  call.require_waitable();
  const PrecisionScope exact(Precision::exact);
  const BlockMap forward = map_of(a, is_wide), backward = map_of(a, !is_wide);

  Storage basis;
  if (count == 0) {
    basis = allocate(describe(shape.type, 2, 1, n, 0), shape.device);
  } else if (n < least_rows_for_each_column * width) {
    basis = identity_block(shape.type, shape.device, n);
  } else {
    // A is brought to a size of about 1, so that its square stays in range.
    const Storage start = random_block(shape.type, shape.device, n, width);
    const double size = reduced(Reducer::max, abs(Formula(leaf(forward(start.operand))))).value();
    const auto scaled = [&](const BlockMap& map) -> BlockMap {
      return [&map, size](const Operand& x) {
        Storage y = map(x);
        if (size > 0 && std::abs(std::log2(size)) > 16) assign(y.operand, Formula(y) / Formula(y).like(size));
        return y;
      };
    };
    Lobpcg search("svds", {.form = BlockProblem::Form::singular, .image = scaled(forward), .adjoint = scaled(backward)},
                  start.operand, count, tolerance);
    if (std::int64_t left = options.max_iterations; !search.run(left)) search.fail_to_converge(options.max_iterations);
    basis = allocate_copy(search.vectors(), shape.device);
  }

  const Storage image =
      count > 0 ? forward(basis.operand)
                : allocate(describe(shape.type, 2, 1, std::max(shape.rows(), shape.cols()), 0), shape.device);
  require_finite("svds", "the matrix", image.operand);
  Spectrum found = singular_triplets(image.operand);
  const auto first = [&](const Storage& all) { return slice("svds", all.operand, col_axis, 0, count); };
  found.values = allocate_copy(first(found.values), shape.device);
  found.left = allocate_copy(first(found.left), shape.device);
  found.right = matmul(basis.operand, first(found.right));
  if (is_wide) std::swap(found.left, found.right);
  return found;
}

}  // namespace gable::detail
