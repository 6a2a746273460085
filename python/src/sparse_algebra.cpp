// New sparse matrices from others, assembly, and sparse solves.
#include <gable/detail/sparse_solvers.hpp>
#include <gable/indexing.hpp>

#include <nanobind/stl/complex.h>
#include <nanobind/stl/pair.h>

#include "bind.hpp"
#include "operator.hpp"
#include "promotion.hpp"

namespace gable::python {
namespace {

/// Operands of one inexact type, and the arrays that a Work on them needs.
class Alike {
 public:
  Alike(const char* operation, DType a, DType b) : operation_(operation), type_(solving_type(a, b)) {}

  SparseOperand operator()(const Sparse& given) {
    const Matrix& a = kept_.emplace_back(converted(operation_, given, type_));
    a.list_arrays(arrays);
    return std::get<Sparse>(a).operand();
  }
  Operand operator()(const Array& given, int least_ndim, int most_ndim) {
    require_ndim(operation_, "a dense operand", given, least_ndim, most_ndim);
    return arrays.emplace_back(converted(operation_, given, type_)).computed();
  }

  Touched touched() const { return with_objects(kept_.empty() ? arrays[0].device() : kept_[0].shape().device, arrays); }

  std::vector<Array> arrays;

 private:
  const char* operation_;
  DType type_;
  std::vector<Matrix> kept_;
};

std::vector<Array> with_indices(const char* operation, std::vector<Array> arrays, std::initializer_list<Array> lists) {
  for (const Array& list : lists) {
    require_ndim(operation, "a list of indices", list, 1, 1);
    if (!is_integer(list.type())) fail_type(operation, "indices are int32 or int64");
    arrays.push_back(list);
  }
  return arrays;
}

Sparse added(double alpha, const Sparse& a, double beta, const Sparse& b) {
  Alike alike("add", a.csr->type(), b.csr->type());
  const SparseOperand first = alike(a), second = alike(b);
  return Sparse::owning(work(alike.touched(), [&] { return add({alpha}, first, {beta}, second); }));
}

Sparse kronecker(const Sparse& a, const Sparse& b) {
  Alike alike("kron", a.csr->type(), b.csr->type());
  const SparseOperand first = alike(a), second = alike(b);
  return Sparse::owning(work(alike.touched(), [&] { return kron(first, second); }));
}

Sparse sampled(const Sparse& s, const Array& a, const Array& b) {
  Alike alike("sampled_matmul", a.type(), b.type());
  const Operand left = alike(a, 2, 2), right = alike(b, 2, 2);
  Matrix(s).list_arrays(alike.arrays);
  return Sparse::owning(work(alike.touched(), [&] { return sampled_matmul(s.operand(), left, right); }));
}

Sparse part_of(const Sparse& a, const Array& rows, const std::optional<Array>& cols) {
  const std::vector<Array> arrays = with_indices("submatrix", a.borrowed, {rows, cols.value_or(rows)});
  const Work scope(with_objects(a.csr->device(), arrays));
  if (cols) return Sparse::owning(submatrix(a.operand(), rows.operand(), cols->operand()));
  return Sparse::owning(a.transposed ? gather_rows(transpose(*a.csr), rows.operand())
                                     : gather_rows(*a.csr, rows.operand()));
}

/// For each entry, the element there of a vector or a matrix that broadcasts to the shape of `s`.
Array elements_at(const Sparse& s, const Array& given) {
  const Array dense = given.reshaped({given.size()});
  const std::int64_t rows = given.ndim() == 2 ? given.extents()[0] : 1, cols = given.extents().back();
  std::vector<Array> arrays = s.borrowed;
  arrays.push_back(dense);
  require_one_device("multiply", Matrix(s).shape(), dense.operand());
  return Array(work(with_objects(dense.device(), arrays), [&] {
    const SparseStorage entries =
        export_arrays("multiply", s.operand(), SparseFormat::coo, DType::int64, IndexBase::zero);
    const auto times = [](const Storage& list, std::int64_t step) {
      return apply(Op::multiply, leaf(list.operand), constant(step));
    };
    const Term places =
        apply(Op::add, times(entries.outer, rows > 1 ? cols : 0), times(entries.inner, cols > 1 ? 1 : 0));
    return gather(dense.operand(), {Picks::elements, evaluate(places, 1).operand});
  }));
}

/// Gives a new matrix and a new b.
std::pair<Sparse, Array> constrained(const Sparse& k, const Array& indices, const Array& values, const Array& b) {
  require_field("constrain", k.csr->type());
  require_alike("constrain", Matrix(k).shape(), b.operand());
  require_ndim("constrain", "b", b, 1, 2);
  require_ndim("constrain", "the values", values, 0, 1);
  const Array sides = b.copy(b.device()), given = converted("constrain", values, b.type()).reshaped({values.size()});
  std::vector<Array> arrays = with_indices("constrain", k.borrowed, {indices});
  arrays.insert(arrays.end(), {sides, given});
  return {Sparse::owning(work(with_objects(b.device(), arrays),
                              [&] {
                                Csr copy = copy_csr(k.operand(), k.csr->device());
                                constrain(copy, indices.operand(), given.operand(), sides.operand());
                                return copy;
                              })),
          sides};
}

/// `solve(a, b)` with both of one type.
template <class Solve>
Array solved_by(const char* operation, const Sparse& a, const Array& b, const Solve& solve) {
  Alike alike(operation, a.csr->type(), b.type());
  const SparseOperand matrix = alike(a);
  const Operand sides = alike(b, 1, 2);
  return Array(work(alike.touched(), [&] { return solve(matrix, sides); }));
}

struct HeldAssembly {
  std::shared_ptr<const AssemblyPlan> plan;
};

HeldAssembly new_assembly(std::pair<std::int64_t, std::int64_t> shape, const Array& rows, const Array& cols) {
  return {work(with_objects(rows.device(), with_indices("Assembly", {}, {rows, cols})), [&] {
    return plan_assembly(shape.first, shape.second, rows.operand(), cols.operand(), IndexBase::zero);
  })};
}

std::optional<Sparse> assemble_values(const HeldAssembly& held, const Array& given, const std::optional<Sparse>& out) {
  const DType type = out ? out->csr->type() : computing_type(inexact_type(given.type()));
  const Array values = converted("assemble", given, type).reshaped({given.size()});
  if (!out)
    return Sparse::owning(
        work(with_objects(values.device(), {&values, 1}), [&] { return assemble(held.plan.get(), values.operand()); }));
  if (out->transposed) throw ArgumentError("assemble: out is a transposed view, which cannot be written");
  std::vector<Array> arrays{values};
  open_for_writing("assemble", *out, arrays);
  work(with_objects(values.device(), arrays), [&] { assemble(held.plan.get(), values.operand(), *out->csr); });
  return {};
}

}  // namespace

void open_for_writing(const char* operation, const Sparse& a, std::vector<Array>& arrays) {
  Matrix(a).list_arrays(arrays);
  if (const std::optional<Array> values = a.borrowed.empty() ? *a.values : a.borrowed.back()) {
    values->open_for_writing(operation);
    arrays.push_back(*values);
  }
}

void bind_sparse_algebra(nb::module_& module, nb::class_<Sparse>& sparse) {
  sparse
      .def("add", [](const Sparse& a, double alpha, const Sparse& b, double beta) { return added(alpha, a, beta, b); })
      .def("kron", kronecker)
      .def("sampled", sampled)
      .def("elements_of", elements_at)
      .def("part", part_of, nb::arg("rows"), any("cols"))
      .def("constrained", constrained)
      .def("pruned",
           [](const Sparse& a, double threshold) {
             return Sparse::owning(work(a.touched(), [&] { return pruned(a.operand(), threshold); }));
           })
      .def("diagonal", [](const Sparse& a) { return Array(work(a.touched(), [&] { return diagonal(a.operand()); })); })
      .def("solve",
           [](const Sparse& a, const Array& b) {
             return solved_by("solve", a, b,
                              [](const SparseOperand& matrix, const Operand& sides) { return solve(matrix, sides); });
           })
      .def("solve_triangle",
           [](const Sparse& a, const Array& b, bool lower) {
             return solved_by("solve", a, b, [=](const SparseOperand& matrix, const Operand& sides) {
               return solve(SparseTriangle{matrix, lower ? Triangle::lower : Triangle::upper}, sides);
             });
           })
      .def(
          "least_squares",
          [](const Sparse& a, const Array& b, std::optional<double> tolerance, std::optional<std::int64_t> most) {
            return solved_by("least_squares", a, b, [=](const SparseOperand& matrix, const Operand& sides) {
              return least_squares(matrix, sides, {tolerance, most});
            });
          },
          nb::arg("b"), any("tolerance"), any("max_iterations"));
  nb::class_<HeldAssembly>(module, "Assembly")
      .def_static("of", new_assembly)
      .def("assemble", assemble_values, nb::arg("values"), any("out"));
}

}  // namespace gable::python
