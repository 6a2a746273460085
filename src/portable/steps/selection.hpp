#pragma once

#include "portable/order_key.hpp"
#include "portable/steps/each_row.hpp"

// The steps of selection by order, and by a mask.
namespace gable::detail::steps {

struct SelectionStep {
  static constexpr const char* file = "ordering/selection.cu";
};

/// Lists, for each line, the elements of its `chosen` groups. Past the line's end it lists the `worst` number.
struct TakeGroups : SelectionStep {
  static constexpr const char* name = "take_groups";
  LineOrder job;
  const int64_t* chosen;
  Values taken;
  int64_t* sources;
  int group_bits;
  uint64_t worst;

  template <class Word>
  GABLE_PORTABLE void run(int64_t turn) const {
    const int64_t slot = turn >> group_bits, line = slot / job.keep;
    const int64_t position = (chosen[slot] << group_bits) + turn - (slot << group_bits);
    const bool exists = position < job.length;
    static_cast<Word*>(taken.data)[turn] = exists ? job.given.at<Word>(line, position) : static_cast<Word>(worst);
    sources[turn] = exists && job.sources.data != nullptr ? job.sources.at<int64_t>(line, position) : position;
  }
  GABLE_PORTABLE void operator()(int64_t turn) const {
    taken.kind == Values::int32 || taken.kind == Values::float32 ? run<uint32_t>(turn) : run<uint64_t>(turn);
  }
};

/// From each line's `order` to the indices that a job keeps.
struct WriteIndices : SelectionStep {
  static constexpr const char* name = "write_indices";
  LineOrder job;
  Indices order;
  GABLE_PORTABLE void operator()(int64_t turn) const {
    const int64_t line = job.lines == 1 ? 0 : turn / job.keep, place = turn - line * job.keep;
    job.indices.at<int64_t>(line, place) = job.sources.at<int64_t>(line, order[line * job.length + place]);
  }
};

/// A team takes a stretch of a mask. It counts what is set there into `before` or, once those are scanned and there are
/// `positions`, lists it.
struct ListSetElements : SelectionStep {
  static constexpr const char* name = "list_set_elements";
  static constexpr int stretch = 512;
  const bool* mask;
  int64_t size;
  int64_t *before, *positions;

#ifdef GABLE_KERNEL_SOURCE
  __device__ void operator()(int64_t turn) const {
    const int64_t team = turn / gpu::warp_size;
    const int lane = gpu::lane_id();
    bool set[stretch / gpu::warp_size];
#pragma unroll
    for (int e = 0; e < stretch / gpu::warp_size; ++e) {
      const int64_t i = team * stretch + e * gpu::warp_size + lane;
      set[e] = i < size && mask[i];
    }
    int64_t count = positions != nullptr ? before[team] : 0;
#pragma unroll
    for (int e = 0; e < stretch / gpu::warp_size; ++e) {
      const uint64_t votes = gpu::ballot(set[e]);
      if (set[e] && positions != nullptr)
        positions[count + __popcll(votes & ((uint64_t{1} << lane) - 1))] = team * stretch + e * gpu::warp_size + lane;
      count += __popcll(votes);
    }
    if (positions == nullptr && lane == 0) before[team] = count;
  }
#else
  void operator()(int64_t team) const {
    const int64_t end = smaller(size, (team + 1) * stretch);
    int64_t count = positions != nullptr ? before[team] : 0;
    if (positions == nullptr) {
      for (int64_t i = team * stretch; i < end; ++i) count += mask[i];
      before[team] = count;
    } else {
      for (int64_t i = team * stretch; count < before[team + 1]; count += mask[i++]) positions[count] = i;
    }
  }
#endif
};

}  // namespace gable::detail::steps
