#pragma once

#include <gable/detail/term.hpp>

#include <array>
#include <tuple>

#include "portable/running_sum.hpp"

// Loops over short contiguous arrays, each in the widest instructions that this CPU has.
namespace gable::detail::cpu {

using Extents = std::array<int64_t, 3>;

/// Memory that the next tile reads. Slow functions fetch it as they go, or the bus would idle while they compute.
using Lookahead = std::array<const std::byte*, 3>;

/// out[i] = op(a[i], b[i], c[i]). `out` may be one of the operands. With fewer than three, `c` is a Lookahead.
using MapKernel = void (*)(void* out, const void* a, const void* b, const void* c, int64_t n);

/// `first` and `second` are the types of `a` and `b`.
MapKernel find_map(Op op, DType result, DType first, DType second);

/// Copies a box of elements of `size` bytes between any two layouts.
void copy_box(void* to, const Extents& to_strides, const void* from, const Extents& from_strides, const Extents& shape,
              std::size_t size);

/// Copies past the caches, so that the target is not read first. Other threads see it after `finish_streaming`.
void stream_out(void* to, const void* from, int64_t bytes);
void finish_streaming();

/// out(i, j, k) = first + i strides[0] + j strides[1] + k strides[2], contiguously.
void fill_indices(int64_t* out, int64_t first, const Extents& strides, const Extents& shape);

/// Reductions in progress, side by side: each has one element, of at most 8 bytes, in each field.
struct Partials {
  static constexpr int fields = 3;
  static constexpr int64_t bytes(int64_t lanes) { return fields * 8 * lanes; }

  std::byte* data;
  int64_t pitch;     ///< elements in a field
  int64_t lane = 0;  ///< the first in use

  template <class T>
  T* field(int index) const {
    return reinterpret_cast<T*>(data + index * 8 * pitch) + lane;
  }
  Partials from(int64_t first) const { return {data, pitch, lane + first}; }
};

/// Values, `depth` rows of `width`, whose columns are to be reduced.
struct Columns {
  const void* values;
  const int64_t* positions;  ///< for argmin and argmax
  int64_t depth, width;
  Lookahead ahead = {};
  int64_t pitch = width;  ///< from one row of `values` to the next. Only reductions take any other
};

struct ReduceKernels {
  void (*summarize)(Partials out, const Columns& block);
  void (*copy)(Partials to, Partials from, int64_t width);
  /// Spoils `from`.
  void (*merge)(Partials into, Partials from, int64_t width);
  /// `count` is the number of values behind each result.
  void (*finish)(void* out, Partials from, int64_t width, double count, double ddof);
};

/// `type` is that of the values.
ReduceKernels find_reduction(Reducer reducer, DType type);

/// The sum of exp(x - shift). For a log-softmax, the terms that are 1 are counted apart, so that they cannot swallow
/// the others.
struct Exponentials {
  double shift = 0, sum = 0, ones = 0;
};

/// What the rest of a line needs to know of a piece of it, and then what that piece needs to know of the line.
struct LineSummary {
  Exponentials exponentials;
  std::tuple<Piece<double>, Piece<uint64_t>> pieces = {};  ///< of a running sum of reals, or of integers
};

/// `out` may be `x` in each.
struct LineKernels {
  void (*whole_line)(void* out, const void* x, int64_t n);
  LineSummary (*summarize)(const void* x, int64_t n);
  void (*piece)(void* out, const void* x, int64_t n, const LineSummary& rest);
  /// Lines that run down the columns. Cumulative sums go on from `state`, which starts as zeros.
  void (*columns)(void* out, const Columns& block, Partials state);
};

LineKernels find_line_kernels(LineOp op, DType type);

}  // namespace gable::detail::cpu
