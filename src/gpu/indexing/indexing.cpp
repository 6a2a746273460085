#include <algorithm>
#include <bit>

#include "families/indexing.hpp"
#include "gpu/kernel.hpp"
#include "gpu/kernels/indexing/arguments.hpp"

namespace gable::detail::gpu {
namespace {

/// The most elements, up to 16 bytes, that every line can move at a time.
int64_t gather_width(const Indexed& job, int64_t element_size) {
  if (job.array_stride != 1 || job.listed_stride != 1) return 1;
  const auto address = [&](const void* data) { return reinterpret_cast<std::intptr_t>(data) / element_size; };
  const int64_t bits = 16 / element_size | job.width | job.first.axis_stride | job.listed_pitch | address(job.array) |
                       address(job.listed);
  return bits & -bits;
}

Grid a_thread_each(int64_t count) { return {smaller(ceil_div(count, indexing_threads), max_blocks), indexing_threads}; }

struct GpuIndexing final : IndexingRoutines {
  void gather(const Call& call, DType type, const Indexed& job) const override {
    const bool across_entries = job.listed_pitch == 1 && job.width > 1;
    const int64_t width = across_entries ? 1 : gather_width(job, size_of(type));
    // Long lines that cannot move in wide accesses make up for it in number.
    const int64_t repeats = !across_entries && job.width >= 128 ? 16 / larger<int64_t>(width * size_of(type), 4) : 1;
    const int64_t inner = across_entries ? job.count : ceil_div(job.width / width, repeats);
    const int64_t outer = across_entries ? job.width : job.count;
    const int64_t depth = call.tuning().indexing.gather_depth;
    // A block spans whole lines, unless that would leave a quarter of its threads idle.
    const int64_t widest = 3 * round_up(inner, indexing_threads) <= 4 * inner ? indexing_threads : 64;
    const int64_t lanes = std::bit_ceil<uint64_t>(smaller(inner, widest));
    const int64_t across = ceil_div(inner, lanes), tiles = across * ceil_div(outer, indexing_threads / lanes * depth);
    // One kernel serves all types of a size.
    constexpr DType words[] = {DType::boolean, DType::float16, DType::int32, DType::int64, DType::complex128};
    const DType word = words[std::countr_zero(size_of(type))];
    Kernel(call, "indexing/gather.cu", "gather",
           {{"T", word}, {"width", width}, {"depth", depth}, {"repeats", repeats}, {"across_entries", across_entries}})
        .launch({smaller(tiles, max_blocks), indexing_threads},
                GatherArguments{job, call.fault_report(), std::countr_zero<uint64_t>(lanes), across, tiles});
  }

  void find_keys(const Call& call, const Indexed& job, int64_t* keys) const override {
    // This kernel is the same for every element type.
    Kernel(call, "indexing/scatter.cu", "find_keys",
           {{"T", DType::float32},
            {"Listed", DType::float32},
            {"packed", 1},
            {"depth", call.tuning().indexing.scatter_depth}})
        .launch(a_thread_each(job.count), ScatterArguments{job, call.fault_report(), keys});
  }

  void add_runs(const Call& call, DType type, DType listed_type, const Indexed& job, const int64_t* keys,
                const int64_t* entries) const override {
    const int64_t chunk_sums = job.count / scatter_chunk * job.width;
    const Buffer sums = call.scratch(chunk_sums * (is_complex(type) ? 16 : 8));
    const auto& tuned = call.tuning().indexing;
    const int span = scatter_span(static_cast<int>(size_of(type)));
    const bool packed = type == listed_type && gather_width(job, size_of(type)) >= span;
    const int64_t lanes = packed ? job.width / span : smaller(job.width, round_up(ceil_div(job.width, span), 32));
    // Longer stretches only while there are threads to spare. Short lines would then no longer read keys side by side.
    int stretch = tuned.scatter_depth;
    while (stretch < tuned.scatter_stretch && lanes >= 8 && job.count / stretch * lanes > 2 * busy_tasks(call))
      stretch *= 2;
    const ScatterArguments args{job, {}, const_cast<int64_t*>(keys), entries, sums.data(), lanes, stretch};
    const auto kernel = [&](const char* entry) {
      return Kernel(call, "indexing/scatter.cu", entry,
                    {{"T", type}, {"Listed", listed_type}, {"packed", packed}, {"depth", tuned.scatter_depth}});
    };
    if (chunk_sums > 0) kernel("sum_chunks").launch(a_thread_each(chunk_sums), args);
    kernel("add_runs").launch(a_thread_each(ceil_div(job.count, stretch) * lanes), args);
  }

  int64_t busy_tasks(const Call& call) const override { return 2048 * card(call).multiprocessors; }

  void sum_ranges(const Call& call, DType type, const RangeSums& job) const override {
    // With sums to spare, a thread reads a range's ends once for several lines.
    const int64_t parts = job.count * job.parts;
    const int64_t repeats = std::clamp<int64_t>(parts * job.lines / (4 * busy_tasks(call)), 1, 8);
    const int64_t groups = larger<int64_t>(ceil_div(job.lines, repeats), 1);
    Kernel(call, "indexing/sum_ranges.cu", "sum_ranges", {{"T", type}})
        .launch(a_thread_each(parts * groups),
                RangeArguments{job, call.fault_report(), groups, static_cast<int>(repeats)});
  }
};

const Provide<IndexingRoutines, GpuIndexing> provide_indexing;

}  // namespace
}  // namespace gable::detail::gpu
