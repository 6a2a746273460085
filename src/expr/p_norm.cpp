#include <cmath>

#include "expr/node.hpp"
#include "runtime/fail.hpp"

namespace gable::detail {

Term p_norm(Term a, double p, Axes axes) {
  if (!(p > 0)) fail<ArgumentError>("p_norm: p is {}, but must be above 0", p);
  if (p == 2 || a.shape().empty()) return reduce(Reducer::norm, std::move(a), axes);
  const Term sizes = apply(Op::abs, is_inexact(a->type) ? a : cast(a, DType::float64));
  const DType type = computing_type(sizes->type);
  if (p == 1 || std::isinf(p)) return reduce(p == 1 ? Reducer::sum : Reducer::max, sizes, axes);
  // Only GPUs have this reducer, and its powers stay in range only for such a p.
  if (type == DType::float32 && sizes->placed && sizes->device.is_gpu() && p >= 0.5 && p <= 16)
    return reduce(Reducer::p_norm, sizes, axes, p);
  Term root;
  if (type == DType::float32 && p <= 7 && p == std::floor(p)) {
    // These powers of a float are within the range of a double.
    const Term wide = cast(sizes, DType::float64);
    Term power = wide;
    for (int more = static_cast<int>(p); more > 1; --more) power = apply(Op::multiply, power, wide);
    const Term sum = reduce(Reducer::sum, power, axes);
    root = cast(apply(Op::exp, apply(Op::multiply, apply(Op::log, sum), constant(1 / p))), type);
  } else {
    const Term sum = reduce(Reducer::logsumexp, apply(Op::multiply, apply(Op::log, sizes), number(type, p)), axes);
    root = apply(Op::exp, apply(Op::divide, sum, number(type, p)));
  }
  // A reduction over axes of one element stores it as any other.
  return reduce(Reducer::max, root, axes);
}

}  // namespace gable::detail
