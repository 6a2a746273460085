#include <algorithm>
#include <bit>

#include "families/indexing.hpp"
#include "gpu/kernel.hpp"
#include "gpu/kernels/indexing/arguments.hpp"
#include "runtime/operands/ranges.hpp"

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

/// The part of a job for `count` entries from `entry` on, and `width` elements of each from `element` on.
Indexed part_of(Indexed job, int64_t element_size, int64_t entry, int64_t count, int64_t element, int64_t width) {
  for (StridedIndices* list : {&job.first, &job.second}) {
    if (list->data != nullptr)
      list->data = static_cast<const char*>(list->data) + entry * list->stride * (list->wide ? 8 : 4);
  }
  job.array = static_cast<char*>(job.array) + element * job.array_stride * element_size;
  job.listed = static_cast<char*>(job.listed) + (entry * job.listed_pitch + element * job.listed_stride) * element_size;
  job.count = count;
  job.width = width;
  return job;
}

/// The elements of a line that one thread sums.
int scatter_span(DType type, int64_t width) {
  return width == 1 ? 1 : std::min(4, 16 / static_cast<int>(size_of(type)));
}

Kernel scatter_kernel(const Call& call, const char* entry, DType type, DType listed_type, DType key_type, int span,
                      bool packed) {
  return {call,
          "indexing/scatter.cu",
          entry,
          {{"T", type},
           {"Listed", listed_type},
           {"Key", key_type},
           {"span", span},
           {"packed", packed},
           {"depth", call.tuning().indexing.scatter_depth}}};
}

/// Whether gather_run.cu can fill the output.
bool is_one_run(const Call& call, const Indexed& job, int64_t element_size) {
  return job.array_stride == 1 && job.listed_stride == 1 && job.listed_pitch == job.width &&
         job.width * element_size > 16 && job.second.data == nullptr &&
         reinterpret_cast<std::uintptr_t>(job.listed) % 16 == 0 &&
         job.count * job.width <= call.tuning().indexing.gather_elements;
}

struct GpuIndexing final : IndexingRoutines {
  void gather(const Call& call, DType type, const Indexed& job, const Coefficient* factor) const override {
    const auto bytes = static_cast<int64_t>(size_of(type));
    const bool across_entries = job.listed_pitch == 1 && job.width > 1;
    const int64_t width = across_entries ? 1 : gather_width(job, bytes), size = job.count * job.width;
    const auto& tuned = call.tuning().indexing;
    // One kernel serves all types of a size.
    constexpr DType words[] = {DType::boolean, DType::float16, DType::int32, DType::int64, DType::complex128};
    const DType word = factor != nullptr ? type : words[std::countr_zero(size_of(type))];
    if (factor == nullptr && width * bytes < tuned.narrow_gather_bytes && is_one_run(call, job, bytes)) {
      return Kernel(call, "indexing/gather_run.cu", "gather_run",
                    {{"T", word}, {"depth", tuned.run_depth}, {"wide_indices", job.first.wide}})
          .launch({ceil_div(size * bytes, 16 * tuned.run_depth * indexing_threads), indexing_threads},
                  GatherArguments{job, call.fault_report(), fast_divisor(job.width, false), static_cast<int>(size)});
    }
    // Small jobs want threads more than loads in flight.
    const int64_t depth = size / width < 2 * busy_tasks(call) ? 2 : tuned.gather_depth;
    const Kernel kernel(call, "indexing/gather.cu", "gather",
                        {{"T", word},
                         {"width", width},
                         {"depth", depth},
                         {"adds", factor != nullptr},
                         {"across_entries", across_entries},
                         {"two_lists", job.second.data != nullptr},
                         {"wide_indices", job.first.wide}});
    for_each_range(job.width, tuned.gather_elements, [&](int64_t element, int64_t length) {
      for_each_range(job.count, tuned.gather_elements / length, [&](int64_t entry, int64_t count) {
        const int64_t along = length / width, accesses = count * along;
        kernel.launch({ceil_div(accesses, depth * indexing_threads), indexing_threads},
                      GatherArguments{part_of(job, bytes, entry, count, element, length), call.fault_report(),
                                      fast_divisor(across_entries ? count : along, false), static_cast<int>(accesses),
                                      factor != nullptr ? *factor : Coefficient{}});
      });
    });
  }

  void find_keys(const Call& call, const Indexed& job, const Operand& keys) const override {
    // This kernel is the same for every element type.
    scatter_kernel(call, "find_keys", DType::float32, DType::float32, keys.type, 4, true)
        .launch(a_thread_each(job.count), ScatterArguments{job, call.fault_report(), keys.data});
  }

  void add_runs(const Call& call, DType type, DType listed_type, const Indexed& job, const Operand& keys,
                const Operand& entries) const override {
    const int64_t chunk_sums = job.count < 8 * scatter_chunk ? 0 : job.count / scatter_chunk * job.width;
    const Buffer sums = call.scratch(chunk_sums * (is_complex(type) ? 16 : 8));
    const auto& tuned = call.tuning().indexing;
    const int span = scatter_span(type, job.width);
    const bool packed = span > 1 && type == listed_type && gather_width(job, size_of(type)) >= span;
    const int64_t lanes = packed ? job.width / span : ceil_div(job.width, span);
    // Longer stretches only while there are threads to spare. Short lines would then no longer read keys side by side.
    int stretch = tuned.scatter_depth;
    while (stretch < tuned.scatter_stretch && lanes >= 8 && job.count / stretch * lanes > 4 * busy_tasks(call))
      stretch *= 2;
    const ScatterArguments args{
        job, {}, keys.data, entries.data, chunk_sums > 0 ? sums.data() : nullptr, fast_divisor(lanes, true), stretch};
    const auto kernel = [&](const char* entry) {
      return scatter_kernel(call, entry, type, listed_type, keys.type, span, packed);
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
