#pragma once

#include <gable/detail/sparse_solvers.hpp>

#include "solvers/method.hpp"

namespace gable::detail::eigen {

using krylov::Formula, krylov::reduced;

/// Takes a contiguous matrix with a vector in each column, and gives another.
using BlockMap = std::function<Storage(const Operand&)>;

BlockMap map_of(const Operator& a, bool adjoint = false);

struct BlockProblem {
  enum class Form : std::uint8_t {
    lowest,    ///< the lowest eigenvalues of A x = λ B x
    inverse,   ///< those of the largest magnitude of `image` times B, which is the inverse of A less a multiple of B
    singular,  ///< the largest singular values of A, without squaring it
  };

  Form form;
  BlockMap image;
  BlockMap mass = {}, adjoint = {};
  /// With neither this nor a mass, a polynomial in A serves, unless the form is `inverse`.
  BlockMap precondition = {};
  double norm_bound = 0;  ///< of A, if one is known
  /// Whether a residual that is rounding beside A must also be small beside the eigenvalues.
  bool is_strict = false;
};

/// The columns of a block that finds `count` vectors. The spare ones speed the last of those.
inline std::int64_t block_width(std::int64_t count) {
  return round_up(count + std::max<std::int64_t>(count / 5, 3), 4);
}
/// Below this many rows for each column of a block, there is no room to search.
inline constexpr std::int64_t least_rows_for_each_column = 4;

/// Throws unless the options can be met for a matrix whose shorter side is `most`. Gives the tolerance.
double checked_tolerance(const char* operation, DType type, std::int64_t count, std::int64_t most,
                         std::optional<double> tolerance, std::int64_t max_iterations);
Storage random_block(DType type, Device device, std::int64_t rows, std::int64_t cols);
Storage identity_block(DType type, Device device, std::int64_t n);

/// LOBPCG (Knyazev, 2001) on an orthonormal basis (Duersch, Shao, Yang and Gu, 2018). The block is at least as wide as
/// the vectors that are wanted, so no copy of a repeated eigenvalue is missed. It never narrows, so that a GPU compiles
/// kernels for three widths only.
class Lobpcg {
 public:
  Lobpcg(const char* operation, BlockProblem problem, const Operand& start, std::int64_t wanted, double tolerance);

  /// Goes on for at most `iterations`, which it counts down. Gives whether the wanted vectors have converged.
  bool run(std::int64_t& iterations);
  [[noreturn]] void fail_to_converge(std::int64_t iterations) const;

  /// Of the block, from the most wanted.
  std::span<const double> values() const { return std::span(values_).first(width_); }
  Operand vectors() const { return columns(basis_, 0, width_); }
  Operand images() const { return columns(images_, 0, width_); }

  std::int64_t wanted;

 private:
  static Operand columns(const Storage& a, std::int64_t first, std::int64_t count) {
    return slice("eigsh", a.operand, col_axis, first, count);
  }
  const Storage& weighted() const { return problem_.mass ? masses_ : basis_; }

  void restart(const Operand& block);
  void project_out(const Operand& block) const;
  void extend(Storage block);
  void rayleigh_ritz();
  Storage unit_residuals();
  Storage filtered(Storage residuals) const;

  const char* operation_;
  BlockProblem problem_;
  std::int64_t width_, used_ = 0;
  double tolerance_;
  /// The vectors, their last steps, and the new directions; A and B times those; and room to turn them in.
  Storage basis_, images_, masses_, spare_;
  std::vector<double> values_;
  double top_ = -HUGE_VAL, largest_ = 0;  ///< of all Ritz values so far, by sign and by magnitude
  double excess_ = 0, worst_ = 0;         ///< the largest residual over what it may be, and over its value
  std::int64_t steps_ = 0, steps_at_restart_ = 0;
};

}  // namespace gable::detail::eigen
