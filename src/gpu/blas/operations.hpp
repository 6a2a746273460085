#pragma once

#include "families/blas.hpp"
#include "families/dense.hpp"
#include "gpu/kernel.hpp"
#include "gpu/kernels/blas/arguments.hpp"
#include "runtime/operands/ranges.hpp"

// Gable's own BLAS, over views. A matrix has a stride of 1 along its rows or its columns, no dimension is 0, and an
// output overlaps no input. Factors are on the host.
namespace gable::detail::gpu::blas {

/// `part` of c = alpha a b + beta c, for each item. The part is counted from c's first element, and c need not be
/// square.
struct General {
  Coefficient alpha;
  Operand a, b;
  Coefficient beta;
  Operand c;
  Part part = Part::all;
  bool hermitian = false;  ///< c's diagonal is real
  bool listed = false;     ///< each operand's `data` is the device's array of its items' addresses
};

/// A triangle of a matrix; or all of it, for `multiply_vector`.
struct Shaped {
  Operand matrix;
  Part part;
  Diagonal diagonal = Diagonal::stored;
};

/// The family that stands in for a vendor's library.
const Blas& portable_blas();

void multiply(const Call& call, const General& product);
/// y = alpha a x + beta y, for one item and columns with any stride.
void multiply_vector(const Call& call, Coefficient alpha, const Shaped& a, const Operand& x, Coefficient beta,
                     const Operand& y);
/// c = alpha S b + beta c, for one item, where S is the triangle and its mirror image: Hermitian if its diagonal is
/// real.
void multiply_symmetric(const Call& call, Coefficient alpha, const Shaped& a, const Operand& b, Coefficient beta,
                        const Operand& c);
/// b = alpha a b.
void multiply_triangle(const Call& call, Coefficient alpha, const Shaped& a, const Operand& b);
/// b = alpha a⁻¹ b.
void solve_triangle(const Call& call, Coefficient alpha, const Shaped& a, const Operand& b);

/// A whole matrix of a lower triangle or trapezoid, with its mirror image or zeros above.
Storage fill_out(const Call& call, const Operand& lower, Diagonal diagonal, bool mirrors);
/// Writes `result` from the sum of the items of `pieces`, which is as `scratch_by_columns` makes it.
void add_pieces(const Call& call, const Operand& pieces, const Result& result);

/// A batch of column-major matrices over `data`.
Operand by_columns(const Call& call, DType type, void* data, std::int64_t rows, std::int64_t cols, std::int64_t lead,
                   std::int64_t count = 1, std::int64_t item_stride = 0);
/// Uninitialized and contiguous.
Storage scratch_by_columns(const Call& call, DType type, std::int64_t rows, std::int64_t cols, std::int64_t count = 1);

inline View view_of(const Operand& a) {
  return {a.data, a.item_stride(), a.row_stride(), a.col_stride(), a.conjugated};
}

constexpr Part mirrored(Part part) {
  return part == Part::all ? part : part == Part::lower ? Part::upper : Part::lower;
}
inline Shaped turned(const Shaped& a) { return {transposed(a.matrix), mirrored(a.part), a.diagonal}; }

/// Indices from `first` up to `last`.
struct Range {
  std::int64_t first, last;
  std::int64_t size() const { return last - first; }
};

inline Operand rows_of(const Operand& a, Range rows) { return range_of(a, row_axis, rows.first, rows.size()); }
inline Operand piece_of(const Operand& a, Range rows, Range cols) {
  return range_of(rows_of(a, rows), col_axis, cols.first, cols.size());
}

/// Two halves of a range that is longer than `unit`, the first a multiple of it.
inline std::pair<Range, Range> halves(Range whole, std::int64_t unit) {
  const std::int64_t middle = whole.first + ceil_div(whole.size(), 2 * unit) * unit;
  return {{whole.first, middle}, {middle, whole.last}};
}

}  // namespace gable::detail::gpu::blas
