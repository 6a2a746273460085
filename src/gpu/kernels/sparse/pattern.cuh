#pragma once

#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/sparse/arguments.hpp"

// What the kernels that analyse a pattern share. Its indices are of type Index.
namespace gable::detail::gpu {

/// Calls `visit(i)` for each i below `count`, spread over the grid.
template <class Visit>
__device__ inline void over_grid(int64_t count, const Visit& visit) {
  const int64_t all = int64_t{gridDim.x} * analysis_threads;
  for (int64_t i = int64_t{blockIdx.x} * analysis_threads + threadIdx.x; i < count; i += all) visit(i);
}

template <class Arguments>
__device__ inline int64_t offset_at(const Arguments& args, int64_t row) {
  return static_cast<const Index*>(args.offsets)[row];
}
template <class Arguments>
__device__ inline int64_t column_at(const Arguments& args, int64_t k) {
  return static_cast<const Index*>(args.columns)[k];
}

}  // namespace gable::detail::gpu
