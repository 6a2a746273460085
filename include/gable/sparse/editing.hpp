#pragma once

#include <gable/sparse.hpp>

// Building and changing sparse matrices on their device. Each list is a vector there, or a range on the host.
namespace gable {

/// Where each of a list of triplets goes in its matrix, for values that come again and again, as a mesh's do.
class Assembly {
  using Indices = std::initializer_list<std::int64_t>;

 public:
  Assembly() = default;
  /// It waits, and throws IndexError for an index outside the matrix. Ranges on the host go to the default device.
  template <detail::IndexList I = Indices, detail::IndexList J = Indices>
  Assembly(std::int64_t rows, std::int64_t cols, const I& row_indices, const J& col_indices,
           IndexBase base = IndexBase::zero)
      : plan_(detail::plan_assembly(rows, cols, detail::list_on(default_device(), row_indices).operand,
                                    detail::list_on(default_device(), col_indices).operand, base)) {}

  /// The matrix with these values, one for each triplet, summed in the order given where triplets meet. They are an
  /// array of any rank, read row by row: a batch of element matrices will do. It does not wait.
  template <detail::Stored V>
  CsrMatrix<detail::value_t<V>> assemble(const V& values) const {
    detail::require_sparse_numbers<V>();
    return CsrMatrix<detail::value_t<V>>(detail::assemble(plan_.get(), operand_of(values)));
  }
  /// The same into a matrix of that pattern. Throws ArgumentError if it has another.
  template <detail::Stored V, class T>
  void assemble(const V& values, CsrMatrix<T>& a) const {
    detail::require_sparse_numbers<T, V>();
    detail::assemble(plan_.get(), operand_of(values), csr_of(a));
  }

 private:
  std::shared_ptr<const detail::AssemblyPlan> plan_;
};

/// Fixes the unknowns `indices` of K x = b at `values`, a list or one number. Their rows and columns become those of
/// the identity, with the entries kept as zeros, and what the columns held moves to b. A matrix b has a system in each
/// column. It waits, and throws before it writes.
template <class T, detail::IndexList I = std::initializer_list<std::int64_t>, class V = std::initializer_list<T>,
          class B>
  requires(detail::ListOf<V, T> || std::is_convertible_v<V, T>) &&
          (detail::WritableVector<B> || detail::WritableMatrix<B>)
void constrain(CsrMatrix<T>& k, const I& indices, const V& values, B&& b) {
  detail::require_sparse_numbers<T, B>();
  if constexpr (detail::List<V>) {
    detail::constrain(csr_of(k), detail::list_on(k.device(), indices).operand,
                      detail::list_on(k.device(), values).operand, operand_of(b));
  } else {
    constrain(k, indices, {static_cast<T>(values)}, b);
  }
}

/// The elements at these rows and columns, in any order and as often as they are listed. It waits, and throws
/// IndexError for an index outside the matrix.
template <detail::SparseLike A, detail::IndexList I = std::initializer_list<std::int64_t>,
          detail::IndexList J = std::initializer_list<std::int64_t>>
auto submatrix(const A& a, const I& rows, const J& cols) {
  return CsrMatrix<detail::value_t<A>>(detail::submatrix(operand_of(a), detail::list_on(a.device(), rows).operand,
                                                         detail::list_on(a.device(), cols).operand));
}

/// A B at the entries of S (SDDMM), as a matrix that shares that pattern. The values of S are not read.
template <detail::SparseLike S, detail::SparsePartner A, detail::SparsePartner B>
auto sampled_matmul(const S& s, const A& a, const B& b) {
  detail::require_sparse_numbers<A, B>();
  return CsrMatrix<detail::value_t<A>>(detail::sampled_matmul(operand_of(s), operand_of(a), operand_of(b)));
}

/// The sum of each row or each column, as a Vector.
template <detail::SparseLike A>
auto sum(const A& a, Per per) {
  detail::require_sparse_numbers<A>();
  return Vector<detail::value_t<A>>(detail::sum_lines(operand_of(a), per));
}

/// The Kronecker product: a block of aᵢⱼ B for each entry of A.
template <detail::SparseLike A, detail::SparseLike B>
auto kron(const A& a, const B& b) {
  detail::require_sparse_numbers<A, B>();
  return CsrMatrix<detail::value_t<A>>(detail::kron(operand_of(a), operand_of(b)));
}

/// A without its entries of a magnitude up to `threshold`. A NaN stays.
template <detail::SparseLike A>
auto pruned(const A& a, double threshold = 0) {
  return CsrMatrix<detail::value_t<A>>(detail::pruned(operand_of(a), threshold));
}

}  // namespace gable
