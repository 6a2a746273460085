#pragma once

#include <cblas.h>
#include <gable/detail/parallel.hpp>

namespace gable::detail {

/// Gives OpenBLAS, and the LAPACK in it, as many threads as `cpu_threads` says. Comes before each call into them.
inline void match_openblas_threads() {
  const int wanted = thread_count();
  if (openblas_get_num_threads() != wanted) openblas_set_num_threads(wanted);
}

void* openblas_symbol(const char* name);

}  // namespace gable::detail

/// OpenBLAS's own `function`, looked up once. The linker would take that of any BLAS that the process loaded first.
#define GABLE_OPENBLAS(function)                                                                                    \
  [] {                                                                                                              \
    static const auto found = reinterpret_cast<decltype(&(function))>(::gable::detail::openblas_symbol(#function)); \
    return found;                                                                                                   \
  }()
