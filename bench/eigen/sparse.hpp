#pragma once

namespace gable::bench::eigen {

/// C = A B for a square CSR matrix and row-major B and C, on `threads` threads.
void spmm(int rows, const int* offsets, const int* columns, const float* values, const float* b, float* c, int cols,
          int threads);

/// y = A x.
void spmv(int rows, const int* offsets, const int* columns, const double* values, const double* x, double* y,
          int threads);

/// Makes A A, with its rows in order, and gives its entries.
long square(int rows, const int* offsets, const int* columns, const double* values);

/// So many iterations of ConjugateGradient from x = 0, with its default, Jacobi's preconditioner.
void cg(int rows, const int* offsets, const int* columns, const double* values, const double* b, double* x,
        int iterations, int threads);

}  // namespace gable::bench::eigen
