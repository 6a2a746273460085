#pragma once

#include <deque>

#include "support/sparse.hpp"
#include "support/support.hpp"

namespace gable::test {

/// A lack of memory, from `begin` to `end`.
struct Shortage {
  virtual void begin() = 0;
  /// May be called twice.
  virtual void end() noexcept = 0;
  /// Whether `error` is how this shortage must show.
  virtual bool explains(const std::exception& error) const {
    return dynamic_cast<const MemoryError*>(&error) != nullptr;
  }

 protected:
  ~Shortage() = default;
};

/// What a call gave: its value, and then each of its operands.
using Results = std::vector<Reference>;

struct Conditions {
  Shortage* shortage = nullptr;
  bool misaligned = false;  ///< vectors start at element 1, and matrices have an odd stride
};

/// One call of an operation. It makes the operands, with the same numbers each time, and watches them.
class Trial {
 public:
  explicit Trial(Conditions conditions) : conditions_(conditions) {}

  template <class T = float>
  VectorView<T> vector(int64_t size) {
    return VectorView<T>(random(detail::dtype_of<T>, 1, 1, 1, size));
  }
  template <class T = float>
  MatrixView<T> matrix(int64_t rows, int64_t cols) {
    return MatrixView<T>(random(detail::dtype_of<T>, 2, 1, rows, cols));
  }
  template <class T = float>
  BatchView<T> batch(int64_t count, int64_t rows, int64_t cols) {
    return BatchView<T>(random(detail::dtype_of<T>, 3, count, rows, cols));
  }
  /// With a real diagonal so large that the matrix and its triangles are well conditioned, and definite if mirrored.
  template <class T = float>
  MatrixView<T> dominant(int64_t n) {
    return MatrixView<T>(dominant(detail::dtype_of<T>, 2, 1, n));
  }
  BatchView<float> dominant(int64_t count, int64_t n) {
    return BatchView<float>(dominant(detail::DType::float32, 3, count, n));
  }
  /// The lower triangle of such a matrix, row by row.
  VectorView<float> packed(int64_t n);
  VectorView<int64_t> indices(int64_t size, int64_t bound);
  /// Row i has entries in those of the columns i + `steps` that exist, and every `full`th row in all columns.
  CsrMatrix<float>& sparse(int64_t n, const std::vector<int64_t>& steps, int64_t full = 0);

  /// Makes the call, under the shortage if there is one. If that makes it throw, puts back any output that it had
  /// begun, and calls again. Operands that a whole call does not write must never change.
  template <class Call>
  void run(const Call& call) {
    attempt(&call, [](Trial& trial, const void* erased) {
      const Call& same = *static_cast<const Call*>(erased);
      if constexpr (std::is_void_v<decltype(same())>) {
        same();
      } else {
        const auto& value = same();
        trial.relieve();
        trial.note(value);
      }
    });
  }

  /// The same for a solve in place, which must leave its output as it was if it throws.
  template <class Call>
  void run_in_place(const Call& call) {
    keeps_output_ = true;
    run(call);
  }

  bool threw() const { return threw_; }
  const Results& results() const { return results_; }

 private:
  detail::Operand random(detail::DType type, int rank, int64_t count, int64_t rows, int64_t cols);
  detail::Operand dominant(detail::DType type, int rank, int64_t count, int64_t n);
  detail::Operand place(detail::DType type, int rank, const Reference& values);

  void attempt(const void* call, void (*invoke)(Trial&, const void*));
  void relieve() const;

  void note(const detail::Array& array) { results_.emplace_back(array); }
  void note(double number) { results_.push_back(Reference::from_rows({{number}})); }
  void note(const CsrMatrix<float>& a) { note(a.to_dense()); }

  Conditions conditions_;
  std::uint64_t seed_ = 0;
  std::deque<detail::Storage> aligned_;
  std::deque<Poisoned> misaligned_;
  std::deque<CsrMatrix<float>> sparse_;
  std::vector<detail::Operand> operands_;
  bool keeps_output_ = false, threw_ = false;
  Results results_;
};

/// Each number is within `tolerance` times the largest of its array. NaN never is.
testing::AssertionResult agree(const Results& actual, const Results& expected, double tolerance = 0);

}  // namespace gable::test
