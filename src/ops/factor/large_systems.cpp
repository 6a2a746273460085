// `solve` and `inverse` for items that take several passes: the first pass, and the closer look at those that it
// doubts.
#include "ops/factor/large_systems.hpp"

namespace gable::detail {
namespace {

Storage column_for_each_item(const Operand& a, DType type) {
  return allocate_scratch(describe(type, 3, a.count(), a.rows(), 1), a.device);
}

double* numbers_of(const Storage& a) { return static_cast<double*>(a.operand.data); }

Term times(const Term& a, const Term& b) { return apply(Op::multiply, a, cast(b, a.shape().type)); }
Term over(const Term& a, const Term& b) { return apply(Op::divide, a, cast(b, a.shape().type)); }
Term length_of(const Term& a) { return reduce_items(Reducer::norm, a); }
Term at_most(const Term& a, double limit) { return apply(Op::less_equal, a, number(a.shape().type, limit)); }

/// The items, with each column weighted by the size of its row of the inverse, and the rows then scaled anew. That is a
/// step towards the best scaling (Bauer, Optimally scaled matrices, 1963), which needs no new factors. The vectors
/// that it takes and gives are columns, and those on the side of the rows are in the order of the factors' rows.
class RescaledLu {
 public:
  RescaledLu(const Call& call, const ScaledLu& lu) : call_(call), lu_(lu) {
    const Operand& a = lu.a.operand;
    const Term weights = apply(Op::sqrt, leaf(lu.weights.operand));
    const Term scaled = times(equilibrated(), apply(Op::sqrt, leaf(transposed(lu.weights.operand))));
    row_sums_ = reduce_items(Reducer::sum, apply(Op::abs, scaled), Per::row);
    matrix_ = stored_like(a, cast(over(scaled, row_sums_), a.type));
    weights_ = column(weights);
    sums_ = permuted(column(row_sums_).operand);
  }

  Storage column(const Term& value) const {
    Storage stored = column_for_each_item(lu_.a.operand, lu_.a.operand.type);
    assign(stored.operand, cast(value, stored.operand.type));
    return stored;
  }

  /// By three steps of the power method.
  Term norm(const Operand& start) const {
    const Storage back = product(adjoint(matrix_.operand), product(matrix_.operand, start).operand);
    return over(length_of(leaf(product(matrix_.operand, back.operand))), length_of(leaf(back.operand)));
  }

  /// For a `v` of length 1, with no rounding in the sums.
  Storage multiply(const Term& v) const {
    const DType type = lu_.a.operand.type, wide = wide_type(type);
    Storage weighted = column_for_each_item(lu_.a.operand, wide);
    assign(weighted.operand, times(cast(v, wide), leaf(weights_.operand)));
    const Term terms = times(equilibrated(), leaf(transposed(weighted.operand)));
    const auto sums = [&](const Term& x) { return over(reduce_items(Reducer::sum, x, Per::row), row_sums_); };
    if (type != wide) return permuted(column(sums(terms)).operand);
    const Term splitter = times(number(wide, splitting_factor, is_complex(wide) ? splitting_factor : 0), row_sums_);
    const Term high = apply(Op::subtract, apply(Op::add, terms, splitter), splitter);
    return permuted(column(apply(Op::add, sums(high), sums(apply(Op::subtract, terms, high)))).operand);
  }

  Storage solve(const Term& u) const {
    const Storage v = column(times(u, leaf(sums_.operand)));
    sweep(lu_.factors.operand, Sweep::unit, Sweep::stored, v.operand);
    return column(over(leaf(v.operand), leaf(weights_.operand)));
  }

  Storage solve_adjoint(const Term& v) const {
    const Storage u = column(over(v, leaf(weights_.operand)));
    sweep(adjoint(lu_.factors.operand), Sweep::stored, Sweep::unit, u.operand);
    return column(times(leaf(u.operand), leaf(sums_.operand)));
  }

 private:
  /// What was factored, exactly.
  Term equilibrated() const {
    const Operand& a = lu_.a.operand;
    return times(times(cast(items_of(a), wide_type(a.type)), leaf(transposed(lu_.col_scales.operand))),
                 leaf(lu_.row_scales.operand));
  }

  Storage product(const Operand& matrix, const Operand& x) const {
    Storage y = column_for_each_item(x, x.type);
    multiply_operands(call_.operation(), {1}, matrix, x, {0}, y.operand);
    return y;
  }

  Storage permuted(const Operand& x) const {
    Storage y = column_for_each_item(x, x.type);
    call_.routines<FactorKernels>().permute_rows(call_, integers_of(lu_.permutation), x, y.operand);
    return y;
  }

  void sweep(const Operand& factors, Sweep lower, Sweep upper, const Operand& x) const {
    substitute(
        call_,
        {.a = factors, .lower = lower, .upper = upper, .b = x, .x = x, .equilibrated = true, .screened = lu_.screened});
  }

  const Call& call_;
  const ScaledLu& lu_;
  Term row_sums_;
  Storage matrix_, weights_;
  Storage sums_;  ///< `row_sums_` in the order of the factors' rows
};

}  // namespace

ScaledLu ScaledLu::item(std::int64_t k) const {
  const auto own = [&](const Storage& all) { return Storage{range_of(all.operand, item_axis, k, 1)}; };
  return {own(a), own(factors), own(permutation), own(col_scales), own(row_scales), own(weights), own(peaks)};
}

ScaledLu ScaledLu::gathered(std::span<const std::int64_t> items) const {
  const auto gather = [&](const Storage& all) {
    Storage some = scratch_like(range_of(all.operand, item_axis, 0, std::ssize(items)), all.operand.type);
    for (std::int64_t k = 0; k < std::ssize(items); ++k) {
      assign(range_of(some.operand, item_axis, k, 1), leaf(range_of(all.operand, item_axis, items[k], 1)));
    }
    return some;
  };
  return {gather(a),          gather(factors), gather(permutation), gather(col_scales),
          gather(row_scales), gather(weights), gather(peaks)};
}

ScaledLu solve_and_screen(const Call& call, const Operand& a, const Systems& systems, Storage col_scales) {
  const bool given_scales = col_scales.operand.data != nullptr;
  ScaledLu lu{{a},
              allocate_scratch(a, a.device, Layout::col_major),
              column_for_each_item(a, DType::int32),
              given_scales ? std::move(col_scales) : column_for_each_item(a, DType::float64),
              column_for_each_item(a, DType::float64),
              column_for_each_item(a, DType::float64),
              column_for_each_item(a, DType::float64),
              systems.status};
  const bool inverts = systems.b.data == nullptr;
  const Operand y_shape =
      describe(a.type, 3, a.count(), a.rows(), inverts ? a.rows() : width_with_probes(systems.cols));
  const Storage y = inverts ? Storage{wrap(y_shape, systems.x.data, systems.x.item, systems.x.row, 1, a.device)}
                            : allocate_scratch(y_shape, a.device);
  const LargeSystems large{systems,
                           strided_items(lu.factors.operand),
                           strided_items(y.operand),
                           y_shape.cols(),
                           integers_of(lu.permutation),
                           numbers_of(lu.col_scales),
                           numbers_of(lu.row_scales),
                           numbers_of(lu.weights),
                           numbers_of(lu.peaks),
                           given_scales};

  const auto& steps = call.routines<SystemKernels>();
  const Operand& factors = lu.factors.operand;
  steps.equilibrate(call, a, factors, large);
  call.routines<Lapack>().lu_in_place(call, factors, integers_of(lu.permutation));
  steps.start(call, a.type, large);
  substitute(call, {.a = factors,
                    .lower = Sweep::unit,
                    .upper = Sweep::stored,
                    .b = y.operand,
                    .x = y.operand,
                    .equilibrated = true});
  steps.finish(call, a.type, large);
  return lu;
}

Term better_col_scales(const ScaledLu& lu) {
  return times(leaf(lu.col_scales.operand), apply(Op::sqrt, leaf(lu.weights.operand)));
}

// One step of inverse iteration gives the smallest singular value of the factors' product, and its vector v. The
// residual of v then tells both whether the factors are stable, and its drift.
Term closer_look(const Call& call, const ScaledLu& lu) {
  const Operand& a = lu.a.operand;
  const RescaledLu rescaled(call, lu);
  const Term rows = index_along(leaf(lu.weights.operand), row_axis);
  const Storage start = rescaled.column(random(Op::normal, real_type(a.type), rows, constant(std::int64_t{1})));
  const Storage stretched = rescaled.solve_adjoint(leaf(start.operand));
  const Term u = leaf(rescaled.column(over(leaf(stretched.operand), length_of(leaf(stretched.operand)))));
  const Term v = leaf(rescaled.solve(u)), gain = length_of(v), size = rescaled.norm(start.operand);
  const Term residual = apply(Op::subtract, leaf(rescaled.multiply(over(v, gain))), over(u, gain));

  const Term regular = apply(Op::logical_and, at_most(times(size, gain), 1 / epsilon(a.type)),
                             at_most(length_of(leaf(rescaled.solve(residual))), most_drift));
  const Term stable = at_most(over(length_of(residual), size),
                              static_cast<double>(std::max<std::int64_t>(a.rows(), 32)) * epsilon(a.type));
  const Term grown =
      apply(Op::less, number(DType::float64, most_growth), reduce_items(Reducer::max, leaf(lu.peaks.operand)));
  const Term scales = leaf(lu.row_scales.operand);
  const Term even = at_most(over(reduce_items(Reducer::max, scales), reduce_items(Reducer::min, scales)), lopsided);
  const Term passed = where(even, term_of(Verdict::solved), term_of(Verdict::doubtful));
  const Term verdict = where(regular, where(stable, passed, term_of(Verdict::unstable)),
                             where(grown, term_of(Verdict::unstable), term_of(Verdict::singular)));
  return where(reduce_items(Reducer::all, is_finite(items_of(a))), verdict, term_of(Verdict::not_finite));
}

void refine(const Call& call, const ScaledLu& lu, const Operand& b, const Operand& x, const Term& wanted) {
  if (b.data == nullptr || x.empty()) return;
  const Storage residual = allocate_scratch(x, x.device), correction = allocate_scratch(x, x.device);
  const Operand &r = residual.operand, &d = correction.operand;
  const auto scaled = [&](const Operand& y, const Storage& scales) {
    return cast(times(cast(leaf(y), wide_type(x.type)), leaf(scales.operand)), x.type);
  };
  assign(d, number(d.type, 0));  // for the items that are passed over
  for (int step = 0; step < 2; ++step) {
    assign(r, leaf(b));
    multiply_operands(call.operation(), {-1}, lu.a.operand, x, {1}, r);
    assign(r, scaled(r, lu.row_scales));
    substitute(call, {.a = lu.factors.operand,
                      .lower = Sweep::unit,
                      .upper = Sweep::stored,
                      .permutation = integers_of(lu.permutation),
                      .b = r,
                      .x = d,
                      .equilibrated = true,
                      .screened = lu.screened});
    const Term change = scaled(d, lu.col_scales);
    assign(x, where(apply(Op::logical_and, wanted, is_finite(change)), apply(Op::add, leaf(x), change), leaf(x)));
  }
}

}  // namespace gable::detail
