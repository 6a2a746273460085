// Recursive Cholesky (Gustavson, 1997). Columns are halved until they are a panel, so nearly all of the arithmetic is
// in a few large products, and what must happen in order is one short kernel a panel. A large matrix goes by blocks
// of columns with look-ahead (Strazdins, 1998): the next block is factored while the last is taken out of the rest.
#include "gpu/factor/large_cholesky.hpp"

#include "families/blas.hpp"
#include "families/dense.hpp"
#include "families/item_terms.hpp"
#include "families/vendor_lapack.hpp"
#include "gpu/kernel.hpp"
#include "gpu/kernels/factor/arguments.hpp"
#include "runtime/streams/look_ahead.hpp"

namespace gable::detail::gpu {
namespace {

/// Rows below the diagonal square that one block solves.
constexpr int panel_rows = 64;

class LargeCholesky {
 public:
  LargeCholesky(const Call& call, const Operand& l)
      : call_(call),
        l_(l),
        panel_(widest_panel()),
        widest_square_(call.tuning().factor.widest_square),
        squares_(call.scratch(l.cols() * panel_ * l.element_size)) {}

  void run(const Operand& a) const {
    const auto& tuned = call_.tuning().large;
    const std::int64_t n = l_.cols(),
                       width = n < tuned.cholesky_ahead ? n : round_up(ceil_div(n, tuned.cholesky_blocks), panel_);
    const auto copy = [&](Columns columns) {
      const auto part = [&](const Operand& all, std::int64_t top, std::int64_t bottom) {
        return with_rank(
            detail::block(with_rank(all, 2), top, columns.first, bottom - top, columns.last - columns.first), 3);
      };
      assign(part(l_, columns.first, n), hermitian_half(part(a, columns.first, n)));
      if (columns.first > 0) assign(part(l_, 0, columns.first), number(a.type, 0));
    };
    copy({0, std::min(width, n)});
    if (width >= n) {
      factor_columns(call_, {0, n});
    } else {
      look_ahead(
          call_, [&](const Call& call) { factor_columns(call, {0, width}); },
          [&](const Call& /*call*/) { copy({width, n}); });
    }
    for (std::int64_t first = width; first < n; first += width) {
      const Columns done{first - width, first}, next{first, std::min(first + width, n)};
      take_out(call_, done, next);
      look_ahead(
          call_, [&](const Call& call) { factor_columns(call, next); },
          [&](const Call& call) { take_out(call, done, {next.last, n}); });
    }
    kernel(call_, "place_squares").launch({l_.cols(), panel_threads(panel_, panel_rows)}, arguments(0));
  }

 private:
  struct Columns {
    std::int64_t first, last;
  };

  std::size_t shared_bytes(int panel) const { return std::size_t{l_.element_size} * panel * (panel + panel_rows); }

  int widest_panel() const {
    int panel = std::max(call_.tuning().factor.panel * 4 / static_cast<int>(l_.element_size), 64);
    while (shared_bytes(panel) >= card(call_).shared_bytes) panel /= 2;
    return panel;
  }

  Kernel kernel(const Call& call, const char* entry) const {
    return {call, "factor/panel.cu", entry, {{"T", l_.type}, {"panel", panel_}, {"below", panel_rows}}};
  }
  PanelArguments arguments(std::int64_t first) const {
    return {l_.data, squares_.data(), l_.rows(), l_.col_stride(), first, widest_square_};
  }

  BlasMatrix block(std::int64_t top, std::int64_t bottom, std::int64_t left, std::int64_t right) const {
    auto* data = static_cast<std::byte*>(l_.data) + (left * l_.col_stride() + top) * l_.element_size;
    return {{data}, l_.type, bottom - top, right - left, l_.col_stride(), false, 0};
  }

  // Earlier columns have been taken out of these.
  void factor_columns(const Call& call, Columns columns) const {
    const auto [first, last] = columns;
    if (last - first <= panel_) {
      const std::int64_t blocks = std::max<std::int64_t>(ceil_div(l_.rows() - last, panel_rows), 1);
      return kernel(call, "factor_panel")
          .launch({blocks, panel_threads(panel_, panel_rows), shared_bytes(panel_)}, arguments(first));
    }
    const std::int64_t middle = first + ceil_div(last - first, 2 * panel_) * panel_;
    factor_columns(call, {first, middle});
    take_out(call, {first, middle}, {middle, last});
    factor_columns(call, {middle, last});
  }

  /// What `take_out` does to the rows above `bottom`.
  Product update(Columns done, Columns to, std::int64_t bottom) const {
    const auto down_to = [&](std::int64_t end, Columns columns) {
      return detail::block(with_rank(l_, 2), to.first, columns.first, end - to.first, columns.last - columns.first);
    };
    return {{-1},       down_to(bottom, done), transposed(down_to(to.last, done)),
            {1},        down_to(bottom, to),   to.last == bottom,
            Part::lower};
  }

  /// Takes the columns that are `done` out of later ones.
  void take_out(const Call& call, Columns done, Columns to) const {
    const std::int64_t n = l_.rows();
    if (to.first == to.last || try_split_precision(call, update(done, to, n))) return;
    // A narrow diagonal square goes with the rows below it, both its halves: one call saves more than that wastes.
    const Blas& blas = call.routines<Blas>();
    BlasMatrix beside = block(to.first, to.last, done.first, done.last);
    const std::int64_t top = to.last - to.first > widest_square_ ? to.last : to.first;
    if (top == to.last && !call.routines<DenseKernels>().try_multiply(call, update(done, to, to.last))) {
      blas.syrk(call, {-1}, beside, {1}, {block(to.first, to.last, to.first, to.last), Triangle::lower, false});
    }
    std::swap(beside.rows, beside.cols);
    beside.transposed = true;
    if (top < n)
      blas.gemm(call, 1, {-1}, block(top, n, done.first, done.last), beside, {1}, block(top, n, to.first, to.last));
  }

  const Call& call_;
  const Operand& l_;
  int panel_;
  std::int64_t widest_square_;
  Buffer squares_;
};

}  // namespace

Factors large_cholesky(const Call& call, const Operand& a) {
  Factors f = by_vendor::padded_room_for_cholesky(a);
  LargeCholesky(call, f.matrix.operand).run(a);
  find_bad_pivots(f);
  return f;
}

}  // namespace gable::detail::gpu
