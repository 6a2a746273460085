#pragma once

#include <memory>

#include "harness/case.hpp"
#include "harness/vendor.hpp"

// cuSPARSE's products on Gable's arrays, with their set-up done.
namespace gable::bench {

template <class Descriptor, class Destroy>
auto owned(Descriptor descriptor, Destroy destroy) {
  return std::shared_ptr<std::remove_pointer_t<Descriptor>>(descriptor, destroy);
}

inline auto workspace(std::size_t bytes) {
  return std::make_shared<Vector<char>>(Vector<char>::uninitialized(static_cast<std::int64_t>(bytes) + 1));
}

template <class T>
auto vendor_sparse(const CsrMatrix<T>& a) {
  cusparseConstSpMatDescr_t descriptor = nullptr;
  check(cusparseCreateConstCsr(&descriptor, a.rows(), a.cols(), a.entries(), a.offsets().data(), a.col_indices().data(),
                               a.values().data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                               cuda_type<T>));
  return owned(descriptor, cusparseDestroySpMat);
}

template <class T>
auto vendor_dense(VectorView<T> x) {
  cusparseDnVecDescr_t descriptor = nullptr;
  check(cusparseCreateDnVec(&descriptor, x.size(), x.data(), cuda_type<T>));
  return owned(descriptor, cusparseDestroyDnVec);
}

template <class T>
auto vendor_dense(MatrixView<T> a) {
  cusparseDnMatDescr_t descriptor = nullptr;
  const bool by_rows = a.col_stride() == 1;
  check(cusparseCreateDnMat(&descriptor, a.rows(), a.cols(), by_rows ? a.row_stride() : a.col_stride(), a.data(),
                            cuda_type<T>, by_rows ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL));
  return owned(descriptor, cusparseDestroyDnMat);
}

template <class T>
inline constexpr T vendor_one = 1;
template <class T>
inline constexpr T vendor_zero = 0;

/// y = A x.
template <class T>
Job vendor_product(const CsrMatrix<T>& a, VectorView<T> x, VectorView<T> y, cusparseSpMVAlg_t algorithm) {
  const auto call = [=, matrix = vendor_sparse(a), in = vendor_dense(x), out = vendor_dense(y)](auto routine,
                                                                                                auto last) {
    check(routine(cusparse(), CUSPARSE_OPERATION_NON_TRANSPOSE, &vendor_one<T>, matrix.get(), in.get(), &vendor_zero<T>,
                  out.get(), cuda_type<T>, algorithm, last));
  };
  std::size_t bytes = 0;
  call(cusparseSpMV_bufferSize, &bytes);
  const auto work = workspace(bytes);
  call(cusparseSpMV_preprocess, work->data());
  return [=, data = work->data(), kept = work] { call(cusparseSpMV, data); };
}

/// C = A B.
template <class T>
Job vendor_product(const CsrMatrix<T>& a, MatrixView<T> b, MatrixView<T> c, cusparseSpMMAlg_t algorithm) {
  const auto call = [=, matrix = vendor_sparse(a), in = vendor_dense(b), out = vendor_dense(c)](auto routine,
                                                                                                auto last) {
    check(routine(cusparse(), CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE, &vendor_one<T>,
                  matrix.get(), in.get(), &vendor_zero<T>, out.get(), cuda_type<T>, algorithm, last));
  };
  std::size_t bytes = 0;
  call(cusparseSpMM_bufferSize, &bytes);
  const auto work = workspace(bytes);
  call(cusparseSpMM_preprocess, work->data());
  return [=, data = work->data(), kept = work] { call(cusparseSpMM, data); };
}

}  // namespace gable::bench
