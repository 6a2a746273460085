#pragma once

#include "expr/evaluate.hpp"
#include "families/item_terms.hpp"
#include "ops/dense/triangular_solve.hpp"
#include "runtime/fail.hpp"

// Small pieces of the factorizations' fronts, which treat a matrix as a batch of one.
namespace gable::detail {

/// The right-hand sides `b` of `a` as columns, item by item.
inline Operand columns_of(const Operand& a, const Operand& b) {
  return b.rank < a.rank ? with_rank(rows_as_items(b), a.rank) : b;
}

/// Throws NumericalError, which names the shape of `a`, unless all of `elements` are finite.
void require_finite(const char* operation, const Operand& a, const Term& elements);
/// Throws the NumericalError of `require_solved`.
[[noreturn]] void fail_item(Task task, Verdict verdict, bool batch, std::int64_t item);

/// Throws unless `b`, a vector or a matrix, has the rows and the device of `a`.
void require_system(const char* operation, const Operand& a, const Operand& b);
/// Checks that, and gives storage for the solution of `rows` rows that belongs to `b`.
Storage solution_for(const char* operation, const Operand& a, const Operand& b, std::int64_t rows);

/// Does a substitution of any order.
void substitute(const Call& call, const Substitution& substitution);

/// `f` with a status of 0 for each item of `a`.
Factors without_pivots(Factors f, const Operand& a);

/// Whether a front may take a method that waits. On the CPU nothing does.
inline bool may_wait(const Call& call, Checking checked) { return checked == Checking::yes || call.device().is_cpu(); }

/// Sets each item of `a` to the first columns of the identity.
void set_to_identity(const Operand& a);
/// What a QR with a complete basis solves with.
Factors thin_part(const Factors& f);

inline double default_cutoff(DType type, std::int64_t k) { return rank_cutoff(epsilon(type), k); }

inline void require_cutoff(const char* operation, std::optional<double> cutoff) {
  if (cutoff && !(*cutoff >= 0)) fail<ArgumentError>("{}: the cutoff is {}, not 0 or more", operation, *cutoff);
}

/// `refined_qr` for a matrix of any shape.
Factors refined_householder(const Operand& a);

/// `least_squares` of one matrix, by methods that wait. It is for any size.
Storage fit_matrix(const Operand& a, const Operand& b, std::optional<double> cutoff);
/// The same with no copy of a long matrix. False, with `x` unwritten, where it does not apply. All three are matrices.
bool try_long_fit(const Call& call, const Operand& a, const Operand& b, std::optional<double> cutoff, const Operand& x);

/// The SVD of one matrix with no more columns than rows, where it pays to go through its Gram matrix. It waits.
std::optional<Spectrum> svd_by_gram(const Call& call, const Operand& a, Vectors vectors);

}  // namespace gable::detail
