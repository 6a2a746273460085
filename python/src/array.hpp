#pragma once

#include <gable/detail/term.hpp>
#include <gable/stream.hpp>

#include <nanobind/nanobind.h>

#include <memory>
#include <span>

// Everything here is made, changed and destroyed with the GIL held. Only the library runs without it, inside a Work.
namespace gable::python {

namespace nb = nanobind;
using namespace detail;

class Loan;
struct Formula;

/// Up to three extents or strides, outermost first, as NumPy lists them.
struct Extents {
  int count = 0;
  std::int64_t values[3] = {};

  /// Throws ShapeError for a fourth.
  void add(std::int64_t value);
};

/// A shape with no storage. One of no dimensions is a vector of one element.
Operand shape_from(DType type, const Extents& extents);

/// What a `gable.Array` holds. Copies name the same array.
///
/// An array is either in memory or pending: a formula that is computed when something first needs its elements, or when
/// Gable is about to write what it reads. So it behaves as a value, and yet a chain of operators is one pass.
class Array {
 public:
  /// `loan` is `owner`, if the memory is another library's.
  Array(const Operand& operand, int ndim, std::shared_ptr<const void> owner, bool read_only = false,
        Loan* loan = nullptr);
  Array(Storage storage, int ndim);
  explicit Array(Storage storage);
  explicit Array(Formula formula);

  /// Has no data while the array is pending.
  const Operand& operand() const;
  int ndim() const;
  DType type() const { return operand().type; }
  Device device() const { return operand().device; }
  Extents extents() const;
  /// As Python writes it: "(3, 4)".
  std::string shape_text() const;
  bool read_only() const;
  Loan* loan() const;

  /// Null unless it is pending.
  const Formula* pending() const;
  /// Puts it in memory, and gives its operand.
  const Operand& computed() const;
  /// Other elements of the same memory.
  Array view(const Operand& operand, int ndim) const;
  Array copy(Device device) const;

  /// Computes the pending arrays that read this one's memory, but for `spared`.
  void compute_readers(const Array* spared = nullptr) const;
  /// Makes it ready to be written. Throws ArgumentError if it is read-only.
  void open_for_writing(const char* operation, const Array* spared = nullptr) const;
  /// Whether it is pending, and may read the memory of `target`.
  bool reads(const Array& target) const;
  /// Makes a pending array a pending copy of `holder`, which has its value.
  void follow(const Array& holder) const;

  friend bool operator==(const Array&, const Array&) = default;

 private:
  struct State;
  explicit Array(std::shared_ptr<State> state) : state_(std::move(state)) {}
  std::shared_ptr<State> state_;
};

/// A term, and the arrays in memory that it reads.
struct Formula {
  Term term;
  int ndim = 0;
  std::vector<Array> sources;
  int operations = 0;
};

/// While it lives the GIL is released, and the library may work on the given arrays, which it first computes. That work
/// comes after all that their lenders have queued on their current streams, and before all that they queue there later.
class Work {
 public:
  explicit Work(std::span<const Array> arrays);
  Work(std::initializer_list<Array> arrays) : Work(std::span(arrays.begin(), arrays.size())) {}
  Work(const Work&) = delete;
  ~Work();

 private:
  std::vector<Stream> streams_;
  PyThreadState* thread_;
};

/// The result of `job()`, done as a Work.
template <class Job>
auto work(std::span<const Array> arrays, const Job& job) {
  const Work scope(arrays);
  return job();
}
template <class Job>
auto work(std::initializer_list<Array> arrays, const Job& job) {
  const Work scope(arrays);
  return job();
}

}  // namespace gable::python
