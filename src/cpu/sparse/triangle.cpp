// Substitution and incomplete LU, row after row on one thread.
#include "cpu/field_type.hpp"
#include "families/sparse_triangle.hpp"
#include "portable/incomplete_lu.hpp"

namespace gable::detail {
namespace {

template <class T, class Index>
IncompleteRows<T, Index> rows_of(const SparsePattern& pattern, const Operand& values) {
  return {static_cast<const Index*>(pattern.offsets.operand.data),
          static_cast<const Index*>(pattern.columns.operand.data), static_cast<T*>(values.data)};
}

/// Each row goes from its end that lies in the triangle toward the diagonal.
template <int Direction, class T, class Index>
void substitute(IncompleteRows<T, Index> a, bool conjugated, bool unit, const Operand& b, const Operand& x) {
  const std::int64_t rows = x.rows(), cols = x.cols();
  T* const solved = static_cast<T*>(x.data);
  for (std::int64_t row = Direction > 0 ? 0 : rows - 1; row >= 0 && row < rows; row += Direction) {
    const Index first = Direction > 0 ? a.offsets[row] : a.offsets[row + 1] - 1;
    const Index end = Direction > 0 ? a.offsets[row + 1] : a.offsets[row] - 1;
    for (std::int64_t j = 0; j < cols; ++j) {
      auto sum = static_cast<wide_t<T>>(static_cast<const T*>(b.data)[row * b.row_stride() + j * b.col_stride()]);
      Index k = first;
      for (; k != end && (row - a.columns[k]) * Direction > 0; k += Direction)
        sum -= wide_t<T>(conj_if(conjugated, a.values[k])) * wide_t<T>(solved[a.columns[k] * cols + j]);
      solved[row * cols + j] = static_cast<T>(unit ? sum : sum / wide_t<T>(conj_if(conjugated, a.values[k])));
    }
  }
}

struct CpuSparseTriangles final : SparseTriangleRoutines {
  void solve(const Call& /*call*/, const SparsePattern& pattern, const Operand& values, Triangle triangle, bool unit,
             const Operand& b, const Operand& x) const override {
    with_field_and_index_types(values.type, pattern.index_type(), [&]<class T, class Index>(T, Index) {
      const auto a = rows_of<T, Index>(pattern, values);
      triangle == Triangle::lower ? substitute<1>(a, values.conjugated, unit, b, x)
                                  : substitute<-1>(a, values.conjugated, unit, b, x);
    });
  }

  void factor(const Call& /*call*/, const SparsePattern& pattern, const Operand& values) const override {
    with_field_and_index_types(values.type, pattern.index_type(), [&]<class T, class Index>(T, Index) {
      const auto a = rows_of<T, Index>(pattern, values);
      for (std::int64_t row = 0; row < pattern.rows; ++row) {
        for (Index k = a.offsets[row]; a.columns[k] < row; ++k) a.eliminate(k, a.offsets[row + 1]);
      }
    });
  }
};

const Provide<SparseTriangleRoutines, CpuSparseTriangles> provide_cpu_sparse_triangles;

}  // namespace
}  // namespace gable::detail
