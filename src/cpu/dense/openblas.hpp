#pragma once

#include <cblas.h>
#include <gable/detail/parallel.hpp>

namespace gable::detail {

/// Held during each call into OpenBLAS, or the LAPACK in it. OpenBLAS has work areas for only so many threads, and
/// crashes beyond that, so this waits until one is free. It also gives OpenBLAS as many threads as `cpu_threads` says.
class OpenBlasCaller {
 public:
  OpenBlasCaller();
  OpenBlasCaller(const OpenBlasCaller&) = delete;
  ~OpenBlasCaller();
};

void* openblas_symbol(const char* name);

}  // namespace gable::detail

/// OpenBLAS's own `function`, looked up once. The linker would take that of any BLAS that the process loaded first.
#define GABLE_OPENBLAS(function)                                                                                    \
  [] {                                                                                                              \
    static const auto found = reinterpret_cast<decltype(&(function))>(::gable::detail::openblas_symbol(#function)); \
    return found;                                                                                                   \
  }()
