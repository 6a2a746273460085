#pragma once

#include <gable/detail/term.hpp>

#include "portable/mirror.hpp"
#include "runtime/call.hpp"

// An expression as back ends get it: straight-line code over one index space, with broadcasting, overlap and the order
// of axes already settled.
namespace gable::detail {

/// A vector that never allocates, and leaves its unused room uninitialized.
template <class T, int Capacity>
class FixedList {
 public:
  static constexpr int capacity = Capacity;

  /// Returns the item's index. There must be room.
  int add(const T& item) {
    items_[size_] = item;
    return size_++;
  }
  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](int i) { return items_[i]; }
  const T& operator[](int i) const { return items_[i]; }
  T* begin() { return items_; }
  T* end() { return items_ + size_; }
  const T* begin() const { return items_; }
  const T* end() const { return items_ + size_; }

 private:
  int size_ = 0;
  T items_[Capacity];
};

/// One value, from earlier ones: `a`, `b` and `c` are indices into the code, and 0 where unused. For the leaves
/// `input`, `index` and `constant`, `a` is an index into the pass's list of that name. The operands of an operation
/// have one type, which is `type` but for casts, comparisons, isnan, isinf, random numbers, the condition of `where`,
/// and what takes complex numbers apart or makes them. A complex number may also be multiplied or divided by a real
/// `b`. The types of 16 bits are only read, cast and stored.
struct Instruction {
  Op op;
  DType type;
  std::uint8_t a, b, c;
};

/// Also the name of its function in portable/.
GABLE_API const char* name_of(Op op);
GABLE_API const char* name_of(Reducer reducer);

constexpr int arity(Op op) { return op <= Op::constant ? 0 : op < Op::add ? 1 : op < Op::where ? 2 : 3; }

/// The element at (i, j, k) is `data[i strides[0] + j strides[1] + k strides[2]]`. An axis of extent 1 has stride 0.
struct Access {
  void* data;
  std::int64_t strides[3];
};

/// The int64 `i strides[0] + j strides[1] + k strides[2]`.
struct Index {
  std::int64_t strides[3];
};

struct Store {
  Access to;
  std::uint8_t value;  ///< an index into the code
  DType type;          ///< the array's, and also the value's but where a line operation on float32 is stored in 16 bits
};

struct Reduction {
  Access to;  ///< of `type`, with stride 0 on the reduced axes
  Reducer reducer;
  DType type;
  std::uint8_t value;     ///< of `type`; for argmin and argmax, of any
  std::uint8_t position;  ///< for argmin and argmax: the index to report, the smallest in a tie; for p_norm: p
  bool paired;            ///< whether `position` is a second value to reduce, as for the norm of complex numbers
  double ddof;
  MirrorTarget mirror;  ///< on a GPU, a single result also goes there
};

struct Pass {
  /// Outermost first, each at least 1. Axes that run on from each other are merged, and extents of 1 come first.
  /// The innermost axis is the closest in memory for the first store, or with no store for most inputs.
  std::int64_t shape[3];
  /// The axes that reductions or a line operation run over; bit i stands for `shape[i]`. One of: 0; the last one, two
  /// or three axes (0b100, 0b110, 0b111); or, with the innermost axis kept, 0b010 or 0b011.
  Axes reduced = 0;

  FixedList<Instruction, 250> code;
  FixedList<Access, 40> inputs;
  FixedList<Index, 16> indices;
  FixedList<std::uint64_t, 128> constants;  ///< each value's bytes come first; a complex128 takes two

  /// A store may be the same elements as an input, so at each position every input is read before any store. Stores
  /// come with reductions only when all axes are reduced.
  FixedList<Store, 8> stores;
  FixedList<Reduction, 8> reductions;

  std::int64_t size() const { return shape[0] * shape[1] * shape[2]; }
};

struct ExpressionRoutines : Routines {
  static constexpr const char* name = "expression";

  /// Does the stores and the reductions.
  virtual void run(const Call& call, const Pass& pass) const = 0;
  /// Whether `run_lines` is a good way to do a softmax or a log-softmax. If not, it is made of reductions and a map.
  virtual bool takes_softmax(const Call& call, const Pass& pass) const = 0;
  /// Does the one store, of `op` applied to its value along the reduced axis, which is 0b100 or 0b010.
  virtual void run_lines(const Call& call, LineOp op, const Pass& pass) const = 0;
};

}  // namespace gable::detail
