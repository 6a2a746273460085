#include "property/values.hpp"

#include <cstdio>
#include <cstring>

namespace gable::test::property {
namespace {

/// Calls `visit` with a zero of the type, or of its parts' type.
template <class Visit>
auto with_part(DType type, const Visit& visit) {
  if (type == DType::boolean) return visit(false);
  if (type == DType::int32) return visit(std::int32_t{});
  if (type == DType::int64) return visit(int64_t{});
  if (type == DType::float16) return visit(half{});
  if (type == DType::bfloat16) return visit(bfloat16{});
  return detail::real_type(type) == DType::float32 ? visit(0.0F) : visit(0.0);
}

template <class T>
Real widened(T x) {
  return static_cast<detail::Computing<T>>(x);
}

Real converted_part(Real x, DType type) {
  if (!detail::is_integer(type)) return with_part(type, [&](auto zero) { return widened(decltype(zero)(x)); });
  const Real largest = limits_of(type).largest;
  return std::isnan(x) ? 0 : std::clamp(std::trunc(x), -largest - 1, largest);
}

bool same(Real a, Real b) { return a == b || (std::isnan(a) && std::isnan(b)); }

bool is_close(Number actual, const Entry& expected, DType type, Real epsilons) {
  const Number rounded = converted(expected.value, type);
  if (same(actual.real(), rounded.real()) && same(actual.imag(), rounded.imag())) return true;
  if (epsilons == 0 || !detail::is_inexact(type)) return false;
  if (!is_finite(expected.value)) return detail::is_complex(type) && !is_finite(actual);

  // A sum of k terms, whose bound is √k, can lose to underflow k times.
  const Limits computed = limits_of(detail::computing_type(type)), stored = limits_of(type);
  const Real length = std::abs(expected.value);
  Real bound = epsilons * (computed.epsilon * expected.size + 4 * epsilons * computed.smallest);
  if (detail::is_half(type)) bound += (stored.epsilon * (length + bound) + stored.smallest) / 2;
  if (is_finite(actual)) return std::abs(actual - expected.value) <= bound;
  return length + bound > stored.largest && (detail::is_complex(type) || actual.real() * expected.value.real() > 0);
}

std::string text_of(Number z) {
  char text[80];
  std::snprintf(text, sizeof text, z.imag() == 0 ? "%.19Lg" : "%.17Lg%+.17Lgi", z.real(), z.imag());
  return text;
}

std::string text_of(Shape s) {
  return '(' + std::to_string(s[0]) + ", " + std::to_string(s[1]) + ", " + std::to_string(s[2]) + ')';
}

void require_same_shape(const std::string& what, const Values& actual, const Values& expected) {
  require(actual.shape == expected.shape,
          what + " has the shape " + text_of(actual.shape) + ", not " + text_of(expected.shape));
}

/// Calls `change(entry, item, row, column)` for each entry.
template <class Change>
Values changed(Values a, const Change& change) {
  for (int64_t at = 0; at < a.size(); ++at) {
    const auto [item, i, j] = a.position(at);
    change(a.entries[at], item, i, j);
  }
  return a;
}

}  // namespace

void require(bool holds, const std::string& what) {
  if (!holds) throw Violation(what);
}

Shape Values::position(int64_t index) const {
  return {index / shape[2] / shape[1], index / shape[2] % shape[1], index % shape[2]};
}

int64_t Values::index(Shape position) const {
  int64_t at = 0;
  for (int axis = 0; axis < 3; ++axis) at = at * shape[axis] + (shape[axis] == 1 ? 0 : position[axis]);
  return at;
}

Limits limits_of(DType type) {
  return with_part(type, [](auto zero) {
    using Of = std::numeric_limits<decltype(zero)>;
    return Limits{widened(Of::epsilon()), widened(Of::denorm_min()), widened(Of::max())};
  });
}

bool is_finite(Number z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); }

Number times(Number a, Number b) {
  if (a.imag() == 0 && b.imag() == 0) return a.real() * b.real();
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

Real wrapped(std::uint64_t bits, DType type) {
  return type == DType::int32 ? static_cast<std::int32_t>(bits) : static_cast<int64_t>(bits);
}

Entry added(const Entry& sum, const Entry& x, DType type) {
  if (detail::is_inexact(type)) return {sum.value + x.value, sum.size + x.size};
  const auto bits = [](const Entry& n) { return static_cast<std::uint64_t>(static_cast<int64_t>(n.value.real())); };
  return {wrapped(bits(sum) + bits(x), type)};
}

Number converted(Number z, DType type) {
  if (type == DType::boolean) return z != Number(0) ? 1 : 0;
  return {converted_part(z.real(), type), detail::is_complex(type) ? converted_part(z.imag(), type) : 0};
}

Number load(const std::byte* element, DType type) {
  if (type == DType::boolean) return static_cast<int>(*element);  // so that a byte other than 0 or 1 shows
  return with_part(type, [&](auto zero) {
    decltype(zero) parts[2] = {zero, zero};
    std::memcpy(parts, element, detail::size_of(type));
    return Number(widened(parts[0]), widened(parts[1]));
  });
}

void store(std::byte* element, DType type, Number z) {
  z = converted(z, type);
  with_part(type, [&](auto zero) {
    const decltype(zero) parts[2] = {decltype(zero)(z.real()), decltype(zero)(z.imag())};
    std::memcpy(element, parts, detail::size_of(type));
  });
}

Values identity(int64_t n) { return with_unit_diagonal(Values({1, n, n})); }

Values transposed(const Values& a) {
  return changed(Values({a.shape[0], a.shape[2], a.shape[1]}),
                 [&](Entry& entry, int64_t item, int64_t i, int64_t j) { entry = a[{item, j, i}]; });
}

Values conjugated(Values a) {
  for (Entry& entry : a.entries) entry.value = std::conj(entry.value);
  return a;
}

Values reshaped(Values a, Shape shape) {
  a.shape = shape;
  return a;
}

Values item_of(const Values& a, int64_t item) {
  return changed(Values({1, a.shape[1], a.shape[2]}),
                 [&](Entry& entry, int64_t, int64_t i, int64_t j) { entry = a[{item, i, j}]; });
}

Values triangle(Values a, bool lower, bool strict) {
  return changed(std::move(a), [&](Entry& entry, int64_t, int64_t i, int64_t j) {
    if (i == j ? strict : (j < i) != lower) entry = {.role = Entry::absent};
  });
}

Values with_unit_diagonal(Values a) {
  return changed(std::move(a), [](Entry& entry, int64_t, int64_t i, int64_t j) {
    if (i == j) entry = Entry::of(1);
  });
}

Values mirrored(Values a, bool hermitian) {
  const Values across = hermitian ? adjoint(a) : transposed(a);
  for (int64_t at = 0; at < a.size(); ++at) {
    if (a.entries[at].role == Entry::absent) a.entries[at] = across.entries[at];
  }
  return hermitian ? with_real_diagonal(std::move(a)) : a;
}

Values with_real_diagonal(Values a) {
  return changed(std::move(a), [](Entry& entry, int64_t, int64_t i, int64_t j) {
    if (i != j) return;
    entry.value = entry.value.real();
    if (!std::isfinite(entry.size)) entry.size = std::abs(entry.value);
  });
}

Values dominant(Values a) {
  const Real more = 1 + 2 * std::max(one_norm(a), one_norm(transposed(a)));
  return changed(std::move(a), [&](Entry& entry, int64_t, int64_t i, int64_t j) {
    if (i == j) entry = Entry::of(entry.value + more);
  });
}

Values product(const Values& a, const Values& b) {
  const Values columns = transposed(b);
  const Shape shape{a.shape[0] == 1 ? b.shape[0] : a.shape[0], a.shape[1], b.shape[2]};
  return changed(Values(shape, {.role = Entry::absent}), [&](Entry& sum, int64_t item, int64_t i, int64_t j) {
    const Entry* x = a.entries.data() + a.index({item, i, 0});
    const Entry* y = columns.entries.data() + columns.index({item, j, 0});
    for (int64_t k = 0; k < a.shape[2]; ++k) {
      if (x[k].role == Entry::absent || y[k].role == Entry::absent) continue;
      sum = {sum.value + times(x[k].value, y[k].value), sum.size + x[k].size * y[k].size};
    }
  });
}

Values scaled(Number alpha, Values a) {
  const Real length = std::abs(alpha);
  for (Entry& entry : a.entries) entry = {times(alpha, entry.value), length * entry.size, entry.role};
  return a;
}

Values combined(Number alpha, const Values& a, Number beta, const Values& b) {
  const Values first = alpha == Number(0) ? Values(a.shape) : scaled(alpha, a);
  return changed(beta == Number(0) ? Values(b.shape) : scaled(beta, b),
                 [&](Entry& sum, int64_t item, int64_t i, int64_t j) {
                   const Entry& term = first[{item, i, j}];
                   const bool is_known = sum.role != Entry::unspecified && term.role != Entry::unspecified;
                   sum = {sum.value + term.value, sum.size + term.size, is_known ? Entry::number : Entry::unspecified};
                 });
}

Values filled(Values a) {
  for (Entry& entry : a.entries) entry.role = entry.role == Entry::absent ? Entry::number : entry.role;
  return a;
}

Real one_norm(const Values& a) {
  Values sums({a.shape[0], 1, a.shape[2]});
  for (int64_t at = 0; at < a.size(); ++at) sums[a.position(at)].size += std::abs(a.entries[at].value);
  Real largest = 0;
  for (const Entry& sum : sums.entries) largest = std::isnan(sum.size) ? sum.size : std::max(largest, sum.size);
  return largest;
}

Real for_running_sum_of(int64_t terms, DType type) {
  return 4 + static_cast<Real>(terms) / 2 * limits_of(DType::float64).epsilon /
                 limits_of(detail::computing_type(type)).epsilon;
}

void require_close(const std::string& what, const Values& actual, const Values& expected, DType type, Real epsilons) {
  require_same_shape(what, actual, expected);
  for (int64_t at = 0; at < actual.size(); ++at) {
    const Entry& wanted = expected.entries[at];
    if (wanted.role != Entry::number || is_close(actual.entries[at].value, wanted, type, epsilons)) continue;
    throw Violation(what + " at " + text_of(actual.position(at)) + " is " + text_of(actual.entries[at].value) +
                    ", not " + text_of(wanted.value) + " to within " + text_of(epsilons) + " ε of " +
                    text_of(wanted.size));
  }
}

void require_residual(const std::string& what, const Values& actual, const Values& expected, DType type, Real scale) {
  require_same_shape(what, actual, expected);
  const Real residual = one_norm(combined(1, actual, -1, expected)), unit = limits_of(type).epsilon * scale;
  require(residual <= 30 * unit, "the residual of " + what + " is " + text_of(residual / unit) + " times its scale");
}

}  // namespace gable::test::property
