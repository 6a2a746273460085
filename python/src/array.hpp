#pragma once

#include <gable/detail/term.hpp>

#include <nanobind/nanobind.h>

#include <functional>
#include <vector>

#include "folding.hpp"
#include "region.hpp"

// Everything here is made, changed and destroyed with the GIL held. Only the library runs without it, inside a Work.
namespace gable::python {

namespace nb = nanobind;
using namespace detail;

/// Memory that a formula reads.
struct Source {
  std::shared_ptr<Region> region;
  AddressRange range;
  /// When its reading was first put off, counted in pending arrays made; `never` if it is read at once.
  std::uint64_t since = never;

  static constexpr std::uint64_t never = UINT64_MAX;
};

class Array;

/// A formula of more dimensions than an operand has. It is folded only once all that it reads and writes is known.
struct Unfolded {
  Extents shape;
  std::vector<Strided> leaves;
  std::function<Term(const Folding&)> term_for;

  static Unfolded of(const Strided& a);
  /// That of its largest leaf.
  std::vector<int> memory_order() const;
  /// It must broadcast to `target`, and is cast to its type.
  void assign_to(const Strided& target) const;
  /// In new memory, with the axes in `order`.
  std::pair<Strided, Buffer> evaluate(const Operand& like, const std::vector<int>& order) const;
};

/// A term, and the memory under it.
struct Formula {
  Term term;  ///< beside `unfolded`, it only has the type and the device
  int ndim = 0;
  std::vector<Source> sources;
  int operations = 0;
  std::shared_ptr<const Unfolded> unfolded = {};

  /// Computes it, as a Work.
  Array evaluate(bool was_put_off = false) const;
  /// `target` = the value, cast to its type. It is for inside a Work.
  void assign_to(const Array& target) const;
  /// Whether it reads any of `range` late, and has done so since `time` or before.
  bool reads(const AddressRange& range, std::uint64_t time = Source::never - 1) const;
};

/// What a `gable.Array` holds. Copies name the same array.
///
/// An array is either in memory or pending: a formula that is computed when something first needs its elements, or when
/// Gable is about to write or lend what it reads. So it behaves as a value, and yet a chain of operators is one pass.
class Array {
 public:
  Array(const Operand& operand, int ndim, std::shared_ptr<Region> region, bool read_only = false);
  Array(const Strided& elements, std::shared_ptr<Region> region, bool read_only = false);
  Array(const Strided& elements, Buffer buffer);
  Array(Storage storage, int ndim);
  explicit Array(Storage storage);
  explicit Array(Formula formula);
  /// A row-major array whose elements are not set, unless they are `zeroed`.
  static Array allocated(const Extents& shape, DType type, Device device, bool zeroed = false);
  /// Memory inside `owner`, which takes `owner_bytes` in all.
  static Array inside(std::shared_ptr<const void> owner, std::int64_t owner_bytes, const Strided& elements);

  /// Has no data while the array is pending. Past three dimensions, it is a vector over all the memory that they span.
  const Operand& operand() const;
  /// Puts it in memory.
  Strided strided() const;
  int ndim() const;
  DType type() const { return operand().type; }
  Device device() const { return operand().device; }
  Extents extents() const;
  std::int64_t size() const;
  /// As Python writes it: "(3, 4)".
  std::string shape_text() const;
  bool read_only() const;
  /// Null while the array is pending.
  const std::shared_ptr<Region>& region() const;
  /// Whether it is in memory that another library can write.
  bool exposed() const { return region() && region()->exposed(); }
  Source source() const { return {region(), AddressRange::of(operand())}; }

  /// Other elements of the same memory.
  Array view(const Strided& elements) const;
  /// The elements, row by row, under another shape: a view if strides allow it, and otherwise a copy.
  Array reshaped(const Extents& shape) const;
  Array read_only_view() const;
  /// Row by row.
  Array copy(Device device) const;

  /// Null unless it is pending.
  const Formula* pending() const;
  /// Whether this thread may read it now as it is, in memory or by its formula. If not, `computed` makes it so.
  bool readable() const;
  /// Whether a `Fusion` will compute it.
  bool fused() const;
  /// Puts it in memory, and gives its operand.
  const Operand& computed() const;
  /// Computes the pending arrays that read this one's memory, but for `spared`, and waits for the threads that are
  /// reading it through one.
  void compute_readers(const Array* spared = nullptr) const;
  /// Makes it ready to be written. Throws ArgumentError if it is read-only.
  void open_for_writing(const char* operation, const Array* spared = nullptr) const;
  /// Makes a pending array a pending copy of `holder`, which has its value.
  void follow(const Array& holder) const;

  friend bool operator==(const Array&, const Array&) = default;

  struct State;

 private:
  explicit Array(std::shared_ptr<State> state) : state_(std::move(state)) {}
  std::shared_ptr<State> state_;
};

/// A call of a function under `gable.fuse`. Until the thread's outermost one ends, its formulas may read exposed
/// memory.
class Fusion {
 public:
  Fusion();
  Fusion(const Fusion&) = delete;
  ~Fusion();

  static bool active();
  /// If this is the outermost, computes the arrays that the thread has made since and that are still pending. One that
  /// fails keeps its error and lets go of its sources. Gives the first error, if any.
  std::exception_ptr finish() const;
};

}  // namespace gable::python
