#include <algorithm>
#include <cfloat>
#include <complex>
#include <cstring>

#include "distributed/sparse.hpp"
#include "solvers/peers.hpp"

// What the iterative solvers need of the other ranks.
namespace gable::detail::split {
namespace {

/// As on one device: how far rounding may set an element apart from its mirror image.
double mirror_tolerance(DType type) { return 256 * (real_type(type) == DType::float32 ? FLT_EPSILON : DBL_EPSILON); }

std::complex<double> number_in(const char* bytes, DType type) {
  const auto read = [&]<class Part>(Part /*tag*/) {
    Part parts[2] = {};
    std::memcpy(parts, bytes, size_of(type));
    return std::complex<double>(parts[0], parts[1]);
  };
  return real_type(type) == DType::float32 ? read(0.0F) : read(0.0);
}

/// Each entry in another rank's columns goes to the rank that would have its mirror image.
bool ghosts_are_hermitian(const SparseState& a, Group& group) {
  struct Mirror {
    Entry entry;
    double diagonal;  ///< the size of that element of its row
  };
  const DType type = a.own.type();
  const Storage sizes = detail::evaluate(cast(apply(Op::abs, leaf(diagonal(a.own))), DType::float64), 1);
  const std::vector<double> diagonals = to_std_vector<double>(sizes.operand);
  const std::vector<Entry> here = a.ghost_entries();
  std::vector<std::vector<Mirror>> lists(group.size());
  for (const Entry& entry : here)
    lists[a.rows.owner(entry.col)].push_back({entry, diagonals[entry.row - a.rows.first()]});

  const auto matches = [&](const Mirror& there) {
    const auto position = [](const Entry& e) { return std::pair(e.row, e.col); };
    const auto found = std::ranges::equal_range(here, std::pair(there.entry.col, there.entry.row), {}, position);
    const std::complex<double> x = number_in(there.entry.value, type);
    const std::complex<double> y = found.empty() ? 0 : std::conj(number_in(found.front().value, type));
    const double scale = std::sqrt(there.diagonal) * std::sqrt(diagonals[there.entry.col - a.rows.first()]);
    return !(std::abs(x - y) > mirror_tolerance(type) * std::max({std::abs(x), std::abs(y), scale}));
  };
  return std::ranges::all_of(group.deal(std::move(lists)),
                             [&](const auto& list) { return std::ranges::all_of(list, matches); });
}

Operand diagonal_block(const Dense& a) { return slice("diagonal", a.local, col_axis, a.rows.first(), a.rows.count()); }

Magnitudes magnitudes_over_ranks(const SparseState& a) {
  const auto row_maxima = [&a] {
    Storage maxima = allocate_zeros(describe<double>(1, 1, 1, a.rows.count()), a.own.device());
    raise_to_row_maxima(*a.own.operand().state, maxima.operand);
    for (const auto& [rows, band] : a.bands)
      raise_to_row_maxima(*band.operand().state, some_rows(maxima.operand, rows));
    return maxima;
  };
  const auto times = [&a](const Operand& v) {
    SparseState sizes{.rows = a.rows,
                      .cols = a.cols,
                      .own = absolute(*a.own.operand().state),
                      .ghosts = a.ghosts,
                      .suppliers = a.suppliers,
                      .requested = {a.requested.operand},
                      .customers = a.customers};
    for (const auto& [rows, band] : a.bands) sizes.bands.push_back({rows, absolute(*band.operand().state)});
    Storage product = detail::allocate(v, v.device);
    multiply_with_ghosts({1}, sizes, v, {0}, product.operand);
    return product;
  };
  return {row_maxima, times};
}

class RankPeers final : public Peers {
 public:
  RankPeers(const Partition& split, LinearMap product, std::function<bool()> symmetry)
      : Peers(split.first(), split.rows()),
        split_(split),
        product_(std::move(product)),
        symmetry_(std::move(symmetry)) {}

  void multiply(const Operand& x, const Operand& y) const override { product_(x, y); }
  bool is_hermitian() const override { return symmetry_(); }
  void sum(std::span<const Operand> parts) const override { group_of(split_).sum(parts); }
  bool any(bool here) const override { return group_of(split_).any(here); }
  Term norm(const Term& x) const override { return reduce_over_ranks(Reducer::norm, split_, x, all_axes); }

 private:
  const Partition& split_;
  LinearMap product_;
  std::function<bool()> symmetry_;
};

void require_system(const char* name, const Partition& rows, std::int64_t cols, const Dense& b, const Dense& x) {
  if (rows.rows() != cols) fail<ShapeError>("{}: needs a square matrix, not {}x{}", name, rows.rows(), cols);
  if (b.rows.rows() != cols || x.rows.rows() != cols) {
    fail<ShapeError>("{0}: A is {1}x{1}, but b is {2} and x is {3}", name, cols, shape_text(b), shape_text(x));
  }
  require_same_split(name, rows, b.rows);
  require_same_split(name, rows, x.rows);
}

}  // namespace

bool is_hermitian(const Sparse& a) {
  Group& group = group_of(a.rows());
  return group.together("is_hermitian", [&] {
    if (a.rows().rows() != a.cols().rows()) return false;
    require_same_split("is_hermitian", a.rows(), a.cols());
    const bool ghosts_fit = ghosts_are_hermitian(a.state(), group);
    return !group.any(!ghosts_fit || !detail::is_hermitian(a.diagonal_block()));
  });
}

bool is_hermitian(const Dense& a) {
  Group& group = group_of(a.rows);
  return group.together("is_hermitian", [&] {
    if (a.rows.rows() != a.cols()) return false;
    const auto size_of_each = [](const Term& x) { return apply(Op::abs, x); };
    const Storage roots = detail::evaluate(apply(Op::sqrt, size_of_each(leaf(diagonal(diagonal_block(a))))), 1);
    const Term scale = apply(Op::multiply, leaf(transposed(roots.operand)), leaf(gathered({a.rows, roots.operand})));
    const DenseStorage mirror = transpose(a);
    const Term here = leaf(a.local), there = leaf(conjugated(mirror.local.operand));
    const Term size = apply(Op::maximum, apply(Op::maximum, size_of_each(here), size_of_each(there)), scale);
    const Term bound =
        apply(Op::multiply, size, cast(constant(mirror_tolerance(a.local.type)), real_type(a.local.type)));
    bool differs = false;
    read_scalar(
        detail::reduce(Reducer::any, apply(Op::less, bound, size_of_each(apply(Op::subtract, here, there))), all_axes),
        &differs);
    return !group.any(differs);
  });
}

SolveReport iterate(IterativeMethod method, const Sparse& a, const Dense& b, const Dense& x,
                    const SolveOptions& options) {
  return group_of(a.rows()).together(name_of(method), [&] {
    require_system(name_of(method), a.rows(), a.cols().rows(), b, x);
    require_same_split(name_of(method), a.rows(), a.cols());
    group_of(a.rows()).agree(a.state().claim());
    const RankPeers peers(
        a.rows(), [&](const Operand& in, const Operand& out) { multiply_with_ghosts({1}, a.state(), in, {0}, out); },
        [&] { return is_hermitian(a); });
    return iterate_with_peers(method, peers, a.diagonal_block(), magnitudes_over_ranks(a.state()), b.local, x.local,
                              options);
  });
}

SolveReport iterate(IterativeMethod method, const Dense& a, const Dense& b, const Dense& x,
                    const SolveOptions& options) {
  return group_of(a.rows).together(name_of(method), [&] {
    require_system(name_of(method), a.rows, a.cols(), b, x);
    const RankPeers peers(
        a.rows, [&](const Operand& in, const Operand& out) { multiply({1}, a, Dense{a.rows, in}, {0}, {a.rows, out}); },
        [&] { return is_hermitian(a); });
    const Storage draft = allocate_copy(x.local, x.local.device);  // x may be part of A
    const Magnitudes magnitudes = magnitudes_of(a.local, [&](const Operand& v) { return gathered({a.rows, v}); });
    const SolveReport report =
        iterate_with_peers(method, peers, diagonal_block(a), magnitudes, b.local, draft.operand, options);
    transfer(name_of(method), x.local, draft.operand);
    return report;
  });
}

SolveReport iterate(IterativeMethod method, const LinearMap& a, const Dense& b, const Dense& x,
                    const SolveOptions& options) {
  return group_of(b.rows).together(name_of(method), [&] {
    require_system(name_of(method), b.rows, b.rows.rows(), b, x);
    return iterate_with_peers(method, RankPeers(b.rows, a, {}), {}, {}, b.local, x.local, options);
  });
}

}  // namespace gable::detail::split
