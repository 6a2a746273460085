// Preconditioners and sparse factors.
#include "operator.hpp"

#include <gable/detail/sparse_solvers.hpp>

#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "bind.hpp"
#include "promotion.hpp"

namespace gable::python {
namespace {

using Sizes = std::pair<std::int64_t, std::int64_t>;

Sparse inexact_sparse(const char* operation, const Sparse& a) {
  return std::get<Sparse>(converted(operation, a, inexact_type(a.csr->type())));
}

HeldOperator factor_sparse(const Sparse& given, bool cholesky) {
  const Sparse a = inexact_sparse(cholesky ? "cholesky" : "lu", given);
  return {work(a.touched(), [&] { return cholesky ? sparse_cholesky(a.operand()) : sparse_lu(a.operand()); })};
}

Array determinant_part(HeldOperator& a, bool sign) {
  const OperatorUse use("determinant", a);
  return Array(work(with_objects(a.shape().device),
                    [&] { return sign ? determinant_sign(*a.shared) : log_determinant(*a.shared); }))
      .reshaped({});
}

HeldOperator set_up_multigrid(const Sparse& given, std::int64_t block_size, const std::optional<Array>& vectors) {
  const Sparse a = inexact_sparse("multigrid", given);
  MultigridOptions options{.block_size = block_size};
  std::vector<Array> arrays = a.borrowed;
  if (vectors) {
    require_ndim("multigrid", "the near null space", *vectors, 1, 2);
    arrays.push_back(converted("multigrid", *vectors, a.csr->type()));
  }
  const Work scope(with_objects(a.csr->device(), arrays));
  if (vectors) options.near_null_space.term = leaf(arrays.back().operand());
  return {multigrid(a.operand(), options)};
}

HeldOperator factor_incompletely(const Sparse& given, bool cholesky) {
  const Sparse a = inexact_sparse(cholesky ? "incomplete_cholesky" : "incomplete_lu", given);
  return {work(a.touched(), [&] { return incomplete_factors(a.operand(), cholesky); })};
}

Array apply_to(HeldOperator& a, const Array& given) {
  require_ndim("apply", "x", given, 1, 2);
  const Array x = converted("apply", given, a.shape().type);
  Extents shape = x.extents();
  shape[0] = a.shape().rows();
  const Array y = Array::allocated(shape, x.type(), x.device());
  const OperatorUse use("apply", a);
  work(with_objects(x.device(), std::array{x, y}), [&] { apply_operator(*a.shared, x.operand(), y.operand()); });
  return y;
}

void update_from(HeldOperator& a, const Sparse& given) {
  const Sparse values = std::get<Sparse>(converted("update", given, a.shape().type));
  const OperatorUse use("update", a, true);
  work(values.touched(), [&] { update(*a.shared, values.operand()); });
}

/// A method that gives `read(a)`.
template <class Read>
auto reading(const char* name, Read read) {
  return [=](HeldOperator& a) {
    const OperatorUse use(name, a);
    return work(with_objects(a.shape().device), [&] { return read(*a.shared); });
  };
}

std::vector<Sizes> level_sizes(const Operator& a) {
  std::vector<Sizes> sizes;
  for (const auto& [rows, entries] : levels_of(a)) sizes.emplace_back(rows, entries);
  return sizes;
}

}  // namespace

void bind_operators(nb::module_& module) {
  nb::class_<HeldOperator>(module, "Operator")
      .def_static("multigrid", set_up_multigrid, nb::arg("a"), nb::arg("block_size"), any("vectors"))
      .def_static("incomplete", factor_incompletely)
      .def_static("factor", factor_sparse)
      .def("determinant", determinant_part)
      .def("entries", reading("nnz", entries_of))
      .def("shape", [](const HeldOperator& a) { return Sizes(a.shape().rows(), a.shape().cols()); })
      .def("type", [](const HeldOperator& a) { return name_of(a.shape().type); })
      .def("device", [](const HeldOperator& a) { return a.shape().device.name(); })
      .def("apply", apply_to)
      .def("update", update_from)
      .def("text", reading("repr", [](const Operator& a) { return to_text(a); }))
      .def("levels", reading("levels", level_sizes))
      .def("bytes", reading("nbytes", [](const Operator& a) { return bytes_of(a); }))
      .def("shift", reading("shift", shift_of))
      .def("factors", reading("factors", [](const Operator& a) { return Sparse::owning(factors_of(a)); }));
}

}  // namespace gable::python
