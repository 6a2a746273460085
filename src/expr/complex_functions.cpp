#include "expr/complex_functions.hpp"

#include "expr/node.hpp"

namespace gable::detail {
namespace formulas {
namespace {

Term operator-(const Term& a) { return apply(Op::negate, a); }
Term operator+(const Term& a, const Term& b) { return apply(Op::add, a, b); }
Term operator-(const Term& a, const Term& b) { return apply(Op::subtract, a, b); }
Term operator*(const Term& a, const Term& b) { return apply(Op::multiply, a, b); }
Term operator/(const Term& a, const Term& b) { return apply(Op::divide, a, b); }
Term operator*(double a, const Term& b) { return number(b->type, a) * b; }
Term operator+(double a, const Term& b) { return number(b->type, a) + b; }

Term joined(const Term& re, const Term& im) { return apply(Op::make_complex, re, im); }

Term exponential(const Term& x, const Term& y) {
  const Term size = apply(Op::exp, x);
  // An infinite size must leave a real number real.
  return joined(size * apply(Op::cos, y), where(y, size * apply(Op::sin, y), y));
}

Term sine_or_cosine(Op op, const Term& x, const Term& y) {
  const Term up = 0.5 * apply(Op::expm1, y), down = 0.5 * apply(Op::expm1, -y);
  const Term cosh = 1 + (up + down), sinh = up - down;
  const Term sin = apply(Op::sin, x), cos = apply(Op::cos, x);
  return op == Op::sin ? joined(sin * cosh, cos * sinh) : joined(cos * cosh, -sin * sinh);
}

/// (sinh 2x + i sin 2y) / (cosh 2x + cos 2y), reduced by exp(2|x|) so that nothing overflows or cancels.
Term hyperbolic_tangent(const Term& x, const Term& y) {
  const Term exponent = -2 * apply(Op::abs, x);
  const Term decay = apply(Op::exp, exponent), gap = apply(Op::expm1, exponent);
  const Term cos = apply(Op::cos, y), swing = 4 * decay * cos;
  return joined(apply(Op::sign, x) * -gap * (1 + decay), swing * apply(Op::sin, y)) / (gap * gap + swing * cos);
}

/// A power of two, nearly always 1, that keeps the length of x + iy from overflowing and from being subnormal.
Term range_factor(const Term& x, const Term& y) {
  const bool single = x->type == DType::float32;
  const auto real = [&](double value) { return number(x->type, value); };
  const Term size = apply(Op::abs, x) + apply(Op::abs, y);
  return where(apply(Op::less, real(single ? 0x1p127 : 0x1p1023), size), real(0.5),
               where(apply(Op::less, size, real(single ? 0x1p-125 : 0x1p-1021)), real(0x1p54), real(1)));
}

/// Near 1 it comes from |z|² - 1, since |z| itself has already lost the digits that matter.
Term log_of_length(const Term& z, const Term& x, const Term& y) {
  const Term excess = (-1 + x) * (1 + x) + y * y, factor = range_factor(x, y);
  return where(apply(Op::less, apply(Op::abs, excess), number(x->type, 0.5)), 0.5 * apply(Op::log1p, excess),
               apply(Op::log, apply(Op::abs, z * factor)) - apply(Op::log, factor));
}

Term of_one(Op op, const Term& z) {
  const auto x = [&] { return apply(Op::real, z); };
  const auto y = [&] { return apply(Op::imag, z); };
  switch (op) {
    case Op::sign: {
      const Term w = z * range_factor(x(), y());
      return where(z, w / apply(Op::abs, w), z);
    }
    case Op::rsqrt:
      return number(z->type, 1) / apply(Op::sqrt, z);
    case Op::exp:
      return exponential(x(), y());
    case Op::log:
      return joined(log_of_length(z, x(), y()), apply(Op::arg, z));
    case Op::expm1: {
      const Term half = apply(Op::sin, 0.5 * y());
      return joined(apply(Op::expm1, x()) * apply(Op::cos, y()) - 2 * half * half,
                    apply(Op::imag, exponential(x(), y())));
    }
    case Op::log1p: {
      const Term sum = joined(1 + x(), y()), excess = x() * (2 + x()) + y() * y();
      return joined(where(apply(Op::less, apply(Op::abs, excess), number(excess->type, 0.5)),
                          0.5 * apply(Op::log1p, excess), log_of_length(sum, 1 + x(), y())),
                    apply(Op::arg, sum));
    }
    case Op::round:
      return joined(apply(op, x()), apply(op, y()));
    case Op::sin:
    case Op::cos:
      return sine_or_cosine(op, x(), y());
    case Op::tanh:
      return hyperbolic_tangent(x(), y());
    case Op::isnan:
    case Op::isinf:
      return apply(Op::logical_or, apply(op, x()), apply(op, y()));
    default:
      return {};
  }
}

Term of_two(Op op, const Term& z, const Term& w) {
  if (op == Op::pow) {
    const Term one = number(z->type, 1), zero = number(z->type, 0);
    const Term positive = apply(Op::less, number(real_type(w->type), 0), apply(Op::real, w));
    const Term vanishes = apply(Op::logical_and, positive, apply(Op::equal, z, zero));
    return where(vanishes, zero, where(w, apply(Op::exp, apply(Op::log, z) * w), one));
  }
  if (op != Op::equal && op != Op::not_equal) return {};
  const auto compared = [&](Op part) { return apply(op, apply(part, z), apply(part, w)); };
  return apply(op == Op::equal ? Op::logical_and : Op::logical_or, compared(Op::real), compared(Op::imag));
}

}  // namespace
}  // namespace formulas

Term composed(Op op, const Term& z) { return formulas::of_one(op, z); }
Term composed(Op op, const Term& z, const Term& w) { return formulas::of_two(op, z, w); }

}  // namespace gable::detail
