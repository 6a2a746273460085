// Launches the kernels of Cholesky QR.
#include "families/tall.hpp"
#include "gpu/dense/launch.hpp"
#include "gpu/kernels/tall/arguments.hpp"

namespace gable::detail::gpu::dense {
namespace {

/// The columns whose sums, or whose 16 rows, fit a warp's registers.
constexpr int widest_tall = 64;

struct GpuTallKernels final : TallKernels {
  bool try_joint_gram(const Call& call, const Operand& x, const Operand& beside, const Operand& gram) const override {
    const std::int64_t width = x.cols() + beside.cols();
    if (is_complex(x.type) || width > widest_tall || !sums_on_tensor_cores(call, width)) return false;
    multiply_inner(call, {{1}, transposed(x), x, {0}, gram, true, Part::lower}, beside);
    return true;
  }

  std::optional<double> try_factor(const Call& call, const GramFactoring& f) const override {
    constexpr std::size_t declared_bytes = 1024;
    const std::int64_t n = f.r.rows();
    const std::size_t shared_bytes = n * (n | 1) * f.r.element_size + n * sizeof(double);
    if (n > call.tuning().tall.largest_gram || shared_bytes + declared_bytes > card(call).shared_bytes) return {};
    const Buffer on_device = call.scratch(sizeof(double));
    Kernel(call, "tall/factor_gram.cu", "factor_gram", {{"T", f.r.type}})
        .launch({1, factor_gram_threads, shared_bytes},
                FactorGramArguments{strided(f.gram), f.r.data, f.inverse.data, static_cast<double*>(on_device.data()),
                                    f.least, f.most, static_cast<int>(n)});
    double gain = 0;
    call.download(&gain, on_device.data(), sizeof gain);
    return gain;
  }

  bool takes_transform(const Call& call, const Operand& x) const override {
    return card(call).has_fp64_tensor_cores() && !is_complex(x.type) &&
           x.cols() <= std::min(call.tuning().tall.transform.widest, widest_tall);
  }

  void transform(const Call& call, const Operand& x, const Operand& w, bool triangular, const Operand& r,
                 const Operand& out) const override {
    const auto& tuned = call.tuning().tall.transform;
    const int n = static_cast<int>(x.cols()), element_size = static_cast<int>(x.element_size);
    const int rows_at_once = tuned.threads / 2;
    const int height = rows_at_once * std::max(tuned.kib * 1024 / (rows_at_once * n * element_size), 1);
    const int x_access = access_to(in_bands(x, height), 1);
    const std::size_t tile_bytes = x.element_size * TileLayout(1, height, n, x_access, element_size).size;
    const int stages = tile_bytes > tuned.kib * std::size_t{1024} ? 2 : tuned.stages;
    const bool corrected = r.data != nullptr;
    const std::size_t shared_bytes =
        stages * tile_bytes + sizeof(double) * 64 * kept_squares(ceil_div(n, 8), triangular) * (corrected ? 2 : 1);
    const Kernel kernel(call, "tall/transform.cu", "transform",
                        {{"T", x.type},
                         {"n", n},
                         {"height", height},
                         {"stages", stages},
                         {"threads", tuned.threads},
                         {"x_access", x_access},
                         {"out_access", access_to(in_bands(out, height), 1)},
                         {"triangular", triangular},
                         {"corrected", corrected}});
    const std::int64_t blocks =
        std::min(kernel.resident_blocks(tuned.threads, shared_bytes), ceil_div(x.rows(), height));
    kernel.launch({blocks, tuned.threads, shared_bytes},
                  TransformArguments{strided(x), strided(out), static_cast<const double*>(w.data),
                                     static_cast<const double*>(r.data), x.rows()});
  }
};

const Provide<TallKernels, GpuTallKernels> provide_tall_kernels;

}  // namespace
}  // namespace gable::detail::gpu::dense
