#pragma once

#include <cblas.h>
#include <gable/detail/parallel.hpp>

namespace gable::detail {

/// Gives OpenBLAS, and the LAPACK in it, as many threads as `cpu_threads` says. Comes before each call into them.
inline void match_openblas_threads() {
  const int wanted = thread_count();
  if (openblas_get_num_threads() != wanted) openblas_set_num_threads(wanted);
}

}  // namespace gable::detail
