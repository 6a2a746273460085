#pragma once

#include "support/reference.hpp"

namespace gable::test {

/// How a sample lies in its storage. The items of a batch are contiguous in the first two and in `offset`.
enum class Arrangement : std::uint8_t {
  row_major,
  col_major,  ///< for a vector, the same as `row_major`
  padded,     ///< an odd row stride; for a vector, a stride of 3
  offset,     ///< row-major, one element off alignment
  strided,    ///< no stride is 1
  reversed    ///< every stride is negative
};

inline constexpr Arrangement arrangements[] = {Arrangement::row_major, Arrangement::col_major, Arrangement::padded,
                                               Arrangement::offset,    Arrangement::strided,   Arrangement::reversed};

/// For SCOPED_TRACE.
std::ostream& operator<<(std::ostream& out, Arrangement arrangement);

/// Numbers drawn evenly from [low, high), and rounded down for integer types.
struct Draw {
  /// 0 takes the next of a sequence that starts again with each test.
  std::uint64_t seed = 0;
  double low = -1, high = 1;
};

/// Random numbers that `type` holds exactly.
Reference random_reference(detail::DType type, int64_t count, int64_t rows, int64_t cols, Draw draw = {});
void restart_seeds();

/// The untyped storage of a Sample. All of it but the elements holds a poison, for reals a signalling NaN, so that
/// reading it spoils the result and computing on it changes its bits. The destructor fails the test if it changed.
class Poisoned {
 public:
  Poisoned(detail::DType type, int rank, Reference values, Arrangement arrangement);
  Poisoned(detail::DType type, int rank, int64_t count, int64_t rows, int64_t cols, Arrangement arrangement, Draw draw);
  Poisoned(const Poisoned&) = delete;
  ~Poisoned();

  const detail::Operand& arranged() const { return arranged_; }
  /// The elements as they were at first.
  const Reference& initial() const { return initial_; }
  bool poison_intact() const;

 private:
  template <class Visitor>
  void for_each_element(Visitor visitor) const;

  Reference initial_;
  detail::Storage storage_;
  detail::Operand arranged_;
  int64_t first_ = 0;
};

/// A view, on the default device, of random or given numbers in poisoned storage of its own.
template <class T, int Rank>
class Sample : public Poisoned, public detail::ViewOf<T, Rank> {
  using View = detail::ViewOf<T, Rank>;
  static constexpr detail::DType type = detail::dtype_of<T>;

 public:
  explicit Sample(int64_t size, Arrangement arrangement = {}, Draw draw = {})
    requires(Rank == 1)
      : Poisoned(type, 1, 1, 1, size, arrangement, draw), View(arranged()) {}
  Sample(int64_t rows, int64_t cols, Arrangement arrangement = {}, Draw draw = {})
    requires(Rank == 2)
      : Poisoned(type, 2, 1, rows, cols, arrangement, draw), View(arranged()) {}
  Sample(int64_t count, int64_t rows, int64_t cols, Arrangement arrangement = {}, Draw draw = {})
    requires(Rank == 3)
      : Poisoned(type, 3, count, rows, cols, arrangement, draw), View(arranged()) {}
  explicit Sample(const Reference& values, Arrangement arrangement = {})
      : Poisoned(type, Rank, values, arrangement), View(arranged()) {}

  template <class X>
  Sample& operator=(X&& x) {
    this->view() = std::forward<X>(x);
    return *this;
  }
};

template <class T>
using SampleVector = Sample<T, 1>;
template <class T>
using SampleMatrix = Sample<T, 2>;
template <class T>
using SampleBatch = Sample<T, 3>;

}  // namespace gable::test
