// Factorizations and direct solves.
#include <gable/detail/factor.hpp>

#include "arguments.hpp"
#include "bind.hpp"

namespace gable::python {
namespace {

/// Shared with the views of its parts.
struct Factors {
  std::shared_ptr<const Factored> factored;
  std::vector<Array> borrowed;  ///< the user's triangle, if that is all there is

  const Operand& matrix() const { return factored->matrix.operand; }
  Array part(const Storage& storage, int ndim) const { return {storage.operand, ndim, factored, true}; }
  /// `ndim` is for a matrix; a batch gives one more.
  Array result(Storage (*front)(const Factored&), int ndim) const {
    return {work(borrowed, [&] { return front(*factored); }), ndim + matrix().rank - 2};
  }
};

void require_operand(const char* operation, const Array& a, int most_ndim) {
  require_ndim(operation, "the matrix", a, 2, most_ndim);
  require_field(operation, a.type());
}

Factors factors_of(const char* operation, bool cholesky, const Array& a) {
  require_operand(operation, a, 3);
  const Work scope({a});
  return {std::make_shared<Factored>(factor(cholesky ? FactorKind::cholesky : FactorKind::lu, a.operand()))};
}

Factors triangle_in(const Array& a, std::string_view side) {
  constexpr Named<Triangle> sides[] = {{"lower", Triangle::lower}, {"upper", Triangle::upper}};
  require_operand("solve", a, 3);
  const Triangle triangle = choose("triangle", side, sides);
  return {work({a}, [&] { return std::make_shared<Factored>(factor(TriangularOperand{a.operand(), triangle})); }), {a}};
}

/// As in NumPy, only a `b` of one dimension is a vector, and one with no items serves all of a batch.
Array solved(const Factors& f, const Array& b) {
  require_ndim("solve", "b", b, 1, f.matrix().rank);
  require_alike("solve", f.matrix(), b.operand());
  Operand sides = b.computed();
  if (f.matrix().rank == 3 && b.ndim() < 3) {
    const Axis items = b.ndim() == 1 ? row_axis : item_axis;
    sides.shape[items] = f.matrix().count();
    sides.strides[items] = 0;
    ++sides.rank;
  }
  return Array(work({b, f.borrowed.empty() ? b : f.borrowed[0]}, [&] { return solve(*f.factored, sides); }));
}

Array lu_part(const Factors& f, bool lower) {
  return Array(work({}, [&] { return filled_out({f.matrix(), lower ? Triangle::lower : Triangle::upper, lower}); }));
}

nb::tuple qr_of(const Array& a) {
  require_operand("qr", a, 2);
  Factored f = work({a}, [&] { return factor(FactorKind::qr, a.operand()); });
  return nb::make_tuple(Array(std::move(f.extra)), Array(std::move(f.matrix)));
}

nb::tuple eigh_of(const Array& a, const std::optional<Array>& b) {
  require_operand("eigh", a, 2);
  if (b) {
    require_operand("eigh", *b, 2);
    require_alike("eigh", a.operand(), b->operand());
  }
  Spectrum s = work({a, b.value_or(a)}, [&] { return b ? eigh(a.operand(), b->operand()) : eigh(a.operand()); });
  return nb::make_tuple(Array(std::move(s.values)), Array(std::move(s.left)));
}

nb::tuple svd_of(const Array& a) {
  require_operand("svd", a, 2);
  Spectrum s = work({a}, [&] {
    Spectrum found = svd(a.operand());
    const Operand vh = adjoint(found.right.operand);
    found.right = vh.conjugated ? evaluate(leaf(vh), 2) : Storage{vh, std::move(found.right.buffer)};
    return found;
  });
  return nb::make_tuple(Array(std::move(s.left)), Array(std::move(s.values)), Array(std::move(s.right)));
}

Array fitted(const Array& a, const Array& b) {
  require_operand("least_squares", a, 2);
  require_ndim("least_squares", "b", b, 1, 2);
  require_alike("least_squares", a.operand(), b.operand());
  return Array(work({a, b}, [&] { return least_squares(a.operand(), b.operand()); }));
}

}  // namespace

void bind_factorizations(nb::module_& module) {
  nb::class_<Factors>(module, "Factors")
      .def_static("of", factors_of)
      .def_static("triangle", triangle_in)
      .def("check", [](const Factors& f) { work(f.borrowed, [&] { require_pivots(*f.factored); }); })
      .def("status", [](const Factors& f) { return f.part(f.factored->status, f.matrix().rank - 2); })
      .def("matrix", [](const Factors& f) { return f.part(f.factored->matrix, f.matrix().rank); })
      .def("lu_part", lu_part)
      .def("solve", solved)
      .def("inverse", [](const Factors& f) { return f.result(inverse, 2); })
      .def("permutation", [](const Factors& f) { return f.result(permutation, 1); })
      .def("rcond", [](const Factors& f) { return f.result(rcond, 0); })
      .def("log_determinant", [](const Factors& f) { return f.result(log_determinant, 0); })
      .def("determinant_sign", [](const Factors& f) { return f.result(determinant_sign, 0); });
  module.def("qr", qr_of);
  module.def("eigh", eigh_of, nb::arg("a"), any("b"));
  module.def("svd", svd_of);
  module.def("least_squares", fitted);
}

}  // namespace gable::python
