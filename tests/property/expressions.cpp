// Element-wise operations, one at a time, on operands that may broadcast.
#include <gtest/gtest.h>

#include "property/scene.hpp"

namespace gable::test::property {
namespace {

using detail::Op;

struct Function {
  const char* name;
  Op op;
  int types;
  Real epsilons;  ///< the manual's, for real numbers
  Real (*of)(Real, Real);
};

Real softplus_of(Real x, Real /*unused*/) { return x > 0 ? x + std::log1p(std::exp(-x)) : std::log1p(std::exp(x)); }

// A long double result that is rounded again can be off by a little over half a unit.
constexpr Real rounded = 0.501;

#define FUNCTION(op, types, epsilons, formula) \
  {#op, Op::op, types, epsilons, []([[maybe_unused]] Real x, [[maybe_unused]] Real y) -> Real { return formula; }}
const Function functions[] = {
    FUNCTION(add, numbers, rounded, x + y),
    FUNCTION(subtract, numbers, rounded, x - y),
    FUNCTION(multiply, numbers, rounded, (x * y)),
    FUNCTION(divide, numbers, rounded, x / y),
    FUNCTION(modulo, integers | floating, 0, std::fmod(x, y)),
    FUNCTION(pow, numbers, 4, std::pow(x, y)),
    FUNCTION(minimum, ordered, 0, std::isnan(x) || x < y ? x : y),
    FUNCTION(maximum, ordered, 0, std::isnan(x) || x > y ? x : y),
    FUNCTION(less, ordered, 0, x < y),
    FUNCTION(less_equal, ordered, 0, x <= y),
    FUNCTION(equal, any_type, 0, x == y),
    FUNCTION(not_equal, any_type, 0, x != y),
    FUNCTION(logical_and, masks, 0, x != 0 && y != 0),
    FUNCTION(logical_or, masks, 0, x != 0 || y != 0),
    FUNCTION(bit_and, masks | integers, 0, int64_t(x) & int64_t(y)),
    FUNCTION(bit_or, masks | integers, 0, int64_t(x) | int64_t(y)),
    FUNCTION(bit_xor, masks | integers, 0, int64_t(x) ^ int64_t(y)),
    FUNCTION(negate, numbers, 0, -x),
    FUNCTION(logical_not, masks, 0, x == 0),
    FUNCTION(bit_not, integers, 0, -x - 1),
    FUNCTION(abs, numbers, 0, std::abs(x)),
    FUNCTION(sign, numbers, 0, std::isnan(x) ? x : (x > 0) - (x < 0)),
    FUNCTION(relu, integers | floating, 0, x < 0 ? 0 : x),
    FUNCTION(floor, floating, 0, std::floor(x)),
    FUNCTION(ceil, floating, 0, std::ceil(x)),
    FUNCTION(round, floating, 0, std::rint(x)),
    FUNCTION(sqrt, inexact, rounded, std::sqrt(x)),
    FUNCTION(rsqrt, inexact, 2, 1 / std::sqrt(x)),
    FUNCTION(exp, inexact, 2, std::exp(x)),
    FUNCTION(expm1, floating, 2, std::expm1(x)),
    FUNCTION(log, inexact, 2, std::log(x)),
    FUNCTION(log1p, floating, 2, std::log1p(x)),
    FUNCTION(sin, inexact, 3, std::sin(x)),
    FUNCTION(cos, inexact, 3, std::cos(x)),
    FUNCTION(tanh, inexact, 3, std::tanh(x)),
    FUNCTION(erf, floating, 2, std::erf(x)),
    FUNCTION(sigmoid, floating, 4, 1 / (1 + std::exp(-x))),
    FUNCTION(softplus, floating, 4, softplus_of(x, y)),
    FUNCTION(isnan, inexact, 0, std::isnan(x)),
    FUNCTION(isinf, inexact, 0, std::isinf(x)),
    FUNCTION(conj, numbers, 0, x),
    FUNCTION(real, numbers, 0, x),
    FUNCTION(imag, numbers, 0, 0),
    FUNCTION(arg, inexact, 4, std::atan2(0.0L, x)),
};
#undef FUNCTION

bool is_among(Op op, std::initializer_list<Op> ops) { return std::ranges::count(ops, op) != 0; }

Real of_integers(const Function& f, Real x, Real y, DType type) {
  const auto bits = [](Real n) { return n < 0 ? -static_cast<std::uint64_t>(-n) : static_cast<std::uint64_t>(n); };
  if (f.op == Op::multiply) return wrapped(bits(x) * bits(y), type);
  if (f.op == Op::divide || f.op == Op::modulo) {
    if (y == 0) return 0;
    return f.op == Op::modulo ? std::fmod(x, y) : wrapped(bits((x - std::fmod(x, y)) / y), type);
  }
  if (f.op != Op::pow) return wrapped(bits(f.of(x, y)), type);
  if (y < 0) return std::abs(x) == 1 ? std::pow(x, y) : 0;
  std::uint64_t power = 1;
  for (int bit = 62; bit >= 0; --bit) power *= power * ((bits(y) >> bit & 1) != 0 ? bits(x) : 1);
  return wrapped(power, type);
}

Entry of_complex(const Function& f, Number z, Number w) {
  const Entry anything{.role = Entry::unspecified};
  // clang-format off
  switch (f.op) {
    case Op::add: return Entry::of(z + w);
    case Op::subtract: return Entry::of(z - w);
    case Op::multiply: return {times(z, w), std::abs(z) * std::abs(w)};
    case Op::divide: return Entry::of(z / w);
    case Op::pow:
      if (z == Number(0)) return anything;
      return {std::pow(z, w), std::abs(std::pow(z, w)) * (1 + std::abs(w) + std::abs(w * std::log(z)))};
    case Op::equal: return Entry::of(z == w);
    case Op::not_equal: return Entry::of(z != w);
    case Op::negate: return Entry::of(-z);
    case Op::abs: return Entry::of(std::abs(z));
    case Op::sign: return Entry::of(z == Number(0) ? z : z / std::abs(z));
    case Op::sqrt: return Entry::of(std::sqrt(z));
    case Op::rsqrt: return Entry::of(Real(1) / std::sqrt(z));
    case Op::exp: return Entry::of(std::exp(z));
    case Op::log: return {std::log(z), 1 + std::abs(std::log(z))};
    case Op::sin: return Entry::of(std::sin(z));
    case Op::cos: return Entry::of(std::cos(z));
    case Op::tanh: return Entry::of(std::tanh(z));
    case Op::conj: return Entry::of(std::conj(z));
    case Op::real: return Entry::of(z.real());
    case Op::imag: return Entry::of(z.imag());
    case Op::arg: return Entry::of(std::arg(z));
    default: return Entry::of(f.of(z.real(), 0) != 0 || f.of(z.imag(), 0) != 0);
  }
  // clang-format on
}

/// The special values for which the manual says what a complex function gives.
Specials complex_specials(Op op) {
  using enum Op;
  if (is_among(op, {pow, exp, sin, cos, tanh})) return tame;
  if (is_among(op, {divide, sign, rsqrt, log, abs})) return extremes;
  return op == multiply ? nonfinite : every_special;
}

/// An input of the shape of `whole`, or of one that broadcasts to it.
Array broadcasting_input(Scene& s, const std::string& name, DType type, const Operand& whole) {
  Shape shape = shape_of(whole);
  const int64_t dropped = s.draw.rarely(name + ".broadcast", 3, (1 << whole.rank) - 1);
  for (int axis = 0; axis < 3; ++axis) shape[axis] = (dropped >> (2 - axis) & 1) != 0 ? 1 : shape[axis];
  return s.input(name, shaped(type, whole.rank, shape));
}

TEST(Property, ElementwiseFunctions) {
  check([](Scene& s) {
    const Function& f = functions[s.draw.kind("op", std::ssize(functions))];
    s.draw.note(f.name);
    const DType type = s.type("type", f.types);
    const bool is_complex = detail::is_complex(type), is_binary = f.op >= Op::add;
    s.specials = is_complex ? complex_specials(f.op) : every_special;
    s.tune("fused.wide", {1});
    const bool gives_mask = is_among(f.op, {Op::isnan, Op::isinf}) || (f.op >= Op::less && f.op <= Op::not_equal);
    const bool gives_part = is_complex && is_among(f.op, {Op::abs, Op::real, Op::imag, Op::arg});
    const Operand whole = s.any_shape(gives_mask ? DType::boolean : gives_part ? detail::real_type(type) : type);
    const Array c = s.output("c", whole, false), a = broadcasting_input(s, "a", type, whole);
    const Array b = is_binary ? broadcasting_input(s, "b", type, whole) : a;
    s.run([&] {
      const detail::Term x = detail::leaf(a);
      assign(c, is_binary ? apply(f.op, x, detail::leaf(b)) : apply(f.op, x));
    });

    const Values x = a.values(), y = b.values();
    const Limits limits = limits_of(detail::computing_type(type));
    Values expected(shape_of(whole));
    for (int64_t at = 0; at < expected.size(); ++at) {
      const Number z = x[expected.position(at)].value, w = y[expected.position(at)].value;
      Entry& entry = expected.entries[at];
      entry = is_complex                 ? of_complex(f, z, w)
              : detail::is_integer(type) ? Entry::of(of_integers(f, z.real(), w.real(), type))
                                         : Entry::of(f.of(z.real(), w.real()));
      if (f.op == Op::sigmoid && -z.real() > std::log(limits.largest)) entry.size = entry.size / limits.epsilon;
    }
    const bool rounds = f.epsilons != 0 || f.op == Op::abs || f.op == Op::sign;
    s.expect(c, expected, is_complex && rounds ? 8 : f.epsilons);
  });
}

TEST(Property, CastsAndChoices) {
  check([](Scene& s) {
    s.specials = every_special;
    const DType from = s.type("from", any_type);
    const DType to = s.type("to", detail::is_complex(from) ? complexes | masks : any_type);
    const bool chooses = s.draw.kind("where", 2) != 0;
    const Operand whole = s.any_shape(to);
    const Array c = s.output("c", whole), a = broadcasting_input(s, "a", from, whole);
    const Array mask = chooses ? broadcasting_input(s, "mask", DType::boolean, whole) : a;
    s.run([&] {
      const detail::Term value = cast(detail::leaf(a), to);
      assign(c, chooses ? where(detail::leaf(mask), value, detail::leaf(c)) : value);
    });

    const Values x = a.values(), chosen = mask.values();
    Values expected = c.values();
    for (int64_t at = 0; at < expected.size(); ++at) {
      if (chooses && chosen[expected.position(at)].value == Number(0)) continue;
      const Number z = x[expected.position(at)].value;
      const bool wraps = detail::is_integer(from) && detail::is_integer(to);
      expected.entries[at].value = wraps ? wrapped(static_cast<int64_t>(z.real()), to) : z;
    }
    s.expect(c, expected, 0);
  });
}

}  // namespace
}  // namespace gable::test::property
