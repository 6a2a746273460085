#pragma once

#include "families/item_terms.hpp"
#include "families/sorting.hpp"
#include "families/sparse_pattern.hpp"
#include "families/steps.hpp"
#include "portable/steps/each_row.hpp"
#include "tuning/table.hpp"

// What the sparse fronts share.
namespace gable::detail {

/// int32, or int64 if the shape or the number of entries needs it.
DType index_type_for(std::int64_t rows, std::int64_t cols, std::int64_t entries);

/// `list` with another index type, or as it is.
Storage with_index_type(Storage list, DType type);

/// A matrix of these arrays, with the index type that it should have.
Csr make_csr(std::int64_t rows, std::int64_t cols, Storage offsets, Storage columns, Storage values);

Csr sparse_identity(DType type, std::int64_t n, Device device);

/// `count` + 1 int64 numbers, the last of them 0, for a step to count into.
Storage new_counts(std::int64_t count, Device device);
/// Scans counts into offsets, and waits for their total.
std::int64_t scan_counts(const Call& call, const Storage& counts);

inline steps::Rows rows_of(const SparsePattern& a) { return {indices_of(a.offsets), indices_of(a.columns)}; }

/// Calls `step(row, k)` for each entry k of the rows that `offsets` delimit.
template <class Step>
void for_each_entry(const Call& call, const steps::Indices& offsets, std::int64_t rows, std::int64_t entries,
                    const Step& step) {
  using Walk = steps::EachEntry<Step>;
  // A step of many lanes passes many short rows, one by one.
  const int lanes = call.device().is_cpu() ? 1 : entries / 24 < rows ? 8 : 32;
  run_step(call, ceil_div(entries, Walk::per_turn * lanes) * lanes, Walk{step, offsets, rows, entries, lanes});
}
template <class Step>
void for_each_entry(const Call& call, const SparsePattern& a, const Step& step) {
  for_each_entry(call, indices_of(a.offsets), a.rows, a.entries(), step);
}

/// Runs a step of `steps::EachRow` over the rows that `offsets` delimit.
template <class Step>
void for_each_row(const Call& call, const steps::Indices& offsets, std::int64_t rows, std::int64_t entries,
                  const Step& step) {
  int lane_bits = 0;
  while (call.device().is_gpu() && lane_bits < 5 && entries >> lane_bits > call.tuning().sparse.lane_entries * rows)
    ++lane_bits;
  run_step(call, round_up(rows << lane_bits, steps::widest_team), steps::EachRow<Step>{step, offsets, rows, lane_bits});
}
template <class Step>
void for_each_row(const Call& call, const SparsePattern& a, const Step& step) {
  for_each_row(call, indices_of(a.offsets), a.rows, a.entries(), step);
}

inline const SparsePattern& pattern_of(const Csr& a) { return *a.operand().state->pattern; }
/// A matrix that takes over `values`, and shares the pattern of `a`.
inline Csr on_pattern(const SparseOperand& a, Storage values) {
  return Csr(new CsrState(a.state->pattern, std::move(values)));
}
/// A pattern that a new matrix may hold: a copy, if the user's arrays lie under it.
SharedPattern lasting(const SharedPattern& a);
/// Waits, unless they are one object.
bool same_pattern(const SparsePattern& a, const SparsePattern& b);
/// Matrices of one width, one below the other.
Csr stacked(const Call& call, std::vector<Csr> bands);

/// The row of each entry.
Storage row_indices(const Call& call, const SparsePattern& a);

/// Valid entries in any order, in contiguous vectors. The two index vectors have one type, large enough to count them.
struct Entries {
  Storage rows;
  Storage cols;
  Storage values;
};

/// Checks triplets, and sorts them. Their values are not read, and become their positions in the list.
Entries numbered_triplets(const Call& call, const SparseArrays& triplets);
/// Waits, and throws unless `indices` is a vector of integers in [`least`, `limit`), for lines of `a`.
void require_within(const Call& call, const Operand& indices, std::int64_t limit, const SparseOperand& a,
                    std::int64_t least = 0);

/// Sorts entries, and sums those at one position.
Csr compress(const Call& call, std::int64_t rows, std::int64_t cols, Entries entries);

/// The values in the order in which they are stored, conjugated if `a` is.
inline Operand stored_values(const SparseOperand& a) {
  return a.conjugated ? conjugated(a.state->values.operand) : a.state->values.operand;
}

/// An operand in rows, even if it was a transpose.
struct SparseRows {
  SharedPattern pattern;
  Storage values;  ///< borrowed, unless they had to be gathered; they may be `conjugated`
};

/// Keeps a transpose's pattern with the matrix, and its values too while they cannot change unseen.
SparseRows in_rows(const Call& call, const SparseOperand& a);

/// An operand as a plain matrix. It borrows what it can.
Csr in_plain_rows(const Call& call, const SparseOperand& a);

/// Waits, and throws NumericalError, naming `what`, if `a` holds a NaN or an infinity.
void require_finite(const char* operation, const char* what, const Operand& a);

/// A B, unless it has more than `most_entries`. Each run of `alike_rows` rows of A must have the same columns.
std::optional<Csr> matmul_within(const SparseOperand& a, const SparseOperand& b, std::int64_t most_entries,
                                 int alike_rows = 1);

/// Zeroed blocks of `size`×`size`, as many as cover the diagonal, filled from a square matrix.
Storage diagonal_blocks(const SparseOperand& a, std::int64_t size);

/// How far, relatively, rounding may set an element apart from its mirror image: enough for a few sums in another
/// order, or for doubles that were printed with 15 digits.
inline double symmetry_tolerance(DType type) { return 256 * epsilon(type); }

/// A vector as one column.
inline Operand as_columns(const Operand& a) { return a.rank == 1 ? transposed(a) : a; }

/// "3x4".
std::string shape_text(const SparseOperand& a);

/// Throws ArgumentError unless all the types are the same one of float, double and the complex types.
void require_one_type(const char* operation, std::initializer_list<DType> types);
/// Throws ArgumentError unless a sparse matrix holds the type.
void require_storable(const char* operation, DType type);

}  // namespace gable::detail
