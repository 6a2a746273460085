#pragma once

namespace gable::bench::eigen {

/// C = A B for a square CSR matrix and row-major B and C, on `threads` threads.
void spmm(int rows, const int* offsets, const int* columns, const float* values, const float* b, float* c, int cols,
          int threads);

}  // namespace gable::bench::eigen
