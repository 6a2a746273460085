// What `gable.SymmetricPacked` and `gable.TriangularPacked` hold.
#include <gable/detail/factor.hpp>

#include "bind.hpp"
#include "promotion.hpp"

namespace gable::python {
namespace {

void require_packable(const char* operation, DType type) {
  if (!is_real(type)) fail_type(operation, std::string("a packed matrix is float32 or float64, not ") + name_of(type));
}

Packed over_elements(const Array& elements, bool triangular, bool transposed) {
  require_ndim("packed", "the list of elements", elements, 1, 1);
  require_packable("packed", elements.type());
  return {elements, packed_order(elements.computed().size()), triangular ? Packing::triangular : Packing::symmetric,
          transposed};
}

Array lower_elements(const Array& given) {
  require_ndim("from_dense", "the matrix", given, 2, 2);
  require_packable("from_dense", inexact_type(given.type()));
  const Array a = converted("from_dense", given, inexact_type(given.type()));
  return Array(work({a}, [&] { return pack(a.operand()); }));
}

void update_packed(const Packed& p, double alpha, const Array& given_x, const std::optional<Array>& given_y) {
  constexpr const char* operation = "rank_update";
  const auto as_update = [&](const char* name, const Array& a) {
    require_ndim(operation, name, a, 1, given_y ? 1 : 2);
    require_one_device(operation, a.operand(), p.elements.operand());
    const bool adds_up_wider = !given_y && a.type() == DType::float32;
    return adds_up_wider ? a : converted(operation, a, p.elements.type());
  };
  const Array x = as_update("x", given_x);
  const std::optional<Array> y = given_y ? std::optional(as_update("y", *given_y)) : std::nullopt;
  p.elements.open_for_writing(operation);
  const Work scope({p.elements, x, y.value_or(x)});
  if (y) return spr2({alpha}, x.operand(), y->operand(), p.operand());
  x.ndim() == 1 ? spr({alpha}, x.operand(), p.operand()) : syrk({alpha}, x.operand(), {1}, p.operand());
}

/// As a dense triangle is judged: by its diagonal.
void require_regular(const Packed& p) {
  const Term diagonal = leaf(diagonal_of(p.operand()));
  const Term not_finite = apply(Op::logical_or, apply(Op::isnan, diagonal), apply(Op::isinf, diagonal));
  const Term status = where(not_finite, constant(2), where(diagonal, constant(0), constant(1)));
  if (p.n > 0) require_solved(Task::solve, reduce(Reducer::max, status, all_axes), false);
}

Array solve_packed(const Packed& given, const Array& b) {
  require_ndim("solve", "b", b, 1, 2);
  require_one_device("solve", given.elements.operand(), b.operand());
  const DType type = solving_type(given.elements.type(), b.type());
  require_packable("solve", type);
  const Packed p = std::get<Packed>(converted("solve", Matrix(given), type));
  const Array x = b.type() == type ? b.copy(b.device()) : converted("solve", b, type);
  work({p.elements}, [&] {
    require_regular(p);
    x.ndim() == 1 ? tpsv(p.operand(), x.operand()) : trsm({1}, p.operand(), x.operand());
  });
  return x;
}

}  // namespace

void bind_packed(nb::module_& module) {
  nb::class_<Packed>(module, "Packed")
      .def_static("over", over_elements)
      .def_static("pack", lower_elements)
      .def_ro("elements", &Packed::elements, nb::rv_policy::copy)
      .def_ro("n", &Packed::n)
      .def_ro("transposed", &Packed::transposed)
      .def("triangular", [](const Packed& p) { return p.packing == Packing::triangular; })
      .def("to_dense", [](const Packed& p) { return Array(work({p.elements}, [&] { return unpack(p.operand()); })); })
      .def("update", update_packed, nb::arg("alpha"), nb::arg("x"), any("y"))
      .def("solve", solve_packed);
}

}  // namespace gable::python
