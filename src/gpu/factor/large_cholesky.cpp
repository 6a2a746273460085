// Recursive Cholesky (Gustavson, 1997). Columns are halved until they are a panel, so nearly all of the arithmetic is
// in a few large products, and what must happen in order is one short kernel a panel.
#include "gpu/factor/large_cholesky.hpp"

#include "families/blas.hpp"
#include "families/dense.hpp"
#include "families/item_terms.hpp"
#include "families/vendor_lapack.hpp"
#include "gpu/kernel.hpp"
#include "gpu/kernels/factor/arguments.hpp"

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

  void run() const {
    factor_columns(0, l_.cols());
    kernel("place_squares").launch({l_.cols(), panel_threads(panel_, panel_rows)}, arguments(0));
  }

 private:
  std::size_t shared_bytes(int panel) const { return std::size_t{l_.element_size} * panel * (panel + panel_rows); }

  int widest_panel() const {
    int panel = call_.tuning().factor.panel;
    while (shared_bytes(panel) >= card(call_).shared_bytes) panel /= 2;
    return panel;
  }

  Kernel kernel(const char* entry) const {
    return {call_, "factor/panel.cu", entry, {{"T", l_.type}, {"panel", panel_}, {"below", panel_rows}}};
  }
  PanelArguments arguments(std::int64_t first) const {
    return {l_.data, squares_.data(), l_.rows(), l_.col_stride(), first, widest_square_};
  }

  BlasMatrix block(std::int64_t top, std::int64_t bottom, std::int64_t left, std::int64_t right) const {
    auto* data = static_cast<std::byte*>(l_.data) + (left * l_.col_stride() + top) * l_.element_size;
    return {{data}, l_.type, bottom - top, right - left, l_.col_stride(), false, 0};
  }

  // Columns before `first` have been taken out of these.
  void factor_columns(std::int64_t first, std::int64_t last) const {
    const std::int64_t n = l_.rows();
    if (last - first <= panel_) {
      const std::int64_t blocks = std::max<std::int64_t>(ceil_div(n - last, panel_rows), 1);
      return kernel("factor_panel")
          .launch({blocks, panel_threads(panel_, panel_rows), shared_bytes(panel_)}, arguments(first));
    }
    const std::int64_t middle = first + ceil_div(last - first, 2 * panel_) * panel_;
    factor_columns(first, middle);
    if (!try_split_precision(call_, update(first, middle, last, n))) take_out(first, middle, last);
    factor_columns(middle, last);
  }

  /// What `take_out` does to the rows above `bottom`.
  Product update(std::int64_t first, std::int64_t middle, std::int64_t last, std::int64_t bottom) const {
    const auto from_middle = [&](std::int64_t end, std::int64_t left, std::int64_t right) {
      return detail::block(with_rank(l_, 2), middle, left, end - middle, right - left);
    };
    return {{-1},       from_middle(bottom, first, middle), transposed(from_middle(last, first, middle)),
            {1},        from_middle(bottom, middle, last),  last == bottom,
            Part::lower};
  }

  /// Takes the columns from `first` out of those from `middle` to `last`.
  void take_out(std::int64_t first, std::int64_t middle, std::int64_t last) const {
    const std::int64_t n = l_.rows();
    // A narrow diagonal square goes with the rows below it, both its halves: one call saves more than that wastes.
    const Blas& blas = call_.routines<Blas>();
    BlasMatrix beside = block(middle, last, first, middle);
    const std::int64_t top = last - middle > widest_square_ ? last : middle;
    if (top == last && !call_.routines<DenseKernels>().try_multiply(call_, update(first, middle, last, last))) {
      blas.syrk(call_, {-1}, beside, {1}, {block(middle, last, middle, last), Triangle::lower, false});
    }
    std::swap(beside.rows, beside.cols);
    beside.transposed = true;
    if (top < n) blas.gemm(call_, 1, {-1}, block(top, n, first, middle), beside, {1}, block(top, n, middle, last));
  }

  const Call& call_;
  const Operand& l_;
  int panel_;
  std::int64_t widest_square_;
  Buffer squares_;
};

}  // namespace

Factors large_cholesky(const Call& call, const Operand& a) {
  Factors f = by_vendor::start_cholesky(a);
  LargeCholesky(call, f.matrix.operand).run();
  find_bad_pivots(f);
  return f;
}

}  // namespace gable::detail::gpu
