#include "eigen/sparse.hpp"

#include <Eigen/IterativeLinearSolvers>
#include <Eigen/SparseCore>

namespace gable::bench::eigen {

void spmm(int rows, const int* offsets, const int* columns, const float* values, const float* b, float* c, int cols,
          int threads) {
  using Dense = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const Eigen::Map<const Eigen::SparseMatrix<float, Eigen::RowMajor>> a(rows, rows, offsets[rows], offsets, columns,
                                                                        values);
  Eigen::setNbThreads(threads);
  Eigen::Map<Dense>(c, rows, cols).noalias() = a * Eigen::Map<const Dense>(b, rows, cols);
}

using Sparse = Eigen::SparseMatrix<double, Eigen::RowMajor>;

void spmv(int rows, const int* offsets, const int* columns, const double* values, const double* x, double* y,
          int threads) {
  const Eigen::Map<const Sparse> a(rows, rows, offsets[rows], offsets, columns, values);
  Eigen::setNbThreads(threads);
  Eigen::Map<Eigen::VectorXd>(y, rows).noalias() = a * Eigen::Map<const Eigen::VectorXd>(x, rows);
}

long square(int rows, const int* offsets, const int* columns, const double* values) {
  const Eigen::Map<const Sparse> a(rows, rows, offsets[rows], offsets, columns, values);
  return Sparse(a * a).nonZeros();
}

void cg(int rows, const int* offsets, const int* columns, const double* values, const double* b, double* x,
        int iterations, int threads) {
  Eigen::setNbThreads(threads);
  // With both triangles, it multiplies on all threads.
  Eigen::ConjugateGradient<Sparse, Eigen::Lower | Eigen::Upper> solver(
      Eigen::Map<const Sparse>(rows, rows, offsets[rows], offsets, columns, values));
  solver.setTolerance(0).setMaxIterations(iterations);
  Eigen::Map<Eigen::VectorXd>(x, rows) = solver.solve(Eigen::Map<const Eigen::VectorXd>(b, rows));
}

}  // namespace gable::bench::eigen
