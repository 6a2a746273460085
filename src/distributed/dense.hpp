#pragma once

#include <gable/detail/blas.hpp>

#include "distributed/group.hpp"

// What the operations on dense arrays share. A vector's rows are its elements.
namespace gable::detail::split {

inline Axis split_axis(const Operand& a) { return a.rank == 1 ? col_axis : row_axis; }
inline std::int64_t row_count(const Operand& a) { return a.shape[split_axis(a)]; }
inline Operand some_rows(const Operand& a, RowRange rows) {
  return slice("rows", a, split_axis(a), rows.first, rows.count);
}

/// The type, rank and width of `like`, with that many rows.
inline Operand with_rows(Operand like, std::int64_t rows) {
  like.shape[split_axis(like)] = rows;
  return like;
}

/// Such as "rows of 3 float32": what all ranks must have in common.
inline std::string kind_of_rows(const Operand& a) {
  return a.rank == 1 ? fmt::format("a vector of {}", name_of(a.type))
                     : fmt::format("rows of {} {}", a.cols(), name_of(a.type));
}

inline Operand whole_shape(const Dense& a) { return with_rows(a.local, a.rows.rows()); }
inline std::string shape_text(const Dense& a) { return shape_text(whole_shape(a)); }

/// What ranks must have in common to move the rows of `a`.
inline std::string claim_of(const Dense& a) {
  return fmt::format("{} {} in {}", shape_text(a), name_of(a.local.type), fingerprint(a.rows));
}

/// `a` itself if it is contiguous, and otherwise a copy.
inline Storage contiguous(const Operand& a) {
  return is_contiguous(a) && !a.conjugated ? Storage{a, {}} : allocate_copy(a, a.device);
}

/// C = alpha A B + beta C on this rank, where B and C are both matrices or both vectors.
template <class A>
void multiply_here(const Multiplier& alpha, const A& a, const Operand& b, const Multiplier& beta, const Operand& c) {
  b.rank == 1 ? gemv(alpha, a, b, beta, c) : gemm(alpha, a, b, beta, c);
}

/// A copy of the rows that `wanted` gives for this rank. It must give every rank the same answers.
Storage fetch_rows(const Dense& a, const std::function<RowRange(int rank)>& wanted);

/// This rank's part of `value`, which must have its rows.
const Term& checked_part(const char* operation, const Lazy& value);

/// As `reduce`, inside `together`.
Term reduce_over_ranks(Reducer reducer, const Partition& rows, const Term& local, Axes axes);

/// Throws ShapeError unless A, of `rows`×`cols`, times B gives C.
void require_product(std::int64_t rows, std::int64_t cols, const Operand& whole_b, const Operand& whole_c);
inline const char* product_name(const Operand& b) { return b.rank == 1 ? "gemv" : "gemm"; }

}  // namespace gable::detail::split
