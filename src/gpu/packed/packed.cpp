#include "families/packed.hpp"
#include "gpu/chain.hpp"
#include "gpu/kernels/packed/arguments.hpp"

namespace gable::detail::gpu {
namespace {

PackedVector packed_vector(const Operand& x) { return {x.data, x.col_stride()}; }

/// Tall tiles leave fewer partial sums of columns, and short ones share the work out more evenly.
int product_band(const Call& call, int64_t n, bool by_columns) {
  int64_t band = by_columns ? packed_strip : 64;
  while (band > 32 && packed_offset(n) / (band * packed_strip) < 4 * card(call).multiprocessors) band /= 2;
  return call.tuning().packed.band.value_or(static_cast<int>(band));
}

void launch_packed_copy(const Call& call, const char* entry, const PackedOperand& p, const Operand& a,
                        Coefficient beta) {
  const int64_t across = ceil_div(p.n, packed_copy_tile);
  Kernel(call, "packed/copy.cu", entry, {{"T", a.type}})
      .launch({smaller(across * across, max_blocks), packed_threads},
              PackedCopyArguments{p.elements.data, p.n, a.data, a.row_stride(), a.col_stride(), beta,
                                  p.packing == Packing::symmetric, p.unit});
}

void launch_on_diagonal(const Call& call, const char* entry, const PackedOperand& p, const Operand& x) {
  Kernel(call, "packed/copy.cu", entry, {{"T", x.type}})
      .launch({ceil_div(p.n, packed_threads), packed_threads},
              PackedDiagonalArguments{p.elements.data, p.n, packed_vector(x)});
}

struct GpuPacked final : PackedRoutines {
  void multiply(const Call& call, Coefficient alpha, const PackedOperand& p, const Operand& x, Coefficient beta,
                const Operand& y, bool in_place) const override {
    const bool by_rows = !p.transposed, by_columns = p.transposed || p.packing == Packing::symmetric;
    PackedProductArguments args{p.elements.data, p.n, packed_vector(x), packed_vector(y), alpha, beta, p.unit};
    const int64_t results = p.n <= 16 ? 16 : p.n <= 64 ? 64 : p.n > 8 * card(call).multiprocessors ? 16 : 8;
    const int threads = p.n <= 16 ? 64 : results == 16 ? 1024 : 512;
    if (p.n <= results || (p.n <= call.tuning().packed.small && !in_place)) {
      return Kernel(call, "packed/small_product.cu", "multiply_small",
                    {{"T", x.type},
                     {"by_rows", by_rows},
                     {"by_columns", by_columns},
                     {"contiguous_x", args.x.stride == 1},
                     {"results", results},
                     {"threads", threads},
                     {"depth", call.tuning().packed.small_depth}})
          .launch({ceil_div(p.n, results), threads}, args);
    }

    args.band = product_band(call, p.n, by_columns);
    args.strips = static_cast<int>(ceil_div(p.n, packed_strip));
    const int64_t bands = ceil_div(p.n, args.band), row_bytes = by_rows ? args.strips * x.bytes() : 0;
    const Buffer sums = call.scratch(row_bytes + (by_columns ? bands * x.bytes() : 0));
    args.row_sums = sums.data();
    args.column_sums = static_cast<std::byte*>(sums.data()) + row_bytes;
    Kernel(call, "packed/product.cu", "multiply_tiles",
           {{"T", x.type},
            {"by_rows", by_rows},
            {"by_columns", by_columns},
            {"depth", 16 / x.element_size},
            {"blocks", x.element_size == 4 ? 3 : 2}})
        .launch({bands * args.strips, packed_threads}, args);
    Kernel(call, "packed/finish.cu", "add_partial_sums",
           {{"T", x.type}, {"by_rows", by_rows}, {"by_columns", by_columns}})
        .launch({ceil_div(p.n, packed_results), packed_threads}, args);
  }

  void solve(const Call& call, const PackedOperand& p, const Operand& x) const override {
    const PackedSolveArguments arguments{p.elements.data, packed_vector(x), {p.n, 1, p.unit}};
    if (p.n <= packed_tiny_order) {
      return Kernel(call, "packed/tiny_solve.cu", "solve_tiny", {{"T", x.type}, {"transposed", p.transposed}})
          .launch({1, card(call).warp_size}, arguments);
    }
    launch_chain(call, Kernel(call, "packed/solve.cu", "solve", {{"T", x.type}, {"transposed", p.transposed}}),
                 arguments, x.element_size);
  }

  void update(const Call& call, Coefficient alpha, const Operand& x, const Operand* y,
              const PackedOperand& p) const override {
    const int64_t depth = call.tuning().packed.update_depth, size = p.elements.size();
    const auto lead = static_cast<int>(reinterpret_cast<std::uintptr_t>(p.elements.data) % 16 / x.element_size);
    const int64_t tiles = ceil_div((lead + size) * x.element_size, packed_threads * depth * 16);
    Kernel(call, "packed/update.cu", "update", {{"T", x.type}, {"two_vectors", y != nullptr}, {"depth", depth}})
        .launch({smaller(tiles, max_blocks), packed_threads},
                PackedUpdateArguments{p.elements.data, size, lead, alpha, packed_vector(x),
                                      packed_vector(y != nullptr ? *y : x)});
  }

  void pack(const Call& call, const Operand& a, Coefficient beta, const PackedOperand& p) const override {
    launch_packed_copy(call, "pack", p, a, beta);
  }
  void unpack(const Call& call, const PackedOperand& p, const Operand& a) const override {
    launch_packed_copy(call, "unpack", p, a, {});
  }
  void read_diagonal(const Call& call, const PackedOperand& p, const Operand& x) const override {
    launch_on_diagonal(call, "read_diagonal", p, x);
  }
  void add_to_diagonal(const Call& call, const Operand& x, const PackedOperand& p) const override {
    launch_on_diagonal(call, "add_to_diagonal", p, x);
  }
};

const Provide<PackedRoutines, GpuPacked> provide_packed;

}  // namespace
}  // namespace gable::detail::gpu
