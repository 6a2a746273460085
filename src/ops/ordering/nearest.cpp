// The front of the search for neighbours. Queries go in batches, so that the scores in hand stay small.
#include "families/nearest.hpp"

#include <gable/ordering.hpp>

#include <algorithm>
#include <cmath>

#include "ops/operands.hpp"
#include "runtime/fail.hpp"
#include "tuning/table.hpp"

namespace gable::detail {
namespace {

constexpr std::int64_t most_neighbours = 1024;

/// Contiguous, and with a complex number as two coordinates. Points of no coordinates get one.
Storage real_rows(const Operand& a) {
  if (a.cols() == 0) return allocate_zeros(describe(real_type(a.type), 2, 1, a.rows(), 1), a.device);
  Storage rows = is_contiguous(a) && !a.conjugated ? Storage{a} : scratch_copy(a);
  Operand parts = describe(real_type(a.type), 2, 1, a.rows(), a.cols() * (is_complex(a.type) ? 2 : 1));
  parts.data = rows.operand.data, parts.block = rows.operand.block, parts.device = a.device, parts.memory = a.memory;
  parts.strides[row_axis] = parts.cols();
  rows.operand = parts;
  return rows;
}

/// Some evenly spaced rows. Any centre gives the same neighbours, and one near the mean gives them as quickly.
Operand sample_of(Operand rows) {
  constexpr std::int64_t enough = 512;
  const std::int64_t step = std::max<std::int64_t>(rows.rows() / enough, 1) | 1;
  rows.shape[row_axis] = ceil_div(rows.rows(), step);
  rows.strides[row_axis] *= step;
  return rows;
}

void check_search(const Operand& queries, const Operand& points, std::int64_t k) {
  if (queries.type != points.type || (!is_real(points.type) && !is_complex(points.type)))
    fail<ArgumentError>("nearest: needs one of float32, float64 and the complex types, not {} and {}",
                        name_of(queries.type), name_of(points.type));
  common_device("nearest", {queries.device, points.device});
  if (queries.rank != 2 || points.rank != 2 || queries.cols() != points.cols())
    fail<ShapeError>("nearest: the queries are {} and the points {}, but need as many columns", shape_text(queries),
                     shape_text(points));
  if (k < 0 || k > std::min(points.rows(), most_neighbours))
    fail<ArgumentError>("nearest: k is {}, but there are {} points, and the limit is {}", k, points.rows(),
                        most_neighbours);
}

}  // namespace

ValuesAndIndices nearest(const Operand& given_queries, const Operand& given_points, std::int64_t k) {
  check_search(given_queries, given_points, k);
  const Device device = given_points.device;
  const DType type = real_type(given_points.type);
  ValuesAndIndices found{allocate(describe(type, 2, 1, given_queries.rows(), k), device),
                         allocate(describe(DType::int64, 2, 1, given_queries.rows(), k), device)};
  if (found.values.operand.empty()) return found;
  const Call call(
      "nearest", device,
      given_queries.bytes() + given_points.bytes() + found.values.operand.bytes() + found.indices.operand.bytes());
  call.require_waitable();
  const Storage queries = real_rows(given_queries), points = real_rows(given_points);
  const auto& tuned = call.tuning().nearest;
  const auto& routines = call.routines<NearestRoutines>();
  NearestJob job{queries.operand.data,
                 points.operand.data,
                 nullptr,
                 nullptr,
                 points.operand.rows(),
                 points.operand.cols(),
                 static_cast<int>(k),
                 found.values.operand.data,
                 static_cast<std::int64_t*>(found.indices.operand.data)};
  job.count = queries.operand.rows();
  if (routines.try_directly(call, type, job)) return found;

  Term centre, spread;
  if (routines.needs_centre(call, type, job)) {
    centre = reduce(Reducer::mean, leaf(sample_of(points.operand)), reduced_axes(Per::col));
    spread = reduce(Reducer::max, apply(Op::abs, apply(Op::subtract, leaf(points.operand), centre)), all_axes);
    job.centre = stored(centre).data;
    job.spread = stored(spread).data;
  }
  // This balances the scores of all groups against the exact distances to k of them.
  job.group = std::llround(
      std::sqrt(static_cast<double>(tuned.score_cost * job.point_count) / static_cast<double>(k * job.dims)));
  job.group = std::min(job.group, job.point_count / (4 * k));
  const NearestRoutines::Packing packing = routines.pack_points(call, type, job);
  const Storage unsettled = routines.settle_clear_queries(call, type, job);
  job.rows = static_cast<const std::int64_t*>(unsettled.operand.data);
  const std::int64_t count = unsettled.operand.type == DType::int64 ? unsettled.operand.size() : job.count;
  if (count == 0) return found;

  const std::int64_t batch =
      NearestRoutines::batch_within(tuned.scratch_bytes, count, 4 * job.groups + packing.query_bytes + 12 * k);
  const Buffer packed = call.scratch(batch * packing.query_bytes), squares = call.scratch(batch * sizeof(float));
  const Storage scores = allocate_scratch(describe(DType::float32, 2, 1, std::min(batch, count), job.groups), device);
  job.packed_queries = packed.data();
  job.squares = static_cast<float*>(squares.data());
  job.scores = static_cast<float*>(scores.operand.data);
  for (; job.first < count; job.first += batch) {
    job.count = std::min(batch, count - job.first);
    Term best;
    if (job.is_scored()) routines.score(call, type, job);
    if (job.is_scored() && !routines.finds_bars(call, job)) {
      const Operand some = slice("nearest", scores.operand, row_axis, 0, job.count);
      best = k == 1 ? reduce(Reducer::min, leaf(some), reduced_axes(Per::row))
                    : leaf(order_lines(some, {"nearest", Per::row, Order::ascending, k, true, true}).values);
    }
    job.best_scores = best ? static_cast<const float*>(stored(best).data) : nullptr;
    routines.finish(call, type, job);
  }
  return found;
}

}  // namespace gable::detail
