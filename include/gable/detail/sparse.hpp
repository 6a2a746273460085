#pragma once

#include <gable/detail/blas.hpp>
#include <gable/scalar.hpp>

#include <memory>

namespace gable {

/// What a user's index arrays count from.
enum class IndexBase : std::uint8_t { zero, one };

}  // namespace gable

// The fronts of the sparse routines. Storage and conversion take bool, integers, and real or complex numbers of
// float or double; arithmetic takes the last two. Index arrays are vectors of int32 or int64, with any stride.
namespace gable::detail {

struct CsrState;

/// A sparse matrix, or its transpose or conjugate, that something else owns.
struct GABLE_API SparseOperand {
  const CsrState* state;
  bool transposed = false;
  bool conjugated = false;  ///< it changes nothing for a type that is not complex

  std::int64_t rows() const;
  std::int64_t cols() const;
  std::int64_t entries() const;
  DType type() const;
  Device device() const;
};

constexpr SparseOperand transposed(const SparseOperand& a) { return {a.state, !a.transposed, a.conjugated}; }
constexpr SparseOperand adjoint(const SparseOperand& a) { return {a.state, !a.transposed, !a.conjugated}; }

/// One triangle of a square one.
struct SparseTriangle {
  SparseOperand matrix;
  Triangle triangle;
  bool unit = false;
};

/// Owns a matrix in compressed sparse rows. Indices count from 0, and each row's columns strictly ascend.
class GABLE_API Csr {
 public:
  /// 0×0, on the CPU.
  explicit Csr(DType type = DType::float64) noexcept;
  explicit Csr(CsrState* state) noexcept : state_(state) {}
  Csr(Csr&& other) noexcept;
  Csr& operator=(Csr&& other) noexcept;
  ~Csr();

  SparseOperand operand() const { return {state_}; }
  operator SparseOperand() const { return operand(); }

  std::int64_t rows() const { return operand().rows(); }
  std::int64_t cols() const { return operand().cols(); }
  std::int64_t entries() const { return operand().entries(); }
  DType type() const { return operand().type(); }
  Device device() const { return operand().device(); }

  // Contiguous vectors, to be read only. The first two have one type, int32 or int64.
  const Operand& offsets() const;
  const Operand& columns() const;
  const Operand& values() const;
  /// The values, to be written at any later time.
  const Operand& lend_values();
  /// The values, to be written before the matrix is next used.
  const Operand& change_values();

 private:
  CsrState* state_;
};

enum class SparseFormat : std::uint8_t { csr, csc, coo };

/// A matrix in a user's arrays, all on one device. `outer` holds the offsets, or for COO the rows; `inner` holds the
/// columns, or for CSC the rows.
struct SparseArrays {
  SparseFormat format;
  std::int64_t rows;
  std::int64_t cols;
  Operand outer;
  Operand inner;
  Operand values;
  IndexBase base = IndexBase::zero;
};

/// The arrays of `SparseArrays`, newly made.
struct SparseStorage {
  Storage outer;
  Storage inner;
  Storage values;
};

/// Validates, sorts, and sums duplicates in the order given (for bool, ORs them), where the arrays are. The result
/// goes to `where`, or stays if that is null.
GABLE_API Csr build_csr(const char* operation, const SparseArrays& arrays, const Placement* where = nullptr);
/// Borrows CSR arrays that are contiguous and already in order.
GABLE_API Csr wrap_csr(const SparseArrays& arrays);
GABLE_API SparseStorage export_arrays(const char* operation, const SparseOperand& a, SparseFormat format,
                                      DType index_type, IndexBase base);
/// `indices`, if they have that type; otherwise throws ArgumentError.
GABLE_API const Operand& indices_as(const char* operation, const Operand& indices, DType type);

GABLE_API Csr copy_csr(const SparseOperand& a, const Placement& where);
/// The pattern of `a` and its analysis, shared, with a copy of `values`, which may have another type.
GABLE_API Csr with_values(const Csr& a, const Operand& values);
/// With `pattern_only`, each value is 1.
GABLE_API Csr transpose(const SparseOperand& a, bool pattern_only = false);
GABLE_API Csr poisson(DType type, std::int64_t n, const Placement& where);

GABLE_API Csr from_dense(const Operand& a);
GABLE_API Storage to_dense(const SparseOperand& a, Layout layout = Layout::row_major);
GABLE_API Storage diagonal(const SparseOperand& a);
GABLE_API Csr gather_rows(const Csr& a, const Operand& rows);
GABLE_API void scale_lines(Csr& a, Axis axis, const Operand& factors);
/// Whether `a` is square, and equal to its transpose but for rounding.
GABLE_API bool is_symmetric(const SparseOperand& a);
/// The same for its conjugate transpose.
GABLE_API bool is_hermitian(const SparseOperand& a);

GABLE_API void gemv(const Multiplier& alpha, const SparseOperand& a, const Operand& x, const Multiplier& beta,
                    const Operand& y);
GABLE_API void gemm(const Multiplier& alpha, const SparseOperand& a, const Operand& b, const Multiplier& beta,
                    const Operand& c);
GABLE_API void gemm(const Multiplier& alpha, const Operand& a, const SparseOperand& b, const Multiplier& beta,
                    const Operand& c);
/// `b` is a matrix or a vector.
GABLE_API Storage matmul(const SparseOperand& a, const Operand& b);
GABLE_API Storage matmul(const Operand& a, const SparseOperand& b);
GABLE_API Csr matmul(const SparseOperand& a, const SparseOperand& b);
GABLE_API void matmul(const SparseOperand& a, const SparseOperand& b, Csr& c);
/// `b` is a matrix or a vector.
GABLE_API Storage solve(const SparseTriangle& a, const Operand& b);
GABLE_API Csr add(const Multiplier& alpha, const SparseOperand& a, const Multiplier& beta, const SparseOperand& b);
GABLE_API void axpy(const Multiplier& alpha, const SparseOperand& x, const Operand& y);
GABLE_API void scal(const Multiplier& alpha, Csr& x);

GABLE_API Csr submatrix(const SparseOperand& a, const Operand& rows, const Operand& cols);
GABLE_API Csr sampled_matmul(const SparseOperand& s, const Operand& a, const Operand& b);
GABLE_API Csr kron(const SparseOperand& a, const SparseOperand& b);
GABLE_API Csr pruned(const SparseOperand& a, double threshold);
GABLE_API Storage sum_lines(const SparseOperand& a, Per per);
/// `values` has one for each index, or one for all. `b` is a vector or a matrix, or has no type.
GABLE_API void constrain(Csr& a, const Operand& indices, const Operand& values, const Operand& b);

/// The pattern of some triplets, and where each of them goes in it.
struct AssemblyPlan;
GABLE_API std::shared_ptr<const AssemblyPlan> plan_assembly(std::int64_t rows, std::int64_t cols,
                                                            const Operand& row_indices, const Operand& col_indices,
                                                            IndexBase base);
GABLE_API Csr assemble(const AssemblyPlan* plan, const Operand& values);
GABLE_API void assemble(const AssemblyPlan* plan, const Operand& values, Csr& a);

/// `count` elements on the host, `stride` elements apart, as a vector.
template <class T>
Operand host_list(const T* data, std::size_t count, std::size_t stride = 1) {
  Operand list = describe<T>(1, 1, 1, static_cast<std::int64_t>(count));
  list.data = const_cast<T*>(data);
  list.strides[col_axis] = static_cast<std::int64_t>(stride);
  return list;
}

}  // namespace gable::detail
