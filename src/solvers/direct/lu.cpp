// Sparse LU, on the host and in double precision. SuperLU gets the matrix scaled, with a full diagonal and an order of
// its columns; each solve is refined against the matrix as it was given.
#include <algorithm>
#include <cmath>

#include "families/dense.hpp"
#include "ops/operands.hpp"
#include "runtime/fail.hpp"
#include "solvers/direct/factors.hpp"
#include "solvers/direct/matching.hpp"
#include "solvers/direct/superlu.hpp"

namespace gable::detail::direct {
namespace {

using Numbers = std::vector<double>;

template <class T>
Operand list_of(const std::vector<T>& list) {
  return host_list(list.data(), list.size());
}

[[noreturn]] void fail_as_singular(const char* cause) { fail<NumericalError>("lu: the matrix is singular{}", cause); }

/// Powers of two under which the magnitudes of each row and each column add up to about 1 (Sinkhorn and Knopp, 1967).
struct Scales {
  Scales(const Lists& columns, const double* sizes) : rows(columns.count()), cols(columns.count(), 1) {
    const auto reciprocal = [](double sum) { return std::clamp(1 / sum, 0x1p-1000, 0x1p1000); };
    for (int sweep = 0, unsettled = 1; sweep < 50 && std::exchange(unsettled, 0) > 0; ++sweep) {
      std::ranges::fill(rows, 0);
      for (std::int32_t j = 0; j < columns.count(); ++j) {
        for (std::int32_t k = columns.offsets[j]; k < columns.offsets[j + 1]; ++k)
          rows[columns.items[k]] += sizes[k] * cols[j];
      }
      std::ranges::transform(rows, rows.begin(), reciprocal);
      for (std::int32_t j = 0; j < columns.count(); ++j) {
        double sum = 0;
        for (std::int32_t k = columns.offsets[j]; k < columns.offsets[j + 1]; ++k)
          sum += sizes[k] * rows[columns.items[k]];
        unsettled += std::abs(sum * cols[j] - 1) > 0.25;
        cols[j] = reciprocal(sum);
      }
    }
    for (Numbers* scales : {&rows, &cols}) {
      for (double& scale : *scales) scale = std::ldexp(1, std::ilogb(scale));
    }
  }

  Numbers rows, cols;
};

/// Whatever rows are taken as pivots, L and U fit the Cholesky factor of AᴴA (George and Ng, 1985). A star from each
/// row's first column fills in as the row's clique would.
double entries_with_any_pivots(const Lists& columns, const IndexList& order) {
  const Lists stars = Lists::gathered(columns.count(), [&](const auto& add) {
    IndexList firsts(columns.count(), -1);
    for (const std::int32_t j : order) {
      for (const std::int32_t i : columns[j]) {
        if (firsts[i] < 0) firsts[i] = j;
        if (firsts[i] != j) add(j, firsts[i]), add(firsts[i], j);
      }
    }
  });
  return 2 * eliminate(stars, order).entries;
}

/// Whether the pivots can be expected to stay on the diagonal.
bool has_strong_diagonal(const Lists& columns, const double* sizes, const Scales& scales) {
  for (std::int32_t j = 0; j < columns.count(); ++j) {
    const auto rows = columns[j];
    const auto at = std::ranges::lower_bound(rows, j);
    if (at == rows.end() || *at != j || sizes[&*at - columns.items.data()] * scales.rows[j] * scales.cols[j] < 0.02)
      return false;
  }
  return true;
}

bool is_odd(IndexList permutation) {
  bool odd = false;
  for (std::int32_t i = 0; i < std::ssize(permutation); ++i) {
    for (; permutation[i] != i; odd = !odd) std::swap(permutation[i], permutation[permutation[i]]);
  }
  return odd;
}

class HostLu {
 public:
  /// It has no stored zeros.
  explicit HostLu(Csr a) : a_(std::move(a)), magnitudes_(absolute(*a_.operand().state)) {
    Csr flipped = transpose(a_);
    const Lists columns = rows_on_host("lu", pattern_of(flipped));
    const Storage magnitudes = evaluate(abs(Formula(flipped.values())), 1);
    const auto* const sizes = static_cast<const double*>(magnitudes.operand.data);
    const IndexList matched = match_columns(columns, sizes);
    if (std::ranges::count(matched, -1) > 0) fail_as_singular(", whatever values its entries have");
    const Scales scales(columns, sizes);
    col_scales_ = evaluate(cast(leaf(list_of(scales.cols)), a_.type()), 1);
    row_scales_ = evaluate(cast(leaf(list_of(scales.rows)), a_.type()), 1);
    scale_lines(flipped, col_axis, row_scales_.operand);
    scale_lines(flipped, row_axis, col_scales_.operand);
    factor(columns, flipped.values(), has_strong_diagonal(columns, sizes, scales), matched);
    if (!lu_->has_zero_pivot()) rcond = scaled_rcond(magnitudes_, col_scales_.operand, unrefined());
    if (is_singular(rcond, a_.type())) fail_as_singular(" to working precision");
    measure_determinant(scales);
  }

  void solve(const Operand& b, const Operand& x) const { solve_and_refine(a_, magnitudes_, unrefined(), b, x); }
  std::int64_t entries() const { return lu_->entries(); }

  double rcond = 0, log_determinant = 0;
  std::complex<double> determinant_sign = 1;

 private:
  /// With its indices, and the room to grow into.
  double bytes_for(double entries) const { return 2.5 * entries * static_cast<double>(size_of(a_.type()) + 2); }

  /// Partial pivoting serves where it is needed and its worst case fits. Otherwise the pivots keep to the diagonal as
  /// far as is safe.
  void factor(Lists columns, const Operand& values, bool is_diagonal_strong, const IndexList& matched) {
    row_places_ = inverse_of(matched);
    for (std::int32_t& row : columns.items) row = row_places_[row];
    if (!is_diagonal_strong) {
      const IndexList order = column_order(columns);
      const double most = entries_with_any_pivots(columns, order);
      if (most <= SuperLu::most_factor_entries && bytes_for(most) <= capacity_of(Device::cpu()))
        return void(lu_.emplace(std::move(columns), values, order, 1));
    }
    const Lists rows = Lists::gathered(columns.count(), [&](const auto& add) {
      for (std::int32_t j = 0; j < columns.count(); ++j) {
        for (const std::int32_t i : columns[j]) add(i, j);
      }
    });
    const Elimination tree = by_best_order(graph_of(rows, true), tuning_of(CardClass::cpu).direct);
    if (2 * tree.entries > SuperLu::most_factor_entries) {
      throw TooLarge(fmt::format("lu: the factors would have {:.0f} entries, and the limit is {}", 2 * tree.entries,
                                 SuperLu::most_factor_entries));
    }
    require_room("lu", bytes_for(2 * tree.entries), Device::cpu());
    lu_.emplace(std::move(columns), values, tree.order, 0.01);
  }

  InPlaceSolve unrefined() const {
    return [this](const Operand& x, bool adjoint) {
      const Call call("lu_solve", x.device);
      const Formula before = transposed((adjoint ? col_scales_ : row_scales_).operand);
      const Formula after = transposed((adjoint ? row_scales_ : col_scales_).operand);
      assign(x, Formula(x) * before);
      const Storage side = new_list(x.type, x.rows(), x.device);
      for (std::int64_t j = 0; j < x.cols(); ++j) {
        const steps::Values own = values_of(side), all = values_of(x);
        for (std::int64_t i = 0; i < x.rows(); ++i) own.set(adjoint ? i : row_places_[i], all[i * x.cols() + j]);
        lu_->solve(side.operand, adjoint);
        for (std::int64_t i = 0; i < x.rows(); ++i) all.set(i * x.cols() + j, own[adjoint ? row_places_[i] : i]);
      }
      assign(x, Formula(x) * after);
    };
  }

  void measure_determinant(const Scales& scales) {
    for (std::int32_t j = 0; j < a_.rows(); ++j) {
      const std::complex<double> pivot = lu_->pivot(j);
      const double size = std::abs(pivot);
      log_determinant += std::log(size) - M_LN2 * (std::ilogb(scales.rows[j]) + std::ilogb(scales.cols[j]));
      determinant_sign *= pivot / size;
    }
    const bool is_flipped = is_odd(row_places_) != (is_odd(lu_->row_places()) != is_odd(lu_->col_places()));
    determinant_sign /= (is_flipped ? -1 : 1) * std::abs(determinant_sign);
  }

  Csr a_, magnitudes_;
  Storage row_scales_, col_scales_;
  IndexList row_places_;  ///< before SuperLU's own
  std::optional<SuperLu> lu_;
};

class Lu final : public SparseFactors {
 public:
  explicit Lu(const SparseOperand& a) : SparseFactors("lu", a) {
    if (a.rows() <= SuperLu::most_rows && a.entries() <= SuperLu::most_entries) return;
    throw TooLarge(fmt::format("lu: takes up to {} rows and {} entries, not {} rows with {} entries",
                               SuperLu::most_rows, SuperLu::most_entries, a.rows(), a.entries()));
  }

  void apply(const Operand& x, const Operand& y) const override {
    Call("lu_solve", x.device).require_waitable();
    const Storage b = evaluate(cast(leaf(allocate_copy(x, Device::cpu())), wide_type(x.type)), 2);
    const Storage solved = allocate(b.operand, Device::cpu());
    factors_->solve(b.operand, solved.operand);
    transfer("solve", y, evaluate(cast(leaf(solved.operand), y.type), 2).operand);
  }

  std::string description() const override { return fmt::format("LU factors of {} entries, on the host", entries()); }
  std::int64_t entries() const override { return factors_ ? factors_->entries() : 0; }
  double rcond(const SparseOperand& /*a*/) const override { return factors_->rcond; }
  Term log_determinant() const override { return constant(factors_ ? factors_->log_determinant : 0); }
  Term determinant_sign() const override {
    const std::complex<double> sign = factors_ ? factors_->determinant_sign : 1;
    return number(shape().type, sign.real(), sign.imag());
  }

 private:
  void set_up(const Call& /*call*/, const SparseOperand& a) override {
    const Csr own = copy_csr(a, Device::cpu());
    factors_ = std::make_unique<HostLu>(
        pruned(on_pattern(own, evaluate(cast(leaf(own.values()), wide_type(a.type())), 1)), 0));
  }

  std::unique_ptr<HostLu> factors_;
};

}  // namespace

std::shared_ptr<SparseFactors> new_lu(const SparseOperand& a) { return std::make_shared<Lu>(a); }

}  // namespace gable::detail::direct
