#pragma once

#include <gable/detail/io.hpp>
#include <gable/detail/iterative.hpp>
#include <gable/distributed/communicator.hpp>

#include <exception>

// The untyped layer under the distributed types: no promise to users. A vector's rows are its elements.
namespace gable::detail::split {

struct Dense {
  Partition rows;
  Operand local;

  std::int64_t cols() const { return local.rank == 1 ? 1 : local.cols(); }
};

struct DenseStorage {
  Partition rows;
  Storage local;

  operator Dense() const { return {rows, local.operand}; }
};

/// The transpose of `of`, which is conjugated too if its local part says so.
struct Transposed {
  Dense of;
};

/// A lazy value. An error in building it waits for the operation that uses it, where the other ranks can hear of it.
struct Lazy {
  Partition rows;
  int rank;
  Term local = {};
  std::exception_ptr error = {};
};

GABLE_API void require_same_split(const char* operation, const Partition& a, const Partition& b);
/// Throws unless each rank has its rows, of one width and type, on its device.
GABLE_API void check(const Dense& a);
/// `shape` gives the type, the rank and the columns.
GABLE_API DenseStorage allocate(const Partition& rows, const Operand& shape, bool zeroed);
GABLE_API DenseStorage repartition(const Dense& a, const Partition& rows);
GABLE_API Storage gathered(const Dense& a);
GABLE_API DenseStorage transpose(const Dense& a);

GABLE_API void assign(const Dense& to, const Lazy& value);
GABLE_API DenseStorage evaluate(const Lazy& value);
GABLE_API Term reduce(Reducer reducer, const Lazy& value, Axes axes, double ddof = 0);

struct SparseState;

/// A sparse matrix that never changes, and the plan of its exchanges. Copies share it.
class GABLE_API Sparse {
 public:
  /// `local` is this rank's rows with all columns. `cols` splits what it multiplies: by default, as the rows if the
  /// matrix is square, and otherwise evenly.
  Sparse(const Partition& rows, Contents local, const Partition* cols = nullptr);
  Sparse(const Partition& rows, const SparseOperand& local, const Partition* cols = nullptr);

  const Partition& rows() const;
  const Partition& cols() const;
  std::int64_t entries() const;
  SparseOperand diagonal_block() const;
  /// This rank's rows with all columns. It involves no other rank.
  Csr local_rows(Device device) const;
  const SparseState& state() const { return *state_; }

 private:
  std::shared_ptr<const SparseState> state_;
};

GABLE_API Sparse poisson(DType type, std::int64_t n, const Communicator& world);
GABLE_API Sparse transpose(const Sparse& a);
GABLE_API Sparse matmul(const Sparse& a, const Sparse& b);

// C = alpha A B + beta C, where B and C are both matrices or both vectors. An Operand is the same on all ranks.
GABLE_API void multiply(const Multiplier& alpha, const Dense& a, const Operand& b, const Multiplier& beta,
                        const Dense& c);
GABLE_API void multiply(const Multiplier& alpha, const Dense& a, const Dense& b, const Multiplier& beta,
                        const Dense& c);
GABLE_API void multiply(const Multiplier& alpha, const Sparse& a, const Dense& b, const Multiplier& beta,
                        const Dense& c);
GABLE_API void multiply(const Multiplier& alpha, const Transposed& a, const Dense& b, const Multiplier& beta,
                        const Operand& c);
GABLE_API DenseStorage matmul(const Dense& a, const Operand& b);
GABLE_API DenseStorage matmul(const Dense& a, const Dense& b);
GABLE_API DenseStorage matmul(const Sparse& a, const Dense& b);
GABLE_API Storage matmul(const Transposed& a, const Dense& b);

/// Q is split as A is, and all ranks have R.
struct QrFactors {
  DenseStorage q;
  Storage r;
};

/// With `check_pivots`, throws NumericalError where the columns are dependent.
GABLE_API QrFactors qr(const Dense& a, bool check_pivots);
/// The shortest X that minimises ‖B − Q R X‖.
GABLE_API Storage solve(const QrFactors& factors, const Dense& b);
// These two form no Q.
GABLE_API Storage qr_r(const Dense& a);
GABLE_API Storage least_squares(const Dense& a, const Dense& b);

/// Whether A is its own adjoint but for rounding.
GABLE_API bool is_hermitian(const Dense& a);
GABLE_API bool is_hermitian(const Sparse& a);
GABLE_API SolveReport iterate(IterativeMethod method, const Sparse& a, const Dense& b, const Dense& x,
                              const SolveOptions& options);
GABLE_API SolveReport iterate(IterativeMethod method, const Dense& a, const Dense& b, const Dense& x,
                              const SolveOptions& options);
/// `a` maps this rank's rows to this rank's rows.
GABLE_API SolveReport iterate(IterativeMethod method, const LinearMap& a, const Dense& b, const Dense& x,
                              const SolveOptions& options);

/// This rank's rows of an array in a file, dense or sparse, on the host.
struct HostRows {
  Partition rows;
  Contents local;
};

/// With no `rows`, the split is even.
GABLE_API HostRows read(const std::string& path, const LoadOptions& options, const Wanted& wanted,
                        const Communicator& world, const Partition* rows = nullptr);
GABLE_API DenseStorage place(HostRows&& a);

/// Writes a file of one array, which replaces its target once all ranks are done, and otherwise leaves no trace.
class GABLE_API RowsWriter {
 public:
  /// With a `stream`, rank 0 writes to that, and `path` only names it.
  RowsWriter(const Communicator& world, const std::string& path, const SaveOptions& options,
             std::ostream* stream = nullptr);
  ~RowsWriter();

  void write(const Dense& a);
  void write(const Sparse& a);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gable::detail::split
