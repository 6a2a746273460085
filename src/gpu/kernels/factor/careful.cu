// A `CarefulSolve` of each small item that the screen doubts. A block is one warp, which reads a status in each lane
// and then takes the doubtful items among those in turn, in shared memory.
//
// Parameter: T.
#include "portable/careful_solve.hpp"

namespace gable::detail::gpu {

struct Warp {
  static constexpr int size = warp_size;
  __device__ static void sync() { sync_warp(); }
  int rank;
};

GABLE_KERNEL(settle_doubts, Systems, warp_size) {
  CarefulWorkspace<T>& workspace = *dynamic_shared<CarefulWorkspace<T>>();
  for (int64_t first = int64_t{blockIdx.x} * warp_size; first < args.count; first += int64_t{gridDim.x} * warp_size) {
    const int64_t own = first + lane_id();
    for (uint64_t left = ballot(own < args.count && args.status[own] == Verdict::doubtful); left != 0;
         left &= left - 1) {
      const int64_t item = first + __ffsll(static_cast<long long>(left)) - 1;
      const Verdict verdict = CarefulSolve<T, Warp>(args, item, workspace, {lane_id()}).run();
      if (item == own) args.report(item, verdict);
    }
  }
}

}  // namespace gable::detail::gpu
