#pragma once

#include "portable/arithmetic.hpp"
#include "portable/numbers.hpp"

// The search for neighbours has two stages. The first gives each query a rough score against each group of consecutive
// points: the least of its points', in low precision, from centred coordinates. The k-th best score bounds
// the k-th distance. The second takes exact distances to every group that rounding may have kept behind that bound.
namespace gable::detail {

/// How far a rough score may be from the truth.
struct ScoreMargin {
  /// Whether a score is |p|²/2 − q·p, and not |q − p|².
  bool is_expanded;
  float rounding, underflow;  ///< of the length of a point: relative, and absolute
  float summing;              ///< relative error of a score's terms

  /// A bound on the distance to any point that is as near as one of this `score`, both true and as it is rounded.
  /// `square` is the query's |q|². Each distance is within the two roundings of the rough one, and |p| is at most |q|
  /// plus the distance.
  GABLE_PORTABLE float reach_of(float score, float square) const {
    const float moved = 2 * (rounding * op::math::sqrt(square) + underflow),
                seen = is_expanded ? 2 * score + square : score;
    const float rough = op::math::sqrt(((seen < 0 ? 0 : seen) + lost(square)) * stretch());
    return (rough * (1 + rounding) + 2 * moved) * (1 + 1.01F * rounding);
  }
  /// No such point has a higher score than this.
  GABLE_PORTABLE float bar_for(float score, float square) const {
    const float reach = reach_of(score, square), bar = reach * reach * stretch() + lost(square);
    return is_expanded ? (bar - square) / 2 : bar;
  }

  GABLE_PORTABLE float lost(float square) const { return is_expanded ? 8 * summing * square : 1e-30F; }
  GABLE_PORTABLE float stretch() const { return 1 + 2.5F * summing; }
};

/// Queries and points are contiguous rows of float or double.
struct NearestJob {
  const void *queries, *points;
  const void *centre, *spread;  ///< the points' mean, and how far any coordinate is from it; or null
  int64_t point_count;
  int64_t dims;
  int k;
  void* distances;
  int64_t* neighbours;

  // The back end sets these.
  int64_t group, groups;
  ScoreMargin margin;
  void* packed_points;
  float* point_squares;  ///< halved

  // The queries in hand: `count` from `first` on, of those that `rows` lists, or of all.
  const int64_t* rows;
  int64_t first, count;
  void* packed_queries;
  float *squares, *scores;
  const float* best_scores;  ///< k for each; null if there are fewer groups, or if the back end finds the bars

  /// The margin is no bound for sums of more terms.
  GABLE_PORTABLE bool is_scored() const { return groups > k && dims <= 1 << 20; }
  GABLE_PORTABLE int64_t row_of(int64_t i) const { return rows != nullptr ? rows[first + i] : first + i; }
  template <class T>
  GABLE_PORTABLE const T* query(int64_t i) const {
    return static_cast<const T*>(queries) + row_of(i) * dims;
  }
  template <class T>
  GABLE_PORTABLE const T* point(int64_t row) const {
    return static_cast<const T*>(points) + row * dims;
  }

  /// It leaves room in 16 bits for queries that lie 500 times as far out as the points.
  template <class T>
  GABLE_PORTABLE T rough_scale() const {
    const T reach = spread != nullptr ? *static_cast<const T*>(spread) : 0;
    return reach == 0 ? 1 : 128 / reach;
  }
  template <class T>
  GABLE_PORTABLE float rough(const T* row, int64_t j, T scale) const {
    return static_cast<float>((row[j] - static_cast<const T*>(centre)[j]) * scale);
  }

  /// A group whose score is above this holds none of the query's neighbours. It may be NaN.
  GABLE_PORTABLE float bar(int64_t i) const {
    return best_scores != nullptr ? margin.bar_for(best_scores[i * k + k - 1], squares[i]) : op::highest<float>();
  }
};

/// What points are ranked by, from the `sum` of the squares of their differences. For floats it is that sum. For
/// doubles it is the distance, which is taken again with a scale where the squares may have left the range.
template <class T>
GABLE_PORTABLE double remoteness(double sum, const T* query, const T* point, int64_t dims) {
  if constexpr (is_same<T, float>) return sum;
  if (!(sum < 0x1p-900 || sum > 0x1p1000)) return op::math::sqrt(sum);
  const double scale = sum < 1 ? 0x1p600 : 0x1p-600;
  sum = 0;
  for (int64_t j = 0; j < dims; ++j) sum += squared_magnitude((query[j] - point[j]) * scale);
  return op::math::sqrt(sum) / scale;
}

template <class T>
GABLE_PORTABLE T distance_from(double remoteness) {
  return static_cast<T>(is_same<T, float> ? op::math::sqrt(remoteness) : remoteness);
}

/// Points for the kernels that score in float: neighbouring lanes have neighbouring groups.
struct PlainPacking {
  static constexpr int lanes = 32;

  /// The point at a place in `point_squares`.
  GABLE_PORTABLE static int64_t point_at(int64_t place, int64_t group) {
    return (place / lanes / group * lanes + place % lanes) * group + place / lanes % group;
  }

  /// One that is past the end is infinitely far.
  template <class T>
  GABLE_PORTABLE static void pack(const NearestJob& job, int64_t place) {
    const int64_t row = point_at(place, job.group);
    float* const to = static_cast<float*>(job.packed_points) + place / lanes * job.dims * lanes + place % lanes;
    const T scale = job.rough_scale<T>();
    float square = row < job.point_count ? 0 : op::highest<float>();
    for (int64_t j = 0; j < job.dims; ++j) {
      const float x = to[j * lanes] = row < job.point_count    ? job.rough(job.point<T>(row), j, scale)
                                      : job.margin.is_expanded ? 0
                                                               : square;
      square += x * x;
    }
    job.point_squares[place] = square / 2;
  }
};

/// For coordinates in float.
GABLE_PORTABLE ScoreMargin plain_margin(int64_t dims, bool is_expanded) {
  return {is_expanded, 0x1p-22F, 1e-30F, static_cast<float>(dims + 16) * 0x1p-23F};
}

}  // namespace gable::detail
