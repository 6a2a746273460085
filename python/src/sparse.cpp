// What `gable.CsrMatrix` holds.
#include <nanobind/stl/pair.h>

#include "bind.hpp"

namespace gable::python {
namespace {

using Shape = std::pair<std::int64_t, std::int64_t>;
constexpr const char* sparse_name = "CsrMatrix";

void require_entry_type(DType type) {
  if (is_half(type)) fail_type(sparse_name, std::string("holds no ") + name_of(type) + "; use astype");
}

Sparse from_lists(bool triplets, Shape shape, const Array& outer, const Array& inner, const Array& values) {
  const std::vector<Array> lists{outer, inner, values};
  for (const Array& list : lists) require_ndim(sparse_name, "each list", list, 1, 1);
  if (!is_integer(outer.type()) || !is_integer(inner.type())) fail_type(sparse_name, "indices are int32 or int64");
  require_entry_type(values.type());
  Sparse result{};
  const bool borrows = work(Touched{values.device(), lists}, [&] {
    const SparseArrays arrays{triplets ? SparseFormat::coo : SparseFormat::csr,
                              shape.first,
                              shape.second,
                              outer.operand(),
                              inner.operand(),
                              values.operand()};
    try {
      if (!triplets) result.csr = std::make_shared<Csr>(wrap_csr(arrays));
    } catch (const ArgumentError&) {  // NOLINT(bugprone-empty-catch): building sorts them, or else says what is wrong
    }
    if (result.csr) return true;
    result.csr = std::make_shared<Csr>(build_csr(sparse_name, arrays));
    return false;
  });
  if (borrows) result.borrowed = lists;
  return result;
}

Sparse from_object(nb::handle object) {
  const Matrix given = as_matrix(sparse_name, object);
  if (const auto* sparse = std::get_if<Sparse>(&given)) return *sparse;
  if (std::holds_alternative<Packed>(given)) fail_type(sparse_name, "takes a packed matrix's to_dense()");
  const auto& a = std::get<Array>(given);
  require_ndim(sparse_name, "a dense matrix", a, 2, 2);
  require_entry_type(a.type());
  return Sparse::owning(work({a}, [&] { return from_dense(a.operand()); }));
}

/// The offsets (0), columns (1) or values (2). Those of a transpose are worked out, so writing them would be lost.
Array list_of(const Sparse& a, int which) {
  if (!a.transposed && !a.borrowed.empty()) {
    const Array& list = a.borrowed.at(which);
    return which == 2 ? list : list.read_only_view();
  }
  const auto csr = a.transposed ? work(a.touched(), [&] { return Sparse::owning(transpose(*a.csr)).csr; }) : a.csr;
  const std::int64_t bytes = csr->offsets().bytes() + csr->columns().bytes() + csr->values().bytes();
  if (which != 2 || a.transposed) {
    const Operand list = which == 0 ? csr->offsets() : which == 1 ? csr->columns() : csr->values();
    return Array::inside(csr, bytes, Strided::of(list, 1)).read_only_view();
  }
  if (!*a.values) *a.values = Array::inside(csr, bytes, Strided::of(csr->lend_values(), 1));
  return **a.values;
}

}  // namespace

void bind_sparse(nb::module_& module) {
  nb::class_<Sparse> sparse(module, "Sparse");
  bind_sparse_algebra(module, sparse);
  sparse.def_static("from_lists", from_lists)
      .def_static("of", from_object, any("matrix"))
      .def("shape", [](const Sparse& a) { return Shape(a.operand().rows(), a.operand().cols()); })
      .def("entries", [](const Sparse& a) { return a.csr->entries(); })
      .def("type", [](const Sparse& a) { return name_of(a.csr->type()); })
      .def("device", [](const Sparse& a) { return a.csr->device().name(); })
      .def("list", list_of)
      .def("transposed", [](const Sparse& a) { return Sparse{a.csr, a.borrowed, !a.transposed, a.values}; })
      .def("to_dense", [](const Sparse& a) { return Array(work(a.touched(), [&] { return to_dense(a.operand()); })); })
      .def("copy",
           [](const Sparse& a, std::string_view device) {
             const Device target = Device::parse(device);
             const Work scope(a.csr->device().is_cpu() ? with_objects(target, a.borrowed) : a.touched());
             return Sparse::owning(copy_csr(a.operand(), target));
           })
      .def("with_values", [](const Sparse& a, const Array& values) {
        std::vector<Array> arrays = a.borrowed;
        arrays.push_back(values);
        const Work scope(with_objects(values.device(), arrays));
        return Sparse{std::make_shared<Csr>(with_values(*a.csr, values.operand())), a.borrowed, a.transposed};
      });
}

}  // namespace gable::python
