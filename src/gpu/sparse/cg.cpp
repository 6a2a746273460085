#include <algorithm>
#include <bit>

#include "families/resident_cg.hpp"
#include "gpu/kernels/sparse/cg_arguments.hpp"
#include "gpu/sparse/analysis.hpp"

namespace gable::detail::gpu {
namespace {

struct ResidentGrid {
  ResidentGrid(const Call& call, const CsrState& a) : threads(call.tuning().cg.threads) {
    const SparsePattern& pattern = *a.pattern;
    const std::int64_t longest = PatternAnalysis::of(call, pattern).longest_row();
    const std::int64_t usual = std::min(longest, 2 * ceil_div(pattern.entries(), pattern.rows));
    entry_lanes = std::min<std::int64_t>(32, power_of_two_from(ceil_div(usual, cg_held_entries)));
    blocks = ceil_div(pattern.rows * entry_lanes, threads);
    // Every thread would wait for the few that have a very long row.
    suitable = longest <= 8 * cg_held_entries * entry_lanes && blocks * threads <= card(call).multiprocessors * 1024;
  }

  Kernel kernel(const Call& call, const CsrState& a) const {
    return Kernel(call, "sparse/cg.cu", "resident_cg",
                  {{"T", a.values.operand.type},
                   {"Index", a.pattern->index_type()},
                   {"threads", threads},
                   {"entry_lanes", entry_lanes}});
  }

  int threads;
  std::int64_t entry_lanes;
  std::int64_t blocks;
  bool suitable;
};

struct GpuResidentCg final : ResidentCgRoutines {
  bool fits(const Call& call, const CsrState& a) const override {
    const ResidentGrid grid(call, a);
    return call.tuning().cg.resident && card(call).cooperative && grid.suitable &&
           grid.blocks <= grid.kernel(call, a).resident_blocks(grid.threads);
  }

  CgState run(const Call& call, const CgJob& job, const CgState& state) const override {
    const SparsePattern& pattern = *job.a.pattern;
    const ResidentGrid grid(call, job.a);
    const std::size_t pair_bytes = 2 * job.x.element_size;
    const Buffer result = call.scratch(sizeof state);
    const Buffer arrivals = call.scratch(sizeof(unsigned));
    const Buffer block_sums = call.scratch(2 * grid.blocks * pair_bytes);
    const Buffer directions = call.scratch(pattern.rows * pair_bytes);
    call.zero(arrivals.data(), sizeof(unsigned));
    grid.kernel(call, job.a)
        .launch(
            {.blocks = grid.blocks, .threads = grid.threads, .cooperative = true},
            CgArguments{pattern.offsets.operand.data, pattern.columns.operand.data, job.a.values.operand.data,
                        job.inverse_diagonal, job.weights, job.x.data, job.r, job.p, job.x.col_stride(), pattern.rows,
                        job.scale, job.threshold, job.iterations, state, static_cast<CgState*>(result.data()),
                        static_cast<unsigned*>(arrivals.data()), block_sums.data(), directions.data()});
    CgState reached{};
    call.download(&reached, result.data(), sizeof reached);
    return reached;
  }
};

const Provide<ResidentCgRoutines, GpuResidentCg> provide_gpu_resident_cg;

}  // namespace
}  // namespace gable::detail::gpu
