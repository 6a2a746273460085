#include <algorithm>

#include "families/ordering.hpp"
#include "gpu/kernel.hpp"
#include "gpu/kernels/ordering/arguments.hpp"

namespace gable::detail::gpu {
namespace {

std::int64_t network_items(DType type, const LineOrder& job) {
  return network_bytes / static_cast<std::int64_t>(size_of(type) * (job.indices.data != nullptr ? 2 : 1));
}

std::int64_t most_radix_items(DType type) { return 128 / static_cast<std::int64_t>(size_of(type)); }

/// The elements that a lane of the selection holds.
std::int64_t lane_items(const Call& call, DType type, std::int64_t length) {
  const auto needed = power_of_two_from(ceil_div(length, card(call).warp_size));
  return std::clamp<std::int64_t>(needed, 4,
                                  call.tuning().sort.select_bytes / static_cast<std::int64_t>(size_of(type)));
}

struct GpuSelection final : SelectionRoutines {
  bool sorts_whole(const Call& call, DType type, const LineOrder& job) const override {
    return job.length <= std::min(network_threads * network_items(type, job), call.tuning().sort.longest_network);
  }

  void sort(const Call& call, DType type, const LineOrder& job) const override {
    const auto& tuned = call.tuning().sort;
    if (job.keep < job.length && job.keep <= most_inserted && job.length <= tuned.longest_inserted) {
      const auto most = power_of_two_from(job.keep);
      return Kernel(call, "ordering/insertion.cu", "select_short_lines",
                    {{"T", type}, {"descending", job.descending}, {"most", most}})
          .launch({ceil_div(job.lines, network_threads), network_threads}, job);
    }
    if (job.length > network_threads && job.lines <= tuned.most_compared / (job.length * job.length)) {
      const std::int64_t threads = job.lines * ceil_div(job.length, counted_places) * card(call).warp_size;
      return Kernel(call, "ordering/counting.cu", "count_places", {{"T", type}})
          .launch({ceil_div(threads, network_threads), network_threads}, job);
    }
    const auto span = power_of_two_from(job.length);
    const std::int64_t items = network_items(type, job);
    Kernel(call, "ordering/network.cu", "sort_lines",
           {{"T", type},
            {"span", span},
            {"has_indices", job.indices.data != nullptr},
            {"descending", job.descending},
            {"across", job.given.stride != 1},
            {"dense", job.given.stride == 1 && job.keep == span && job.given.line_stride == span &&
                          job.values.line_stride == span}})
        .launch({ceil_div(job.lines, network_threads * items / span), network_threads,
                 static_cast<std::size_t>(network_threads * (items + 1) * (network_bytes / items))},
                job);
  }

  std::int64_t part_length(const Call& call, DType type, const LineOrder& job) const override {
    const auto& tuned = call.tuning().sort;
    if (!orders_selection(job)) {
      const std::int64_t longest = radix_select_threads * most_radix_items(type), parts = ceil_div(job.length, longest);
      const bool pays = job.keep <= most_radix_kept && job.length >= tuned.shortest_radix_selected &&
                        2 * job.keep <= job.length / parts && job.lines * parts <= max_blocks;
      return pays ? job.length / parts : 0;
    }
    if (job.length < std::max(tuned.shortest_selected, 8 * job.keep)) return 0;
    const std::int64_t chunk = lane_items(call, type, job.length) * card(call).warp_size;
    const std::int64_t chunks = job.lines * job.length / chunk / (tuned.select_warps * card(call).multiprocessors);
    return std::min(
        {job.length, std::max<std::int64_t>(chunks, job.length <= 8 * chunk ? 8 : 1) * chunk, std::int64_t{1} << 28});
  }

  bool orders_selection(const LineOrder& job) const override { return job.keep <= most_selected; }

  void select(const Call& call, DType type, const LineOrder& job, std::int64_t part_length) const override {
    const std::int64_t parts = job.length / part_length;
    const SelectArguments arguments{job, parts, static_cast<int>(part_length)};
    if (!orders_selection(job)) {
      const std::int64_t items =
          std::max<std::int64_t>(power_of_two_from(ceil_div(ceil_div(job.length, parts), radix_select_threads)), 4);
      return Kernel(call, "ordering/radix_select.cu", "select_by_digits",
                    {{"T", type}, {"descending", job.descending}, {"items", items}})
          .launch({job.lines * parts, radix_select_threads}, arguments);
    }
    const auto bytes = static_cast<std::int64_t>(size_of(type));
    const std::int64_t alignments = reinterpret_cast<std::intptr_t>(job.given.data) / bytes | job.length |
                                    (job.lines > 1 ? job.given.line_stride : 0);
    Kernel(call, "ordering/select.cu", "select_parts",
           {{"T", type},
            {"descending", job.descending},
            {"items", lane_items(call, type, job.length)},
            {"width", alignments % (16 / bytes) == 0 ? 16 / bytes : 1}})
        .launch({ceil_div(job.lines * parts * card(call).warp_size, selecting_threads), selecting_threads}, arguments);
  }
};

const Provide<SelectionRoutines, GpuSelection> provide_gpu_selection;

}  // namespace
}  // namespace gable::detail::gpu
