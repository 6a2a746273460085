// A front is one tile here. A level's large fronts go in turn, each on all threads, and its small ones side by side.
#include "families/multifrontal.hpp"

#include <gable/detail/parallel.hpp>

#include <algorithm>
#include <span>

#include "cpu/field_type.hpp"
#include "families/blas.hpp"
#include "families/vendor_lapack.hpp"

namespace gable::detail {
namespace {

/// OpenBLAS keeps the work on a front of this order on one thread.
constexpr std::int32_t largest_serial_front = 96;
/// Up to so many terms, plain loops take less time than the calls.
constexpr std::int64_t most_plain_terms = 1024;

template <class T>
class Fronts {
 public:
  Fronts(const Call& call, const FrontalPlan& plan, const Operand& l)
      : call_(call), blas_(call.routines<Blas>()), lists_(plan.lists()), l_(static_cast<T*>(l.data)), type_(l.type) {}

  /// Calls `work(tile, front)`.
  template <class Work>
  void for_each(const FrontalLevel& level, const Work& work) const {
    const std::span tiles(static_cast<const FrontalTile*>(level.tiles.data), level.tiles.size());
    const auto run = [&](std::int64_t i) { work(tiles[i], lists_.fronts[tiles[i].front]); };
    std::int64_t large = 0;
    for (; large < std::ssize(tiles) && lists_.fronts[tiles[large].front].order > largest_serial_front; ++large)
      run(large);
    parallel_ranges(std::ssize(tiles) - large, 32, [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t i = first; i < last; ++i) run(large + i);
    });
  }

  void factor(const FrontalTile& tile, const FrontalMatrix& front, const T* values, T* updates,
              real_t<T>* pivots) const {
    const std::int64_t m = front.order, k = front.pivots;
    T *const panel = l_ + front.panel, *const update = updates + front.update;
    std::fill_n(panel, m * k, T(0));
    for (const FrontalEntry& entry : std::span(lists_.entries + tile.first_entry, tile.entries))
      panel[entry.col * m + entry.row] = entry.source < 0 ? conj(values[~entry.source]) : values[entry.source];
    extend_add(tile, updates, 0, k, panel, m);
    const std::int64_t sound =
        m * m * k <= 2 * most_plain_terms ? eliminate_plainly(panel, update, m, k) : eliminate(panel, update, m, k);
    for (std::int64_t j = 0; j < k; ++j) pivots[front.first_pivot + j] = j < sound ? real_part(panel[j * m + j]) : 0;
    extend_add(tile, updates, k, m, update, m - k);
  }

  /// `carried` has a place for each of the rows that are not pivots, as `x` has for each row; both lie by columns.
  void forward(const FrontalTile& tile, const FrontalMatrix& front, const BlasMatrix& x,
               const BlasMatrix& carried) const {
    const std::int64_t m = front.order, k = front.pivots;
    const bool plain = m * k * x.cols <= most_plain_terms;
    for (std::int64_t side = 0; side < x.cols; ++side) {
      T *const own = at(x, front.first_pivot, side), *const rest = at(carried, front.first_rest, side);
      std::fill_n(rest, m - k, T(0));
      for (const Contribution& child : children_of(tile)) {
        for (std::int64_t i = child.first_rest; i < child.first_rest + child.order; ++i) {
          const std::int64_t place = lists_.places[i];
          (place < k ? own[place] : rest[place - k]) += *at(carried, i, side);
        }
      }
      for (std::int64_t j = 0; plain && j < k; ++j) {
        const T* const column = l_ + front.panel + j * m;
        const T solved = own[j] /= real_part(column[j]);
        for (std::int64_t i = j + 1; i < k; ++i) own[i] -= column[i] * solved;
        for (std::int64_t i = k; i < m; ++i) rest[i - k] -= column[i] * solved;
      }
    }
    if (plain) return;
    substitute(front, false, rows_of(x, front.first_pivot, k));
    subtract(matrix(l_ + front.panel + k, m - k, k, m), rows_of(x, front.first_pivot, k),
             rows_of(carried, front.first_rest, m - k));
  }

  void backward(const FrontalMatrix& front, const BlasMatrix& x, const BlasMatrix& carried) const {
    const std::int64_t m = front.order, k = front.pivots;
    const bool plain = m * k * x.cols <= most_plain_terms;
    for (std::int64_t side = 0; side < x.cols; ++side) {
      T *const own = at(x, front.first_pivot, side), *const rest = at(carried, front.first_rest, side);
      for (std::int64_t i = 0; i < m - k; ++i) rest[i] = *at(x, lists_.rests[front.first_rest + i], side);
      for (std::int64_t j = k - 1; plain && j >= 0; --j) {
        const T* const column = l_ + front.panel + j * m;
        T sum = own[j];
        for (std::int64_t i = k; i < m; ++i) sum -= conj(column[i]) * rest[i - k];
        for (std::int64_t i = k - 1; i > j; --i) sum -= conj(column[i]) * own[i];
        own[j] = sum / real_part(column[j]);
      }
    }
    if (plain) return;
    subtract(matrix(l_ + front.panel + k, m - k, k, m, true), rows_of(carried, front.first_rest, m - k),
             rows_of(x, front.first_pivot, k));
    substitute(front, true, rows_of(x, front.first_pivot, k));
  }

  BlasMatrix matrix(void* data, std::int64_t rows, std::int64_t cols, std::int64_t lead, bool adjoint = false) const {
    return {{data}, type_, adjoint ? cols : rows,       adjoint ? rows : cols, std::max<std::int64_t>(lead, 1), adjoint,
            0,      false, adjoint && is_complex(type_)};
  }

 private:
  static T* at(const BlasMatrix& a, std::int64_t row, std::int64_t col) {
    T* const first = static_cast<T*>(a.data);
    return first == nullptr ? nullptr : first + col * a.lead + row;
  }
  BlasMatrix rows_of(const BlasMatrix& a, std::int64_t first, std::int64_t count) const {
    return matrix(at(a, first, 0), count, a.cols, a.lead);
  }
  std::span<const Contribution> children_of(const FrontalTile& tile) const {
    return {lists_.contributions + tile.first_contribution, static_cast<std::size_t>(tile.contributions)};
  }

  /// Adds what the children have in the columns [first, end) to a matrix whose corner is at (first, first).
  void extend_add(const FrontalTile& tile, const T* updates, std::int64_t first, std::int64_t end, T* to,
                  std::int64_t lead) const {
    for (const Contribution& child : children_of(tile)) {
      const std::int32_t* const places = lists_.places + child.first_rest;
      const std::int64_t order = child.order, start = std::lower_bound(places, places + order, first) - places;
      const std::int64_t count = std::lower_bound(places + start, places + order, end) - places - start;
      parallel_ranges(count, (1 << 16) / order + 1, [&](std::int64_t from, std::int64_t last) {
        for (std::int64_t j = start + from; j < start + last; ++j) {
          const T* const source = updates + child.update + j * order;
          T* const column = to + (places[j] - first) * lead;
          for (std::int64_t i = j; i < order; ++i) column[places[i] - first] += source[i];
        }
      });
    }
  }

  // These give the number of pivots that were sound, where the diagonal does not show it.
  static std::int64_t eliminate_plainly(T* panel, T* update, std::int64_t m, std::int64_t k) {
    for (std::int64_t j = 0; j < m; ++j) {
      T* const column = j < k ? panel + j * m + j : update + (j - k) * (m - k + 1);
      if (j >= k) std::fill_n(column, m - j, T(0));
      for (std::int64_t p = 0; p < std::min(j, k); ++p) {
        const T *const source = panel + p * m + j, factor = conj(*source);
        for (std::int64_t i = 0; i < m - j; ++i) column[i] -= source[i] * factor;
      }
      if (j >= k) continue;
      const real_t<T> pivot = std::sqrt(real_part(*column)), scale = 1 / pivot;
      *column = pivot;
      for (std::int64_t i = 1; i < m - j; ++i) column[i] *= scale;
    }
    return k;
  }

  std::int64_t eliminate(T* panel, T* update, std::int64_t m, std::int64_t k) const {
    Operand corner = describe(type_, 2, 1, k, k);
    corner.data = panel, corner.strides[row_axis] = 1, corner.strides[col_axis] = m;
    std::int32_t bad = 0;
    call_.routines<VendorLapack>().potrf(call_, corner, &bad);
    if (m > k) {
      const BlasMatrix below = matrix(panel + k, m - k, k, m);
      blas_.trsm(call_, Side::right, {1}, {matrix(panel, k, k, m, true), Triangle::lower, false}, below);
      blas_.syrk(call_, {-1}, below, {0},
                 {matrix(update, m - k, m - k, m - k), Triangle::lower, false, is_complex(type_)});
    }
    return bad > 0 ? bad - 1 : k;
  }

  void substitute(const FrontalMatrix& front, bool adjoint, const BlasMatrix& x) const {
    const BlasTriangle corner{matrix(l_ + front.panel, x.rows, x.rows, front.order, adjoint), Triangle::lower, false};
    x.cols == 1 ? blas_.trsv(call_, corner, {x.data, 1}) : blas_.trsm(call_, Side::left, {1}, corner, x);
  }

  /// C -= A B.
  void subtract(const BlasMatrix& a, const BlasMatrix& b, const BlasMatrix& c) const {
    if (a.rows == 0 || a.cols == 0) return;
    c.cols == 1 ? blas_.gemv(call_, {-1}, a, {b.data, 1}, {1}, {c.data, 1}) : blas_.gemm(call_, 1, {-1}, a, b, {1}, c);
  }

  const Call& call_;
  const Blas& blas_;
  FrontalLists lists_;
  T* l_;
  DType type_;
};

struct CpuMultifrontal final : MultifrontalRoutines {
  Layout layout(DType /*type*/) const override { return {INT32_MAX, false}; }

  void factor(const Call& call, const FrontalPlan& plan, const Operand& values, const Operand& l,
              const Operand& pivots) const override {
    const Buffer updates = call.scratch(plan.update_size * l.element_size);
    with_field_type(l.type, [&]<class T>(T) {
      const Fronts<T> fronts(call, plan, l);
      for (const FrontalLevel& level : plan.levels) {
        fronts.for_each(level, [&](const FrontalTile& tile, const FrontalMatrix& front) {
          fronts.factor(tile, front, static_cast<const T*>(values.data), static_cast<T*>(updates.data()),
                        static_cast<real_t<T>*>(pivots.data));
        });
      }
    });
  }

  void solve(const Call& call, const FrontalPlan& plan, const Operand& l, const Operand& sides) const override {
    const std::int64_t rests = plan.rests.operand.size();
    const Buffer room = call.scratch(rests * sides.rows() * l.element_size);
    with_field_type(l.type, [&]<class T>(T) {
      const Fronts<T> fronts(call, plan, l);
      const BlasMatrix x = fronts.matrix(sides.data, plan.rows, sides.rows(), plan.rows);
      const BlasMatrix carried = fronts.matrix(room.data(), rests, sides.rows(), rests);
      for (const FrontalLevel& level : plan.levels) {
        fronts.for_each(level, [&](const FrontalTile& tile, const FrontalMatrix& front) {
          fronts.forward(tile, front, x, carried);
        });
      }
      for (auto level = plan.levels.rbegin(); level != plan.levels.rend(); ++level) {
        fronts.for_each(*level, [&](const FrontalTile& /*tile*/, const FrontalMatrix& front) {
          fronts.backward(front, x, carried);
        });
      }
    });
  }
};

const Provide<MultifrontalRoutines, CpuMultifrontal> provide_cpu_multifrontal;

}  // namespace
}  // namespace gable::detail
