// Copies within and between devices, gathers and scatters.
#include <gable/indexing.hpp>

#include <gtest/gtest.h>

#include "property/scene.hpp"

namespace gable::test::property {
namespace {

TEST(Property, Copies) {
  check([](Scene& s) {
    s.specials = every_special;
    const std::string op = s.draw.kind("op", {"copy_from", "to", "fill", "resize"});
    const Operand whole = s.any_shape(s.type("type", any_type));
    const auto side = [&](const char* name) { return s.draw.rarely(name, 3) != 0 ? Device::cpu() : default_device(); };
    const Device to = side("to_host"), from = op == "resize" ? to : side("from_host");
    s.device = to;
    const Array c = op == "copy_from" || op == "fill" ? s.output("c", whole, false) : Array{};
    if (op == "fill") {
      std::byte element[16];
      const Entry value = s.random("value", vector_of(whole.type, 1)).entries[0];
      store(element, whole.type, value.value);
      s.run([&] { detail::fill(c, element); });
      return s.expect(c, Values(shape_of(whole), value), 0);
    }
    s.device = from;
    const Array a = s.input("a", whole);
    const Values x = a.values();
    if (op == "copy_from") {
      s.run([&] { detail::transfer("copy_from", c, a); });
      return s.expect(c, x, 0);
    }

    const Placement where{.device = to, .layout = static_cast<Layout>(s.draw.below("layout", 2))};
    if (op == "to") return s.expect(detail::allocate_copy(a, where).operand, whole.type, x, 0);
    Shape shape = x.shape;
    for (int axis = 3 - whole.rank; axis < 3; ++axis) {
      shape[axis] = std::max<int64_t>(shape[axis] + s.draw.below("growth" + std::to_string(axis), 5) - 2, 0);
    }
    Values expected(shape);
    for (int64_t at = 0; at < x.size(); ++at) {
      if (std::ranges::equal(x.position(at), shape, std::less())) expected[x.position(at)] = x.entries[at];
    }
    s.expect(detail::allocate_resized(a, shaped(whole.type, whole.rank, shape), where).operand, whole.type, expected,
             0);
  });
}

/// `count` indices under `end`, some of them -1. They may be few and repeat often.
Array draw_indices(Scene& s, const std::string& name, int64_t count, int64_t end) {
  const DType type = s.type(name + ".type", integers);
  const int64_t range = s.draw.rarely("crowded", 3) != 0 ? std::min<int64_t>(end, 2) : end;
  std::uint64_t state = s.draw.below(name + ".seed", 256);
  Values indices({1, 1, count});
  for (Entry& index : indices.entries) index.value = static_cast<Real>(next_bits(state) % (range + 1)) - 1;
  return s.input(name, vector_of(type, count), indices);
}

TEST(Property, GathersAndScatters) {
  check([](Scene& s) {
    const bool gathers = s.draw.kind("op", {"gather", "scatter_add"}) == "gather";
    const std::string picks = s.draw.kind("picks", {"rows", "cols", "vector", "pairs"});
    const DType type = s.type("type", gathers ? any_type : numbers);
    s.specials = gathers ? every_special : nonfinite;
    const std::vector<int64_t> sizes = s.draw.sizes({"count", "width"}, 8);
    const bool by_lines = picks == "rows" || picks == "cols";
    const int64_t count = sizes[0], width = sizes[1], end = s.draw.size("end", 16384 / std::max<int64_t>(width, 1) + 2);

    // The reference sees whatever is picked as rows, or as elements of a matrix.
    const auto lying = [&](int64_t lines) {
      return picks == "cols" ? matrix_of(type, width, lines) : matrix_of(type, lines, width);
    };
    const Operand whole = picks == "vector" ? vector_of(type, end) : lying(end);
    const Operand picked = by_lines ? lying(count) : vector_of(type, count);
    const Array out = s.output("out", gathers ? picked : whole, !gathers), in = s.input("in", gathers ? whole : picked);
    const Array rows = draw_indices(s, "indices", count, end);
    if (picks == "pairs") s.keep_apart();
    const Array cols = picks == "pairs" ? draw_indices(s, "cols", count, width) : rows;
    s.run([&] {
      const Operand first = rows, second = cols;
      const auto how = !by_lines         ? detail::Picks::elements
                       : picks == "rows" ? detail::Picks::rows
                                         : detail::Picks::cols;
      const detail::Selection selection{how, first, picks == "pairs" ? &second : nullptr};
      gathers ? detail::gather(in, selection, out) : detail::scatter_add(in, selection, out);
    });

    const auto as_rows = [&](const Values& a) { return picks == "rows" ? a : transposed(a); };
    const auto whole_seen = [&](const Values& a) { return picks == "pairs" ? a : as_rows(a); };
    const Values source = gathers ? whole_seen(in.values()) : as_rows(in.values());
    Values expected = gathers ? as_rows(Values(shape_of(picked))) : whole_seen(out.values());
    const Values first = rows.values(), second = cols.values();
    for (int64_t k = 0; k < count; ++k) {
      for (int64_t j = 0; j < (by_lines ? width : 1); ++j) {
        const Shape place{0, static_cast<int64_t>(first.entries[k].value.real()),
                          picks == "pairs" ? static_cast<int64_t>(second.entries[k].value.real()) : j};
        if (place[1] < 0 || place[2] < 0) continue;
        Entry& target = gathers ? expected[{0, k, j}] : expected[place];
        target = gathers ? source[place] : added(target, source[{0, k, j}], type);
      }
    }
    s.expect(out, gathers ? as_rows(expected) : whole_seen(expected),
             gathers || detail::is_integer(type) ? 0 : for_running_sum_of(count, type));
  });
}

}  // namespace
}  // namespace gable::test::property
