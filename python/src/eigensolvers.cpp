// A few eigenpairs or singular triplets, of matrices or of Python's functions.
#include <gable/detail/sparse_solvers.hpp>

#include <nanobind/stl/tuple.h>

#include "bind.hpp"
#include "operator.hpp"
#include "promotion.hpp"

namespace gable::python {
namespace {

/// The rows, the columns and the device of an operator, its function, and that of its adjoint or None.
using Functions = std::tuple<std::int64_t, std::int64_t, std::string, nb::object, nb::object>;

/// Makes operators of one type, and keeps what they borrow.
class Operators {
 public:
  Operators(const char* operation, std::string_view type) : operation_(operation), type_(type_named(type)) {}

  /// `given` is a matrix, or `Functions`.
  SharedOperator operator()(nb::handle given) {
    if (!nb::isinstance<nb::tuple>(given)) {
      const Matrix& a = kept_.emplace_back(converted(operation_, as_matrix(operation_, given), type_));
      if (const auto* dense = std::get_if<Array>(&a)) {
        require_ndim(operation_, "the matrix", *dense, 2, 2);
        dense->computed();
      }
      a.list_arrays(arrays);
      return std::visit([](const auto& each) { return operator_of(each.operand()); },
                        static_cast<const Matrix::variant&>(a));
    }
    const auto [rows, cols, device, forward, backward] = nb::cast<Functions>(given);
    Operand shape = describe(type_, 2, 1, rows, cols);
    shape.device = Device::parse(device);
    return operator_of(map_of(forward), shape, backward.is_none() ? LinearMap() : map_of(backward));
  }

  std::vector<Array> arrays;

 private:
  LinearMap map_of(nb::handle function) const {
    return
        [operation = operation_, function](const Operand& x, const Operand& y) { call_map(operation, function, x, y); };
  }

  const char* operation_;
  DType type_;
  std::vector<Matrix> kept_;
};

nb::tuple some_eigenpairs(nb::handle a, nb::handle mass, std::string_view type, std::int64_t count,
                          std::optional<std::string_view> which, std::optional<double> shift,
                          std::optional<double> tolerance, std::int64_t max_iterations) {
  constexpr Named<Which> choices[] = {
      {"smallest", Which::smallest}, {"largest", Which::largest}, {"nearest", Which::nearest}};
  EigshOptions options{.shift = shift, .tolerance = tolerance, .max_iterations = max_iterations};
  if (which) options.which = choose("which", *which, choices);
  Operators operators("eigsh", type);
  const SharedOperator matrix = operators(a);
  if (!mass.is_none()) options.mass.state = operators(mass);
  Spectrum found =
      work(with_objects(shape_of(*matrix).device, operators.arrays), [&] { return eigsh(*matrix, count, options); });
  return nb::make_tuple(Array(std::move(found.values)), Array(std::move(found.left)));
}

nb::tuple some_triplets(nb::handle a, std::string_view type, std::int64_t count, std::optional<double> tolerance,
                        std::int64_t max_iterations) {
  Operators operators("svds", type);
  const SharedOperator matrix = operators(a);
  Spectrum found = work(with_objects(shape_of(*matrix).device, operators.arrays), [&] {
    Spectrum triplets = svds(*matrix, count, {tolerance, max_iterations});
    triplets.right = allocate_copy(adjoint(triplets.right.operand), triplets.right.operand.device);
    return triplets;
  });
  return nb::make_tuple(Array(std::move(found.left)), Array(std::move(found.values)), Array(std::move(found.right)));
}

}  // namespace

void bind_eigensolvers(nb::module_& module) {
  module.def("eigsh", some_eigenpairs, any("a"), any("mass"), nb::arg("type"), nb::arg("count"), any("which"),
             any("shift"), any("tolerance"), nb::arg("max_iterations"));
  module.def("svds", some_triplets, any("a"), nb::arg("type"), nb::arg("count"), any("tolerance"),
             nb::arg("max_iterations"));
}

}  // namespace gable::python
