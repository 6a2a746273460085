#pragma once

#include "gpu/kernels/dense/arguments.hpp"

// What the kernels of Cholesky QR and their launch logic agree on.
namespace gable::detail::gpu::dense {

constexpr int factor_gram_threads = 1024;

struct FactorGramArguments {
  Strided gram;
  void *r, *inverse;
  double* gain;
  double least, most;
  int n;
};

struct TransformArguments {
  Strided x, out;
  const double *w, *r;
  int64_t rows;
};

/// The squares of 8 × 8 that transform.cu keeps of a matrix of `bands` × `bands`.
GABLE_PORTABLE constexpr int kept_squares(int bands, bool triangular) {
  return triangular ? bands * (bands + 1) / 2 : bands * bands;
}

}  // namespace gable::detail::gpu::dense
