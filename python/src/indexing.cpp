// Selection by indices, masks and order, and arrays that are made from their positions.
#include <gable/ordering.hpp>
#include <gable/random.hpp>

#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "bind.hpp"
#include "formula.hpp"

namespace gable::python {
namespace {

using Two = std::pair<Array, Array>;

void require_indices(const char* operation, const Array& indices) {
  require_ndim(operation, "a list of indices", indices, 1, 1);
  if (!is_integer(indices.type())) fail_type(operation, "indices are int32 or int64");
}

/// What is not wanted is None.
nb::tuple ordered(const std::string& name, const Array& a, bool by_rows, bool descending,
                  std::optional<std::int64_t> keep, bool values, bool indices) {
  // The library keeps the name for later errors.
  constexpr Named<const char*> names[] = {
      {"sort", "sort"}, {"argsort", "argsort"}, {"top_k", "top_k"}, {"bottom_k", "bottom_k"}};
  const char* operation = choose("the operation", name, names);
  require_ndim(operation, "the array", a, 2, 3);
  if (is_complex(a.type())) fail_type(operation, "complex numbers have no order");
  ValuesAndIndices found = work({a}, [&] {
    return order_lines(a.operand(), {operation, by_rows ? Per::row : Per::col,
                                     descending ? Order::descending : Order::ascending, keep, values, indices});
  });
  const auto array = [&](bool wanted, Storage& part) { return wanted ? nb::cast(Array(std::move(part))) : nb::none(); };
  return nb::make_tuple(array(values, found.values), array(indices, found.indices));
}

Two neighbours(const Array& given_queries, const Array& given_points, std::int64_t k) {
  require_ndim("nearest", "the queries", given_queries, 2, 2);
  require_ndim("nearest", "the points", given_points, 2, 2);
  const DType type = computing_type(solving_type(given_queries.type(), given_points.type()));
  const Array queries = converted("nearest", given_queries, type), points = converted("nearest", given_points, type);
  ValuesAndIndices found = work({queries, points}, [&] { return nearest(queries.operand(), points.operand(), k); });
  return {Array(std::move(found.values)), Array(std::move(found.indices))};
}

/// Counted row by row.
Array set_positions(const Array& given) {
  const Array a = given.ndim() > operand_ndim ? given.reshaped({given.size()}) : given;
  const Formula mask =
      Composition("nonzero", {{Input::of(a), DType::boolean}}, Composition::Use::at_once).formula(Composition::first);
  Storage positions = [&] {
    const Work scope(mask);
    return nonzero(mask.term);
  }();
  return Array(std::move(positions));
}

Picks picks_of(const Array& a, bool rows) { return a.ndim() == 1 ? Picks::elements : rows ? Picks::rows : Picks::cols; }

Array gathered(const Array& a, const Array& indices, bool rows) {
  require_ndim("take", "the array", a, 1, 2);
  require_indices("take", indices);
  return Array(work({a, indices}, [&] { return gather(a.operand(), {picks_of(a, rows), indices.operand()}); }));
}

void require_addable(const char* operation, const Array& from, const Array& indices, const Array& to, int least_ndim) {
  require_ndim(operation, "the output", to, least_ndim, 2);
  require_ndim(operation, "the array", from, to.ndim(), to.ndim());
  require_indices(operation, indices);
  require_alike(operation, from.operand(), to.operand());
  if (to.type() == DType::boolean) fail_type(operation, "masks cannot be added to");
  to.open_for_writing(operation);
}

void scatter_rows(const Array& values, const Array& indices, const Array& a) {
  require_addable("scatter_add_rows", values, indices, a, 1);
  work({a, values, indices},
       [&] { scatter_add(values.operand(), {picks_of(a, true), indices.operand()}, a.operand()); });
}

void add_gathered_rows(double alpha, const Array& b, const Array& indices, const Array& a) {
  require_field("gather_add_rows", a.type());
  require_addable("gather_add_rows", b, indices, a, 2);
  work({a, b, indices}, [&] { gather_add_rows({alpha}, b.operand(), indices.operand(), a.operand()); });
}

/// `build(like)` for a term of the shape. It takes no memory while it is pending, which it is up to three dimensions.
template <class Build>
Array from_positions(const Extents& shape, std::optional<std::string_view> device, const Build& build) {
  const Extents folded = std::ssize(shape) > operand_ndim ? Extents{element_count(shape)} : shape;
  element_count(shape);
  const Term like = shape_only("positions", shape_from(DType::int64, folded), device_named(device));
  const Array a(Formula{.term = build(like), .ndim = static_cast<int>(folded.size()), .operations = 8});
  return folded == shape ? a : a.reshaped(shape);
}

}  // namespace

void bind_indexing(nb::module_& module) {
  using Name = std::optional<std::string_view>;
  module.def("ordered", ordered, nb::arg("name"), nb::arg("a"), nb::arg("by_rows"), nb::arg("descending"), any("keep"),
             nb::arg("values"), nb::arg("indices"));
  module.def("nearest", neighbours);
  module.def("nonzero", set_positions);
  module.def("gather", gathered);
  module.def("scatter_add_rows", scatter_rows);
  module.def("gather_add_rows", add_gathered_rows);
  module.def(
      "positions", [](std::int64_t count, Name device) { return from_positions({count}, device, flat_index); },
      nb::arg("count"), any("device"));
  module.def(
      "draw",
      [](bool normal, const Extents& shape, std::string_view type, Name device, std::uint64_t seed,
         std::uint64_t first) {
        if (!is_real(type_named(type))) fail_type("Generator", "random numbers are float32 or float64; use astype");
        return from_positions(shape, device, [&](const Term& like) {
          return random_like(normal ? Op::normal : Op::uniform, type_named(type), like, seed, first);
        });
      },
      nb::arg("normal"), nb::arg("shape"), nb::arg("type"), any("device"), nb::arg("seed"), nb::arg("first"));
  module.def(
      "permutation",
      [](std::int64_t size, Name name, std::uint64_t seed, std::uint64_t first) {
        const Device device = device_named(name);
        return Array(work(Touched{device}, [&] { return random_permutation(size, seed, first, device); }));
      },
      nb::arg("size"), any("device"), nb::arg("seed"), nb::arg("first"));
}

}  // namespace gable::python
