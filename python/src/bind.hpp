#pragma once

#include "arguments.hpp"

// The parts of `gable._core`. The package's Python files give them their public names, defaults and documentation.
namespace gable::python {

void bind_views(nb::class_<Array>& array);
void bind_lending(nb::class_<Array>& array);
void bind_elementwise(nb::module_& module, nb::class_<Array>& array);
void bind_fusion(nb::module_& module);
void bind_reductions(nb::module_& module);
void bind_indexing(nb::module_& module);
void bind_products(nb::module_& module, nb::class_<Array>& array);
void bind_sparse(nb::module_& module);
void bind_sparse_algebra(nb::module_& module, nb::class_<Sparse>& sparse);
void bind_packed(nb::module_& module);
void bind_factorizations(nb::module_& module);
void bind_operators(nb::module_& module);
void bind_solvers(nb::module_& module);
void bind_eigensolvers(nb::module_& module);
void bind_files(nb::module_& module);

/// An argument that may be any object, None included.
inline auto any(const char* name) { return nb::arg(name).none(); }

}  // namespace gable::python
