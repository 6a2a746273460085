#include "ops/factor/cholesky_qr.hpp"

#include <cmath>

#include "tuning/table.hpp"

namespace gable::detail {
namespace {

/// Doubles whose condition number is past 1 / ε take four.
constexpr std::size_t most_passes = 7;

bool is_single(const Operand& a) { return real_type(a.type) == DType::float32; }

/// Squared lengths between this and its reciprocal keep R, its inverse and the nudge far from the ends of the range.
double longest_square(const Operand& a) { return is_single(a) ? 0x1p160 : 0x1p400; }

Term wide_number(double value) { return number(DType::float64, value); }

Term is_between(const Term& x, double least, double most) {
  return apply(Op::logical_and, apply(Op::less_equal, wide_number(least), x),
               apply(Op::less_equal, x, wide_number(most)));
}

bool holds_for_all(const Term& condition) { return value_of<bool>(reduce(Reducer::all, condition, all_axes)); }

Storage scratch_matrix(const Operand& like, DType type, std::int64_t rows, std::int64_t cols) {
  return allocate_scratch(describe(type, 2, 1, rows, cols), like.device);
}

Term largest_in_rows(const Operand& a) { return reduce_items(Reducer::max, apply(Op::abs, leaf(a)), Per::row); }

Term squared_lengths(const Operand& gram) { return apply(Op::real, leaf(diagonal(gram))); }

}  // namespace

void add_gram(const Call& call, const Operand& x, double kept, const Operand& gram) {
  multiply(call, {{1}, adjoint(x), x, {kept}, gram, true, Part::lower});
}

bool CholeskyQr::suits(const Call& call, const Operand& a) {
  const TallTuning& tuned = call.tuning().tall;
  return a.rank == 2 && a.size() >= tuned.least_elements && a.rows() / tuned.aspect >= a.cols() &&
         (!is_single(a) || a.cols() <= tuned.widest_float);
}

std::optional<CholeskyQr> CholeskyQr::of(const Call& call, const Operand& a, Wanted wanted, const Operand& beside) {
  call.require_waitable();
  const PrecisionScope exact(Precision::exact);
  CholeskyQr qr(call, a, wanted, beside);
  if (!qr.run()) return {};
  return qr;
}

CholeskyQr::CholeskyQr(const Call& call, const Operand& a, Wanted wanted, const Operand& beside)
    : call_(call), kernels_(call.find_routines<TallKernels>()), a_(a), beside_(beside), wanted_(wanted) {}

// Q's error is the Gram matrix's times the gain, and R's is that times the root of the gain. A product with R⁻¹ in
// working precision adds ε times that root.
double CholeskyQr::finishing_gain() const {
  if (!is_single(a_)) return wanted_ == Wanted::r ? 16 : 4;
  return wanted_ == Wanted::r ? 0x1p40 : wanted_ == Wanted::q && takes_kernel() ? 0x1p23 : 16;
}

// X R⁻¹ must keep some digits in the arithmetic that computes it.
double CholeskyQr::usable_gain() const { return is_single(a_) && !takes_kernel() ? 0x1p36 : 0x1p46; }

bool CholeskyQr::run() {
  const std::int64_t n = a_.cols();
  Storage nonzero;
  while (earlier_.size() < most_passes) {
    const Storage sums = sum_gram();
    const Operand gram = block(sums.operand, 0, 0, n, n);
    last_ = factor_gram(gram);
    const bool finishes = last_.gain <= finishing_gain();
    if (!finishes && !(last_.gain <= usable_gain())) {
      std::optional<Pass> shifted = factor_shifted(gram, nonzero);
      if (!shifted) return false;
      last_ = std::move(*shifted);
    }
    r_ = earlier_.empty() ? Storage{last_.r.operand} : matmul(last_.r.operand, r_.operand);
    if (finishes) {
      if (has_zero_columns_) assign(r(), where(leaf(nonzero.operand), leaf(r()), number(r().type, 0)));
      return beside_.data == nullptr || project(sums.operand);
    }
    if (wanted_ == Wanted::q) {
      allocate_x();
      divide(last_, earlier_.empty() ? a_ : x_.operand, x_.operand, 0);
    }
    earlier_.push_back(std::move(last_));
  }
  return false;
}

void CholeskyQr::allocate_x() {
  if (x_.operand.data != nullptr) return;
  x_ = items_like(a_, a_.rows(), a_.cols(), lies_by_columns(a_) ? Layout::col_major : Layout::row_major);
}

template <class Visit>
void CholeskyQr::for_each_band(const Visit& visit) const {
  if (earlier_.empty() || wanted_ == Wanted::q) return visit(earlier_.empty() ? a_ : x_.operand, 0);
  // The first band has all the rows that are nudged.
  const std::int64_t rows = round_up(std::max(call_.tuning().tall.band_elements / a_.cols(), 4 * a_.cols()), 256);
  const Storage band = scratch_like(range_of(a_, row_axis, 0, std::min(rows, a_.rows())), a_.type);
  for_each_range(a_.rows(), rows, [&](std::int64_t first, std::int64_t count) {
    const Operand x = range_of(band.operand, row_axis, 0, count);
    for (const Pass& pass : earlier_)
      divide(pass, &pass == earlier_.data() ? range_of(a_, row_axis, first, count) : x, x, first);
    visit(x, first);
  });
}

// Bᴴ X lies below XᴴX.
Storage CholeskyQr::sum_gram() const {
  constexpr std::int64_t most_joined = 64;
  const std::int64_t n = a_.cols(), k = beside_.data != nullptr ? beside_.cols() : 0;
  Storage sums = scratch_matrix(a_, wide_type(a_.type), n + k, k <= most_joined ? n + k : n);
  const bool may_join = kernels_ != nullptr && k > 0 && k <= most_joined;
  for_each_band([&](const Operand& x, std::int64_t first) {
    if (may_join && x.rows() == a_.rows() && kernels_->try_joint_gram(call_, x, beside_, sums.operand)) return;
    const double kept = first == 0 ? 0 : 1;
    add_gram(call_, x, kept, block(sums.operand, 0, 0, n, n));
    if (k == 0) return;
    const Operand b = range_of(beside_, row_axis, first, x.rows());
    multiply(call_, {{1}, adjoint(b), x, {kept}, block(sums.operand, n, 0, k, n)});
  });
  return sums;
}

CholeskyQr::Pass CholeskyQr::factor_gram(const Operand& gram) const {
  Pass pass{allocate_scratch(gram, gram.device), allocate_scratch(gram, gram.device)};
  const GramFactoring f{gram, pass.r.operand, pass.inverse.operand, 1 / longest_square(a_), longest_square(a_)};
  if (const auto gain = kernels_ != nullptr ? kernels_->try_factor(call_, f) : std::nullopt) {
    pass.gain = *gain;
    return pass;
  }
  const Factors cholesky = factor(FactorKind::cholesky, gram);
  assign(f.r, leaf(adjoint(cholesky.matrix.operand)));
  set_to_identity(f.inverse);
  solve_triangle(call_, {f.r, Triangle::upper}, f.inverse, true);
  const Term squares = squared_lengths(gram), sizes = apply(Op::abs, leaf(transposed(f.inverse)));
  const Term gains =
      reduce_items(Reducer::sum, apply(Op::multiply, apply(Op::multiply, sizes, sizes), squares), Per::row);
  const Term sound = apply(Op::logical_and, is_between(squares, f.least, f.most),
                           apply(Op::equal, leaf(cholesky.status.operand), constant(0)));
  pass.gain = value_of<double>(reduce(Reducer::max, where(sound, gains, wide_number(INFINITY)), all_axes));
  return pass;
}

std::optional<CholeskyQr::Pass> CholeskyQr::factor_shifted(const Operand& gram, Storage& nonzero) {
  const Term found = squared_lengths(gram), is_zero = apply(Op::equal, found, wide_number(0));
  const Term squares = leaf(evaluate(where(is_zero, wide_number(1), found), 1));
  if (!holds_for_all(is_between(squares, 1 / longest_square(a_), longest_square(a_)))) return {};
  if (value_of<bool>(reduce(Reducer::any, is_zero, all_axes))) {
    // The squares of a column of tiny doubles are zero too.
    if (!earlier_.empty()) return {};
    nonzero = evaluate(apply(Op::logical_not, is_zero), 1);
    const Term explained = apply(Op::logical_or, leaf(nonzero.operand), apply(Op::equal, leaf(a_), number(a_.type, 0)));
    if (!is_single(a_) && !holds_for_all(explained)) return {};
    has_zero_columns_ = true;
  }

  for (int exponent = 2; exponent < 20; exponent += 4) {
    const Term factor = wide_number(1 + std::ldexp(1 / usable_gain(), exponent));
    assign(diagonal(gram), cast(apply(Op::multiply, squares, factor), gram.type));
    Pass pass = factor_gram(gram);
    if (!(pass.gain <= usable_gain())) continue;

    const Storage noise = scratch_matrix(a_, gram.type, std::min(a_.rows(), 4 * a_.cols()), a_.cols());
    const Term drawn =
        random(Op::normal, DType::float64, flat_index(leaf(noise.operand)), constant(std::ssize(earlier_)));
    const Term size = wide_number(epsilon(a_.type) / 4 / std::sqrt(static_cast<double>(noise.operand.rows())));
    assign(noise.operand,
           cast(apply(Op::multiply, drawn, apply(Op::multiply, apply(Op::sqrt, squares), size)), gram.type));
    pass.nudge = stored_as(matmul(noise.operand, pass.inverse.operand).operand, a_.type);
    return pass;
  }
  return {};
}

bool CholeskyQr::project(const Operand& gram) {
  const Operand sums = block(gram, a_.cols(), 0, beside_.cols(), a_.cols());
  projected_ = matmul(adjoint(last_.inverse.operand), adjoint(sums));
  // Products of floats cannot leave the range of doubles.
  return is_single(a_) || holds_for_all(is_between(largest_in_rows(sums), 0x1p-780, 0x1p780));
}

Storage CholeskyQr::projected_residual(const Operand& x) const {
  const PrecisionScope exact(Precision::exact);
  const Storage sums = scratch_matrix(a_, r().type, beside_.cols(), a_.cols());
  for_each_band([&](const Operand& band, std::int64_t first) {
    const Storage residual = scratch_copy(range_of(beside_, row_axis, first, band.rows()));
    gemm({-1}, range_of(a_, row_axis, first, band.rows()), x, {1}, residual.operand);
    multiply(call_, {{1}, adjoint(residual.operand), band, {first == 0 ? 0.0 : 1.0}, sums.operand});
  });
  return matmul(adjoint(last_.inverse.operand), adjoint(sums.operand));
}

void CholeskyQr::divide(const Pass& pass, const Operand& x, const Operand& out, std::int64_t first) const {
  if (takes_kernel()) {
    kernels_->transform(call_, x, pass.inverse.operand, true, is_single(a_) ? Operand{} : pass.r.operand, out);
  } else {
    if (x.data != out.data) assign(out, leaf(x));
    const Storage r = is_single(a_) ? stored_as(pass.r.operand, a_.type) : Storage{pass.r.operand};
    solve_triangle(call_, {transposed(r.operand), Triangle::lower}, transposed(out), true);
  }
  if (first > 0 || pass.nudge.operand.data == nullptr) return;
  const Operand top = range_of(out, row_axis, 0, pass.nudge.operand.rows());
  assign(top, apply(Op::add, leaf(top), leaf(pass.nudge.operand)));
}

bool CholeskyQr::has_clear_rank(bool scaled) const {
  if (has_zero_columns_) return false;
  const double most = 1 / clear_rank_floor(epsilon(a_.type), a_.cols());
  // The gains bound the norms of the inverses. A first pass with no shift and digits to spare leaves columns of length
  // near 1, so that the bounds multiply.
  const auto bound = [&](const Pass& pass) { return pass.gain * static_cast<double>(a_.cols()); };
  const bool multiplies =
      earlier_.size() == 1 && earlier_[0].nudge.operand.data == nullptr && earlier_[0].gain <= 0x1p36;
  if (scaled && (earlier_.empty() || multiplies) &&
      bound(last_) * (multiplies ? 4 * bound(earlier_[0]) : 1) <= most * most)
    return true;
  Storage inverse{last_.inverse.operand};
  for (auto pass = earlier_.rbegin(); pass != earlier_.rend(); ++pass)
    inverse = matmul(pass->inverse.operand, inverse.operand);
  const Term lengths = reduce_items(Reducer::norm, leaf(transposed(r())), Per::row);
  const Term weights = scaled ? lengths : reduce(Reducer::max, lengths, all_axes);
  return value_of<double>(reduce(Reducer::norm, apply(Op::multiply, apply(Op::abs, leaf(inverse.operand)), weights),
                                 all_axes)) <= most;
}

Storage CholeskyQr::take_q(const Operand& turn) {
  const PrecisionScope exact(Precision::exact);
  const bool triangular = turn.data == nullptr;
  const Storage w =
      triangular ? Storage{last_.inverse.operand} : matmul(last_.inverse.operand, stored_as(turn, r().type).operand);
  allocate_x();
  const Operand &out = x_.operand, &x = earlier_.empty() ? a_ : out;
  if (takes_kernel()) {
    kernels_->transform(call_, x, w.operand, triangular, {}, out);
    return std::move(x_);
  }
  // Blocks of columns pass over a triangle's zeros. From the last one back, they may overwrite X.
  const Storage narrow = stored_as(w.operand, a_.type);
  const std::int64_t n = a_.cols(), width = triangular ? round_up(ceil_div(n, 4), 128) : n;
  for (std::int64_t first = (n - 1) / width * width; first >= 0; first -= width) {
    const std::int64_t end = std::min(first + width, n);
    gemm({1}, range_of(x, col_axis, 0, end), block(narrow.operand, 0, first, end, end - first), {0},
         range_of(out, col_axis, first, end - first));
  }
  return std::move(x_);
}

bool CholeskyQr::try_multiply(const Operand& y, const Operand& out) const {
  const PrecisionScope exact(Precision::exact);
  const Storage wide = matmul(last_.inverse.operand, y);
  const double most = is_single(a_) ? 0x1p100 : 0x1p900;
  if (!holds_for_all(is_between(largest_in_rows(transposed(wide.operand)), 1 / most, most))) return false;
  const Storage factor = stored_as(wide.operand, a_.type);
  for_each_band([&](const Operand& x, std::int64_t first) {
    gemm({1}, x, factor.operand, {0}, range_of(out, row_axis, first, x.rows()));
  });
  return true;
}

}  // namespace gable::detail
