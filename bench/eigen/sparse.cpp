#include "eigen/sparse.hpp"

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

}  // namespace gable::bench::eigen
