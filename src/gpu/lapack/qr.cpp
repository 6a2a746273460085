// Householder QR. A kernel reflects a narrow panel; all else is products with blocks of reflectors.
#include <gable/detail/term.hpp>

#include "gpu/lapack/factorizations.hpp"

namespace gable::detail::gpu::lapack {
namespace {

constexpr std::int64_t reflector_block = 128;

/// The reflectors that lie below the diagonal of `a`.
class Reflectors {
 public:
  Reflectors(const Call& call, const Operand& a, void* tau)
      : call_(call),
        a_(blas::by_columns(call, a.type, a.data, a.rows(), a.cols(), a.rows())),
        tau_(blas::by_columns(call, a.type, tau, std::min(a.rows(), a.cols()), 1, a.rows())) {}

  void factor() const {
    const Buffer exponents = call_.scratch(a_.cols() * sizeof(std::int32_t));
    call_.zero(exponents.data(), a_.cols() * sizeof(std::int32_t));
    const std::int64_t parts = ceil_div(a_.rows(), 16 * reflector_threads);
    const auto balance = [&](const char* entry) {
      kernel(entry).launch(
          {std::min(a_.cols() * parts, max_blocks), reflector_threads},
          BalanceArguments{a_.data, a_.rows(), a_.cols(), parts, static_cast<std::int32_t*>(exponents.data())});
    };
    balance("find_exponents");
    balance("balance_columns");
    for_each_range(tau_.rows(), reflector_block, [&](std::int64_t first, std::int64_t count) {
      const Range block{first, first + count};
      for_each_range(count, reflector_panel, [&](std::int64_t offset, std::int64_t width) {
        const Range panel{first + offset, first + offset + width};
        reflect_panel(panel);
        reflect_later(panel, block.last);
      });
      reflect_later(block, a_.cols());
    });
    balance("restore_triangle");
  }

  /// Replaces them by their product. From the last block to the first, each acts only from its own corner on.
  void multiply_out() const {
    for (Range block{(a_.cols() - 1) / reflector_block * reflector_block, a_.cols()}; block.last > 0;
         block = {block.first - reflector_block, block.first}) {
      const Storage v = vectors(block);
      const Operand columns = piece_of(a_, {0, a_.rows()}, block);
      const Term like = leaf(columns), col = apply(Op::add, index_along(like, col_axis), constant(block.first));
      assign(columns, cast(apply(Op::equal, index_along(like, row_axis), col), a_.type));
      reflect(v.operand, blas::rows_of(tau_, block), Part::upper, from_corner(block, {block.first, a_.cols()}));
    }
  }

 private:
  Kernel kernel(const char* entry) const { return {call_, "lapack/qr.cu", entry, {{"T", a_.type}}}; }

  /// The rows of `cols` that the reflectors of `block` act on.
  Operand from_corner(Range block, Range cols) const { return piece_of(a_, {block.first, a_.rows()}, cols); }
  Storage vectors(Range block) const { return blas::fill_out(call_, from_corner(block, block), Diagonal::unit, false); }

  void reflect_panel(Range panel) const {
    const std::int64_t blocks = std::min<std::int64_t>(ceil_div(a_.rows() - panel.first, reflector_threads),
                                                       std::int64_t{2} * card(call_).multiprocessors);
    const std::size_t bytes = (1 + blocks) * reflector_panel * sizeof(complex128);
    const Buffer sums[] = {call_.scratch(bytes), call_.scratch(bytes)};
    const Kernel reflect_column = kernel("reflect_column");
    for (std::int64_t j = panel.first - 1; j < panel.last; ++j) {
      reflect_column.launch({blocks, reflector_threads},
                            ReflectArguments{piece_of(a_, {j, j + 1}, {j, j + 1}).data, a_.rows() - j, a_.rows(),
                                             static_cast<int>(panel.last - j),
                                             j < panel.first ? nullptr : blas::rows_of(tau_, {j, j + 1}).data,
                                             sums[j & 1].data(), sums[~j & 1].data()});
    }
  }

  /// Applies the adjoint of the block's product to the columns after it, up to `last`.
  void reflect_later(Range block, std::int64_t last) const {
    if (block.last == last) return;
    reflect(vectors(block).operand, conjugated(blas::rows_of(tau_, block)), Part::lower,
            from_corner(block, {block.last, last}));
  }

  /// Applies each I - tau v vᴴ to `c`: from the first to the last for `Part::lower`, and otherwise backwards. Together
  /// they take V Y from it, where Y solves (I + D G) Y = D Vᴴ c with D = diag(tau), and G is that part of Vᴴ V.
  void reflect(const Operand& v, const Operand& tau, Part order, const Operand& c) const {
    const Range all{0, v.cols()};
    const Storage products = blas::scratch_by_columns(call_, v.type, v.cols(), v.cols() + c.cols());
    const Operand g = piece_of(products.operand, all, all),
                  y = piece_of(products.operand, all, {all.last, products.operand.cols()});
    blas::multiply(call_, {{1}, adjoint(v), v, {0}, g});
    blas::multiply(call_, {{1}, adjoint(v), c, {0}, y});
    assign(products.operand, apply(Op::multiply, leaf(tau), leaf(products.operand)));
    blas::solve_triangle(call_, {1}, {g, order, Diagonal::unit}, y);
    blas::multiply(call_, {{-1}, v, y, {1}, c});
  }

  const Call& call_;
  Operand a_, tau_;
};

}  // namespace

void geqrf(const Call& call, const Operand& a, void* tau) { Reflectors(call, a, tau).factor(); }
void orgqr(const Call& call, const Operand& q, void* tau) { Reflectors(call, q, tau).multiply_out(); }

}  // namespace gable::detail::gpu::lapack
