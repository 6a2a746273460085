#pragma once

#include <gable/detail/blas.hpp>

#include <optional>

namespace gable {

/// The columns of Q, U or V for an m × n matrix: min(m, n) of them, or as many as make it square.
enum class Basis : std::uint8_t { thin, complete };

}  // namespace gable

// The fronts of the dense factorizations. A matrix counts as a batch of one, and a result for each item is a vector.
namespace gable::detail {

enum class FactorKind : std::uint8_t { cholesky, lu, qr, triangle };

/// A `Basis`, or no vectors at all.
enum class Vectors : std::uint8_t { thin, complete, none };
constexpr Vectors vectors_of(Basis basis) { return static_cast<Vectors>(basis); }

/// Whether a front waits, to throw NumericalError for the first item that fails.
enum class Checking : bool { no, yes };

/// A matrix or a batch, in a form that is quick to solve with.
struct Factors {
  FactorKind kind = FactorKind::triangle;
  Storage matrix;  ///< L; L and U; R; or the user's triangle, which it does not own
  Storage extra;   ///< LU's permutations, as int32; or Q
  Storage status;  ///< int32
  Triangle triangle = Triangle::lower;
  bool unit = false;
  bool deficient = false;  ///< a checked QR has found a zero pivot
};

/// Never waits: bad pivots are left in `status`.
GABLE_API Factors factor(FactorKind kind, const Operand& a);
GABLE_API Factors factor(const TriangularOperand& a);
/// Waits, and throws NumericalError for the first bad pivot.
GABLE_API void require_pivots(const Factors& f);

/// If it is `checked`, a zero pivot is only noted, for `solve` and `inverse` to throw.
GABLE_API Factors factor_qr(const Operand& a, Vectors q, Checking checked);
/// For each item, 0, or 2 if it holds a NaN or an infinity.
GABLE_API Storage finiteness(const Operand& a);

// Each of these takes one matrix, gives an R that shows its rank to a few ε however many rows it has, and waits.
GABLE_API Factors refined_qr(const Operand& a);
/// R, and to its right Qᴴ `beside`, for the thin Q. `beside` may have no columns.
GABLE_API Storage reduced_rows(const Operand& a, const Operand& beside);

/// A solution or an inverse, and an int32 for each item: 0 if it is solved, 1 if it is singular to working precision, 2
/// if its matrix holds a NaN or an infinity, and 3 if LU is unstable for it. The X of such an item has no meaning.
struct Solution {
  Storage x, status;
};

/// For a square matrix or a batch. These never wait.
GABLE_API Solution try_solve(const Operand& a, const Operand& b);
GABLE_API Solution try_inverse(const Operand& a);
/// A triangle is singular only if its diagonal holds a zero.
GABLE_API Solution try_solve(const TriangularOperand& a, const Operand& b);
GABLE_API Solution try_inverse(const TriangularOperand& a);

/// What a status is of. For a decomposition, 1 means that it did not converge, and 3 that B is not positive definite.
enum class Task : std::uint8_t { solve, inverse, least_squares, qr, eigh, svd };
/// Waits, and throws NumericalError for the first status that is not 0. For a `batch`, it names the item.
GABLE_API void require_solved(Task task, const Term& status, bool batch);
/// These wait, and throw that error.
GABLE_API Storage solve(const Operand& a, const Operand& b);
GABLE_API Storage inverse(const Operand& a);
GABLE_API Storage solve(const TriangularOperand& a, const Operand& b);

GABLE_API Storage solve(const Factors& f, const Operand& b);
GABLE_API void solve_in_place(const Factors& f, const Operand& b);
GABLE_API Storage inverse(const Factors& f);
/// Waits, and throws NumericalError for a bad pivot or an element that is not finite.
GABLE_API Storage inverse(const TriangularOperand& a);
GABLE_API Storage rcond(const Factors& f);
GABLE_API Storage log_determinant(const Factors& f);
GABLE_API Storage determinant_sign(const Factors& f);
GABLE_API Storage determinant(const Operand& a);
GABLE_API Storage permutation(const Factors& f);
/// The triangle, with zeros around it.
GABLE_API Storage filled_out(const TriangularOperand& a);

/// The rows of a matrix `b` are one vector for each item.
GABLE_API void trsm_each(const Multiplier& alpha, const TriangularOperand& a, const Operand& b);

/// A = left diag(values) rightᴴ for each item, with real values. An eigendecomposition has no `right`.
struct Spectrum {
  Storage values, left, right;
  Storage status;  ///< int32
};

GABLE_API Spectrum eigenpairs(const Operand& a, Vectors vectors, Checking checked);
GABLE_API Spectrum eigenpairs(const Operand& a, const Operand& b, Vectors vectors, Checking checked);
GABLE_API Spectrum singular_triplets(const Operand& a, Vectors vectors = Vectors::thin,
                                     Checking checked = Checking::yes);
/// Singular values up to `cutoff` times the largest count as 0. Throws ArgumentError if it is negative.
GABLE_API Storage solve(const Spectrum& svd, const Operand& b, std::optional<double> cutoff);
GABLE_API Storage inverse(const Spectrum& svd, std::optional<double> cutoff);
GABLE_API Storage rcond(const Spectrum& svd);
/// With a `cutoff`, as `solve` of the SVD. With none, the rank is that of A with its columns scaled to one length.
GABLE_API Storage least_squares(const Operand& a, const Operand& b, std::optional<double> cutoff = {});
GABLE_API Solution try_least_squares(const Operand& a, const Operand& b, std::optional<double> cutoff = {});

/// What a matrix (rank 2) or a batch (rank 3) solves for: one vector or one matrix an item.
template <class B, int Rank>
concept RightHandSide = InputOfRank<B, Rank> || InputOfRank<B, Rank - 1>;

}  // namespace gable::detail
