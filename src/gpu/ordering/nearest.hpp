#pragma once

#include "families/nearest.hpp"
#include "gpu/kernels/nearest/arguments.hpp"
#include "tuning/table.hpp"

namespace gable::detail::gpu {

NearestMethod quickest_method(const Call& call, DType type, const NearestJob& job);

/// Whether rough scores may be taken in 16 bits.
bool has_halves(const Call& call, const NearestJob& job);
/// Whether single.cu takes them, and stores none.
bool streams_queries(const Call& call, const NearestJob& job);
/// Whether the queries are so few that fine scores stand in for rough ones, and the points are read only once.
bool streams_points(const Call& call, DType type, const NearestJob& job);

NearestArguments for_exact_stage(const Call& call, const NearestJob& job);
/// Of shared memory, for each warp.
std::size_t exact_stage_bytes(const Call& call, const NearestArguments& args);

void search_by_fine_scores(const Call& call, NearestJob job);
/// These stand for `pack_points` and `score` where the points are streamed.
NearestRoutines::Packing group_streamed_points(NearestJob& job);
void score_streamed_points(const Call& call, const NearestJob& job);

}  // namespace gable::detail::gpu
