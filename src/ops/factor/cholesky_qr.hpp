#pragma once

#include <optional>
#include <vector>

#include "families/tall.hpp"
#include "ops/factor/items.hpp"

namespace gable::detail {

/// The QR of one tall matrix from its Gram matrix, with Householder's accuracy at any condition number and rank.
///
/// A pass sums XᴴX in double precision and takes its Cholesky factor R. The first X is A, and the next is X R⁻¹. The
/// rounding of the Gram matrix shows in X R⁻¹ multiplied by the *gain*: the largest squared length of a column of R⁻¹,
/// for an X whose columns have length 1. The passes end when that is small, which for floats is nearly always at once.
/// A Gram matrix too near to singular gets a shift (Fukaya, Kannan, Nakatsukasa, Yamamoto and Yanagisawa, Shifted
/// Cholesky QR, 2020). Such a pass also moves a few rows by a quarter of ε, so that dependent columns come apart.
///
/// With scaled columns, one pass gives R up to a condition number of 1e6 in float and 4 in double, and two suffice to
/// 1e7. Householder's method takes columns whose lengths are too extreme to square. Each pass waits.
class CholeskyQr {
 public:
  /// What the caller will ask for, beside R. Only for Q is X stored; otherwise each pass makes it anew, band by band.
  enum class Wanted : std::uint8_t { r, products, q };

  /// Whether this is the quicker way for `a`.
  static bool suits(const Call& call, const Operand& a);
  /// Gives nothing if `a` is not finite, or if it or `beside` is so far from 1 that squares would leave the range.
  static std::optional<CholeskyQr> of(const Call& call, const Operand& a, Wanted wanted, const Operand& beside = {});

  /// In double precision. Its diagonal is positive, but for columns of zeros.
  const Operand& r() const { return r_.operand; }
  /// Qᴴ `beside`, in double precision.
  const Operand& projected() const { return projected_.operand; }
  /// The same of `beside` - A x, which takes one more pass.
  Storage projected_residual(const Operand& x) const;
  bool took_one_pass() const { return earlier_.empty(); }
  bool has_zero_columns() const { return has_zero_columns_; }
  /// Whether A is far from a matrix of lower rank, with its columns as they are or `scaled` to one length.
  bool has_clear_rank(bool scaled) const;

  /// Q, or Q times a square `turn`. It can be taken once.
  Storage take_q(const Operand& turn = {});
  /// out = Q y, for a `y` in double precision. False, with nothing written, if a step would leave the range.
  bool try_multiply(const Operand& y, const Operand& out) const;

 private:
  struct Pass {
    Storage r, inverse;
    double gain = 0;
    Storage nudge;  ///< what it adds to the first rows of X R⁻¹, if anything
  };

  CholeskyQr(const Call& call, const Operand& a, Wanted wanted, const Operand& beside);

  bool run();
  bool takes_kernel() const { return kernels_ != nullptr && kernels_->takes_transform(call_, a_); }
  double finishing_gain() const;
  double usable_gain() const;
  Storage sum_gram() const;
  Pass factor_gram(const Operand& gram) const;
  std::optional<Pass> factor_shifted(const Operand& gram, Storage& nonzero);
  bool project(const Operand& gram);
  /// out = x R⁻¹, where these are the rows from `first` on.
  void divide(const Pass& pass, const Operand& x, const Operand& out, std::int64_t first) const;
  /// Calls `visit(rows, first)` for consecutive bands of the current X.
  template <class Visit>
  void for_each_band(const Visit& visit) const;
  void allocate_x();

  const Call& call_;
  const TallKernels* kernels_;
  Operand a_, beside_;
  Wanted wanted_;
  std::vector<Pass> earlier_;
  Pass last_;
  Storage x_, r_, projected_;
  bool has_zero_columns_ = false;
};

/// The lower triangle of `gram` = xᴴ x + `kept` gram, where `gram` is in double precision.
void add_gram(const Call& call, const Operand& x, double kept, const Operand& gram);

/// `a` as `type`, contiguous.
inline Storage stored_as(const Operand& a, DType type) {
  Storage copy = allocate(describe(type, a.rank, a.count(), a.rows(), a.cols()), a.device);
  assign(copy.operand, cast(leaf(a), type));
  return copy;
}

}  // namespace gable::detail
