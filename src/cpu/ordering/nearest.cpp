// The search for neighbours. Highway compiles this file once for each instruction set.
#include "families/nearest.hpp"

#include <gable/detail/parallel.hpp>

#include <algorithm>
#include <vector>

#include "cpu/simd_targets.hpp"
#include "portable/order_key.hpp"
#include "tuning/table.hpp"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/ordering/nearest.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gable::detail::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr int64_t lanes = PlainPacking::lanes;

/// Of the queries [first, last) against the groups of one tile. Four queries meet two vectors of points at a time.
template <bool IsExpanded>
void score_tile(const NearestJob& job, int64_t first, int64_t last, int64_t tile) {
  constexpr int height = 4;
  const hn::CappedTag<float, lanes> d;
  const int64_t dims = job.dims;
  for (int64_t top = first; top < last; top += height) {
    const float* const queries = static_cast<const float*>(job.packed_queries) + top * dims;
    for (int64_t lane = 0; lane < lanes && tile * lanes + lane < job.groups; lane += hn::Lanes(d)) {
      hn::Vec<decltype(d)> least[height], sums[height][2];
      for (auto& each : least) each = hn::Set(d, HUGE_VALF);
      for (int64_t member = tile * job.group; member < (tile + 1) * job.group; member += 2) {
        const float* const points = static_cast<const float*>(job.packed_points) + member * dims * lanes + lane;
#pragma GCC unroll 8
        for (int e = 0; e < 2 * height; ++e)
          sums[e / 2][e % 2] =
              IsExpanded ? hn::LoadU(d, job.point_squares + (member + e % 2) * lanes + lane) : hn::Zero(d);
        for (int64_t j = 0; j < dims; ++j) {
#pragma GCC unroll 8
          for (int e = 0; e < 2 * height; ++e) {
            const auto p = hn::LoadU(d, points + (e % 2 * dims + j) * lanes), q = hn::Set(d, queries[e / 2 * dims + j]);
            auto& sum = sums[e / 2][e % 2];
            sum = IsExpanded ? hn::NegMulAdd(q, p, sum) : hn::MulAdd(hn::Sub(q, p), hn::Sub(q, p), sum);
          }
        }
#pragma GCC unroll 8
        for (int e = 0; e < 2 * height; ++e)
          least[e / 2] = hn::IfThenElse(hn::Lt(sums[e / 2][e % 2], least[e / 2]), sums[e / 2][e % 2], least[e / 2]);
      }
      for (int i = 0; i < height && top + i < last; ++i)
        hn::StoreU(least[i], d, job.scores + (top + i) * job.groups + tile * lanes + lane);
    }
  }
}

void score_queries(const NearestJob& job, int64_t first, int64_t last, int64_t tile) {
  job.margin.is_expanded ? score_tile<true>(job, first, last, tile) : score_tile<false>(job, first, last, tile);
}

template <class T>
HWY_INLINE double exact_remoteness(const T* query, const T* point, int64_t dims) {
  const auto term = [&](int64_t j) { return squared_magnitude(static_cast<double>(query[j]) - point[j]); };
  double sums[8] = {}, total = 0;
  int64_t j = 0;
  for (; j + 8 <= dims; j += 8) {
    for (int e = 0; e < 8; ++e) sums[e] += term(j + e);
  }
  for (; j < dims; ++j) total += term(j);
  total += ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
  return remoteness(total, query, point, dims);
}

template <class T>
void finish_as(const NearestJob& job, int64_t first, int64_t last) {
  std::vector<std::pair<uint64_t, int64_t>> found(2 * job.k + 2);
  for (int64_t i = first; i < last; ++i) {
    const T* const query = job.query<T>(i);
    const float bar = job.bar(i);
    int64_t count = 0;
    std::pair<uint64_t, int64_t> limit{UINT64_MAX, INT64_MAX};
    for (int64_t group = 0; group < job.groups; ++group) {
      if (job.best_scores != nullptr && job.scores[i * job.groups + group] > bar) continue;
      for (int64_t row = group * job.group; row < std::min((group + 1) * job.group, job.point_count); ++row) {
        found[count] = {order_key(exact_remoteness(query, job.point<T>(row), job.dims), false), row};
        if (!(found[count] < limit) || ++count < std::ssize(found)) continue;
        std::nth_element(found.begin(), found.begin() + job.k - 1, found.end());
        limit = found[(count = job.k) - 1];
      }
    }
    std::sort(found.begin(), found.begin() + count);
    for (int64_t j = 0, at = job.row_of(i) * job.k; j < job.k; ++j) {
      static_cast<T*>(job.distances)[at + j] = distance_from<T>(number_of_key<double>(found[j].first, false));
      job.neighbours[at + j] = found[j].second;
    }
  }
}

void finish_queries(DType type, const NearestJob& job, int64_t first, int64_t last) {
  type == DType::float32 ? finish_as<float>(job, first, last) : finish_as<double>(job, first, last);
}

}  // namespace
}  // namespace gable::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gable::detail::cpu {
namespace {

HWY_EXPORT(score_queries);
HWY_EXPORT(finish_queries);

template <class T>
void pack_queries(const NearestJob& job, int64_t first, int64_t last) {
  const T scale = job.rough_scale<T>();
  for (int64_t i = first; i < last; ++i) {
    float* const to = static_cast<float*>(job.packed_queries) + i * job.dims;
    for (int64_t j = 0; j < job.dims; ++j) to[j] = i < job.count ? job.rough(job.query<T>(i), j, scale) : 0;
    double square = 0;
    for (int64_t j = 0; j < job.dims; ++j) square += to[j] * to[j];
    job.squares[i] = static_cast<float>(square);
  }
}

struct CpuNearest final : NearestRoutines {
  Packing pack_points(const Call& call, DType type, NearestJob& job) const override {
    // The points that a tile's queries all pass over stay in the second cache.
    job.group = round_up(std::clamp<int64_t>(job.group, 1, std::max<int64_t>(2048 / job.dims, 8)), 2);
    job.groups = round_up(ceil_div(job.point_count, job.group), PlainPacking::lanes);
    job.margin = plain_margin(job.dims, job.dims > call.tuning().nearest.most_plain_dims);
    const int64_t places = job.groups * job.group;
    Packing packing{call.scratch(4 * places * job.dims), call.scratch(4 * places), 4 * job.dims};
    job.packed_points = packing.points.data();
    job.point_squares = static_cast<float*>(packing.squares.data());
    parallel_ranges(places, 1024, [&](int64_t first, int64_t last) {
      for (int64_t place = first; place < last; ++place)
        type == DType::float32 ? PlainPacking::pack<float>(job, place) : PlainPacking::pack<double>(job, place);
    });
    return packing;
  }

  void score(const Call& /*call*/, DType type, const NearestJob& job) const override {
    parallel_ranges(round_up(job.count, 4), 512, [&](int64_t first, int64_t last) {
      type == DType::float32 ? pack_queries<float>(job, first, last) : pack_queries<double>(job, first, last);
    });
    constexpr int64_t band = 256;
    const int64_t tiles = job.groups / PlainPacking::lanes, bands = ceil_div(job.count, band);
    parallel_for(tiles * bands, [&](int64_t task) {
      const int64_t first = task % bands * band;
      HWY_DYNAMIC_DISPATCH(score_queries)(job, first, std::min(first + band, job.count), task / bands);
    });
  }

  void finish(const Call& /*call*/, DType type, const NearestJob& job) const override {
    parallel_ranges(job.count, ceil_div(65536, job.k * job.group * job.dims + job.groups),
                    [&](int64_t first, int64_t last) {
                      HWY_DYNAMIC_DISPATCH(finish_queries)
                      (type, job, first, last);
                    });
  }
};

const Provide<NearestRoutines, CpuNearest> provide_cpu_nearest;

}  // namespace
}  // namespace gable::detail::cpu
#endif
