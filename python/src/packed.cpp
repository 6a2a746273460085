// What `gable.SymmetricPacked` and `gable.TriangularPacked` hold.
#include "arguments.hpp"
#include "bind.hpp"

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

Array lower_elements(const Array& a) {
  require_ndim("from_dense", "the matrix", a, 2, 2);
  require_packable("from_dense", a.type());
  return Array(work({a}, [&] { return pack(a.operand()); }));
}

void update_packed(const Packed& p, double alpha, const Array& x, const std::optional<Array>& y) {
  constexpr const char* operation = "rank_update";
  require_ndim(operation, "x", x, 1, y ? 1 : 2);
  Operand like = x.operand();
  if (!y && like.type == DType::float32) like.type = p.elements.type();  // float input may add up in double
  require_alike(operation, like, p.elements.operand());
  if (y) {
    require_ndim(operation, "y", *y, 1, 1);
    require_alike(operation, x.operand(), y->operand());
  }
  p.elements.open_for_writing(operation);
  const Work scope({p.elements, x, y.value_or(x)});
  if (y) return spr2({alpha}, x.operand(), y->operand(), p.operand());
  x.ndim() == 1 ? spr({alpha}, x.operand(), p.operand()) : syrk({alpha}, x.operand(), {1}, p.operand());
}

void require_regular(const Packed& p) {
  const Term diagonal = cast(leaf(diagonal_of(p.operand())), DType::boolean);
  bool regular = true;
  read_scalar(reduce(Reducer::all, diagonal, all_axes), &regular);
  if (!regular) throw NumericalError("solve: the matrix is singular: its diagonal has a zero");
}

Array solve_packed(const Packed& p, const Array& b) {
  require_ndim("solve", "b", b, 1, 2);
  require_alike("solve", p.elements.operand(), b.operand());
  const Array x = b.copy(b.device());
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
