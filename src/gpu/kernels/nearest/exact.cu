#include "gpu/kernels/nearest/exact.cuh"

// The exact stage, after rough scores.
//
// Further parameter: `held`, the scores in each lane from which the bar is found, or 0 if the job has it.
namespace gable::detail::gpu {

GABLE_KERNEL(finish, NearestArguments, most_finishing_threads, 2) {
  const NearestJob& job = args.job;
  const int64_t i = args.shares ? blockIdx.x : int64_t{blockIdx.x} * (blockDim.x / warp_size) + warp_id();
  if (i >= job.count) return;
  const float* const scores = job.scores + i * job.groups;
  float bar = op::highest<float>();
  Candidate limit{~uint64_t{0}, job.point_count};
  if (job.is_scored()) {
    float score;
    if constexpr (held > 0) {
      score = kth_score<larger(held, 1)>(scores, job.groups, job.k, args.enough);
    } else {
      score = job.best_scores[i * job.k + job.k - 1];
    }
    bar = job.margin.bar_for(score, job.squares[i]);
    const double reach = 1.001 * job.margin.reach_of(score, job.squares[i]) / job.rough_scale<T>();
    if (reach > 0x1p-1000 && reach < op::highest<double>())
      limit.key = order_key(is_same<T, float> ? reach * reach : reach, false);
  }
  search_exactly(args, i, scores, bar, limit);
}

}  // namespace gable::detail::gpu
