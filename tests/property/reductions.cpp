// Reductions, and the operations along lines.
#include <gable/error.hpp>

#include "property/scene.hpp"
#include "support/checks.hpp"

namespace gable::test::property {
namespace {

using detail::Axes;
using detail::Reducer;
using Line = std::vector<Entry>;

Axes draw_axes(Scene& s, int rank) {
  constexpr Axes options[] = {detail::all_axes, detail::reduced_axes(Per::row), detail::reduced_axes(Per::col),
                              detail::reduced_axes(Per::item)};
  return options[s.draw.below("per", rank + 1)];
}

/// The elements that go together, row by row, and an array with one entry for each such line.
struct Lines {
  Values results;
  std::vector<Line> lines;

  Lines(const Values& a, Axes axes)
      : results({(axes & 1) != 0 ? 1 : a.shape[0], (axes & 2) != 0 ? 1 : a.shape[1], (axes & 4) != 0 ? 1 : a.shape[2]}),
        lines(results.size()) {
    for (int64_t at = 0; at < a.size(); ++at) lines[results.index(a.position(at))].push_back(a.entries[at]);
  }
};

DType summed_as(DType type) { return detail::is_inexact(type) ? type : DType::int64; }

Entry sum_of(const Line& line, DType type) {
  Entry sum;
  for (const Entry& x : line) sum = added(sum, x, summed_as(type));
  return sum;
}

Entry mean_of(const Line& line) {
  const Entry sum = sum_of(line, DType::float64);
  const auto count = static_cast<Real>(line.size());
  return {{sum.value.real() / count, line.empty() ? 0 : sum.value.imag() / count}, sum.size / count};
}

/// The first NaN, or else the first largest of `sign` times the elements.
int64_t position_of_largest(const Line& line, Real sign) {
  int64_t best = 0;
  for (int64_t at = 0; at < std::ssize(line); ++at) {
    if (std::isnan(line[at].value.real())) return at;
    if (sign * line[at].value.real() > sign * line[best].value.real()) best = at;
  }
  return best;
}

/// The largest element, and the logarithm of the sum of exp(x - largest).
std::pair<Real, Real> exponentials_of(const Line& line) {
  const Real top = line.empty() ? -INFINITY : line[position_of_largest(line, 1)].value.real();
  Real sum = 0;
  for (const Entry& x : line) sum += std::exp(x.value.real() - top);
  return {top, std::isinf(top) ? 0 : std::log(sum)};
}

Entry reduced(Reducer reducer, const Line& line, DType type, Real ddof) {
  if (reducer == Reducer::sum) return sum_of(line, type);
  if (reducer == Reducer::mean) return mean_of(line);
  if (reducer == Reducer::logsumexp) {
    const auto [top, rest] = exponentials_of(line);
    return {top + rest, 1 + std::abs(top) + rest};
  }
  if (reducer == Reducer::any || reducer == Reducer::all) {
    const auto set = std::ranges::count_if(line, [](const Entry& x) { return x.value != Number(0); });
    return {reducer == Reducer::any ? set > 0 : set == std::ssize(line)};
  }
  if (reducer == Reducer::variance || reducer == Reducer::norm) {
    const Number centre = reducer == Reducer::norm ? 0 : mean_of(line).value;
    Real squares = 0, size = 0;
    for (const Entry& x : line) {
      const Number gap = x.value - centre;
      squares += gap.real() * gap.real() + gap.imag() * gap.imag();
      size += std::abs(gap) * (std::abs(gap) + x.size);
    }
    if (reducer == Reducer::norm) return Entry::of(std::sqrt(squares));
    const Real divisor = std::max(static_cast<Real>(line.size()) - ddof, 0.0L);
    return {squares / divisor, size / divisor};
  }
  const int64_t best = position_of_largest(line, reducer == Reducer::min || reducer == Reducer::argmin ? -1 : 1);
  return reducer == Reducer::min || reducer == Reducer::max ? Entry{line[best].value} : Entry::of(best);
}

DType type_of_result(Reducer reducer, DType type) {
  using enum Reducer;
  if (reducer == any || reducer == all) return DType::boolean;
  if (reducer == argmin || reducer == argmax) return DType::int64;
  if (reducer == min || reducer == max) return detail::computing_type(type);
  if (!detail::is_inexact(type)) return reducer == sum ? DType::int64 : DType::float64;
  return reducer == sum || reducer == mean ? detail::computing_type(type) : detail::real_type(type);
}

TEST(Property, Reductions) {
  check([](Scene& s) {
    const auto reducer = static_cast<Reducer>(s.draw.position_among(
        "op", {"sum", "mean", "variance", "min", "max", "argmin", "argmax", "norm", "any", "all", "logsumexp"}));
    const bool compares = reducer >= Reducer::min && reducer <= Reducer::argmax;
    const DType type = s.type("type", compares || reducer == Reducer::logsumexp ? ordered : any_type);
    // Whether a sum overflows depends on its order.
    s.specials = reducer == Reducer::sum || reducer == Reducer::variance ? nonfinite : every_special;
    s.tune("fused.wide", {1});
    const Array a = s.input("a", s.any_shape(type));
    const Axes axes = draw_axes(s, a.layout.rank);
    const int64_t ddof = reducer == Reducer::variance ? s.draw.rarely("ddof", 2) : 0;

    Lines expected(a.values(), axes);
    const auto result = [&] { return reduce(reducer, detail::leaf(a), axes, static_cast<double>(ddof)); };
    if (compares && a.layout.empty() && !expected.lines.empty()) {
      return require(throws<ShapeError>(result), "no elements to choose from, and no ShapeError");
    }
    for (int64_t at = 0; at < expected.results.size(); ++at) {
      expected.results.entries[at] = reduced(reducer, expected.lines[at], type, ddof);
    }
    const detail::Term actual = result();
    const Operand made = detail::stored(actual);
    require(made.size() == expected.results.size(), "the result has " + detail::shape_text(made) + " elements");
    s.expect(made, type_of_result(reducer, type), reshaped(expected.results, shape_of(made)), compares ? 0 : 16);
  });
}

Line along(detail::LineOp op, Line line, DType type) {
  if (op == detail::LineOp::cumsum) {
    for (std::size_t at = 1; at < line.size(); ++at) line[at] = added(line[at - 1], line[at], summed_as(type));
    return line;
  }
  const auto [top, rest] = exponentials_of(line);
  for (Entry& x : line) {
    const Real log = x.value.real() - top - rest, size = 1 + std::abs(log);
    x = op == detail::LineOp::log_softmax ? Entry{log, size}
                                          : Entry{std::exp(log), std::isinf(log) ? 0 : std::exp(log) * size};
    if (top == INFINITY) x.role = Entry::unspecified;
  }
  return line;
}

TEST(Property, OperationsAlongLines) {
  check([](Scene& s) {
    const auto op = static_cast<detail::LineOp>(s.draw.position_among("op", {"softmax", "log_softmax", "cumsum"}));
    const bool sums = op == detail::LineOp::cumsum;
    const DType type = s.type("type", sums ? any_type : floating);
    s.specials = sums ? nonfinite : every_special;
    const Operand whole = s.any_shape(summed_as(type));
    const Array c = s.output("c", whole, false), a = s.input("a", shaped(type, whole.rank, shape_of(whole)));
    const Axes axes = draw_axes(s, whole.rank);
    s.run([&] { assign(c, along_lines(op, detail::leaf(a), axes)); });

    Values expected = a.values();
    Lines parts(expected, axes);
    int64_t length = 0;
    for (Line& line : parts.lines) {
      line = along(op, line, type);
      length = std::ssize(line);
    }
    for (int64_t at = expected.size() - 1; at >= 0; --at) {
      Line& line = parts.lines[parts.results.index(expected.position(at))];
      expected.entries[at] = line.back();
      line.pop_back();
    }
    s.expect(c, expected, !sums ? 16 : detail::is_inexact(type) ? for_running_sum_of(length, type) : 0);
  });
}

}  // namespace
}  // namespace gable::test::property
