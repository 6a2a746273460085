// The eigenvalues of each tridiagonal item, or the singular values of each bidiagonal one, by divide and conquer
// (Cuppen, 1981; Gu and Eisenstat, 1995), with a thread for each column. Halves of 1, 2, 4, … columns merge in place. A
// merge needs only the first and the last row of its halves' vectors, so this takes O(n²) work, and notes what
// vectors.cu needs to make the other rows.
//
// A bidiagonal half has one row fewer than columns, unless it ends the item, and so its last column holds a null
// vector. The row between the halves goes with the first half's.
#include "gpu/kernels/items/secular.cuh"

namespace gable::detail::gpu {

/// A vector's first and last element.
struct alignas(2 * sizeof(Real)) Ends {
  Real first, last;
};

/// What a team shares. A merge uses the places of its own columns.
struct Workspace {
  // By column.
  Real keys[team], z[team];
  Ends ends[team];
  Root turns[team];   ///< the cosine and sine of a rotation
  short place[team];  ///< among the poles that are left, or -1
  short anchor[team];
  // In ascending order.
  short sorted[team], rotated[team];
  Pole poles[team];
  Root roots[team];
  Ends pole_ends[team];
  // At the merge's first column.
  short survivors[team], rotations[team];
};

static_assert(sizeof(Workspace) == team * secular_bytes(sizeof(Real)));

/// The place of `key`, which is that of column `own`, among the keys from `first` to `end`.
__device__ inline int rank_of(const Real* keys, int first, int end, Real key, int own) {
  int rank = 0;
#pragma unroll 4
  for (int j = first; j < end; ++j) rank += keys[j] < key || (keys[j] == key && j < own);
  return rank;
}

/// By one thread. It drops each column whose z is at most `least_weight`, and rotates each whose pole is within
/// `tolerance` of an earlier one's into that.
__device__ inline void deflate(Workspace& w, const Merge& merge, Real tolerance, Real least_weight) {
  int survivors = merge.first, rotations = merge.first, anchor = -1;
  Real anchor_pole = 0;
#pragma unroll 1
  for (int t = merge.first; t < merge.end; ++t) {
    const int column = w.sorted[t];
    const Real pole = singular ? fmax(w.keys[column], Real(0)) : w.keys[column], z = w.z[column];
    if (fabs(z) <= least_weight && !(singular && anchor < 0)) continue;
    if (anchor < 0 || pole - anchor_pole > tolerance) {
      w.place[column] = survivors++;
      anchor = column;
      anchor_pole = pole;
      continue;
    }
    const Real length = sqrt(w.z[anchor] * w.z[anchor] + z * z), c = w.z[anchor] / length, s = z / length;
    const Ends kept = w.ends[anchor], dropped = w.ends[column];
    w.z[anchor] = length;
    w.ends[anchor] = {c * kept.first + s * dropped.first, c * kept.last + s * dropped.last};
    w.ends[column] = {c * dropped.first - s * kept.first, c * dropped.last - s * kept.last};
    w.turns[column] = {c, s};
    w.anchor[column] = anchor;
    w.rotated[rotations++] = column;
  }
  w.survivors[merge.first] = survivors - merge.first;
  w.rotations[merge.first] = rotations - merge.first;
}

/// The z of pole `j` for which the roots that were found are exact. That makes the vectors orthogonal.
__device__ inline Real exact_weight(const Pole* poles, const Root* roots, int count, int j) {
  const Real own = poles[j].value;
  Real product = 1;
#pragma unroll 4
  for (int t = 0; t < count; ++t) {
    product *= roots[t].distance_to(own) * (t == j ? Real(-1) : quick_reciprocal(gap(own, poles[t].value)));
  }
  return sqrt(product);
}

/// Finds the scales of the vectors of `root`, and gives the right one's first and last row.
__device__ inline Ends measure_vectors(const Pole* poles, const Ends* pole_ends, int count, Root root,
                                       Merged<Real>& merged) {
  // With these factors the largest element is near 1.
  const Real right = fabs(root.offset), left = singular && root.origin > 0 ? right / root.origin : 1;
  Real right_squares = 0, left_squares = left * left, first = 0, last = 0;
#pragma unroll 4
  for (int t = 0; t < count; ++t) {
    const Pole pole = poles[t];
    const Ends ends = pole_ends[t];
    const Real element = pole.weight * quick_reciprocal(root.distance_to(pole.value)), scaled = element * right;
    right_squares += scaled * scaled;
    first += scaled * ends.first;
    last += scaled * ends.last;
    if (singular) left_squares += squared_magnitude(element * pole.value * left);
  }
  const Real shrink = 1 / sqrt(right_squares);
  merged.right_scale = right * shrink;
  if (singular) merged.left_scale = left / sqrt(left_squares);
  return {first * shrink, last * shrink};
}

GABLE_KERNEL(secular, SecularArguments, threads) {
  Workspace& w = dynamic_shared<Workspace>()[own_team()];
  const int n = args.diagonals.n, i = team_rank();

  for_each_task(args.count, [&](int64_t item, bool /*wanted*/) {
    const Real *const diagonal = args.diagonals.of<Real>(item), *const beside = diagonal + n;
    const Real d = i < n ? diagonal[i] : 0, after = i < n - 1 ? beside[i] : 0,
               before = i > 0 && i < n ? beside[i - 1] : 0;
    const Real peak = reduce_team(fmax(fabs(d), fabs(after)), Greatest()), scale = scale_for(peak);
    const Real tolerance = epsilon_of<Real> * fmax(peak * scale, Real(1));
    Real value = singular ? (i == n - 1 ? fabs(d) * scale : 0) : (d - fabs(before) - fabs(after)) * scale;
    Ends ends{1, 1};

#pragma unroll 1
    for (int level = 0; level < args.levels; ++level) {
      const Merge merge(i, level, n);
      const bool merges = i < n && merge.happens(), in_first = i < merge.middle;
      Real least_weight = tolerance;
      if (merges) {
        const Real link = beside[merge.middle - 1] * scale;
        const Real upper = singular ? diagonal[merge.middle - 1] * scale : sqrt(fabs(link));
        const Real lower = singular ? link : copysign(upper, link);
        if (!singular) least_weight = tolerance * quick_reciprocal(fmax(upper, tolerance));
        // The null vectors come first.
        const bool is_null = singular && (i == merge.middle - 1 || (i == merge.end - 1 && i < n - 1));
        w.keys[i] = !is_null ? value : in_first ? -2 : -1;
        w.z[i] = in_first ? upper * ends.last : lower * ends.first;
        w.ends[i] = {in_first ? ends.first : 0, in_first ? 0 : ends.last};
        w.place[i] = w.anchor[i] = w.rotated[i] = -1;
      }
      sync_team();
      if (merges) w.sorted[merge.first + rank_of(w.keys, merge.first, merge.end, w.keys[i], i)] = i;
      sync_team();
      if (merges && i == merge.first) deflate(w, merge, tolerance, least_weight);
      sync_team();

      const int place = merges ? w.place[i] : -1, count = merges ? w.survivors[merge.first] : 0;
      const bool survives = place >= 0;
      Real z = survives ? w.z[i] : 0;
      // The pole at 0 always stays. Where it has no weight, it gets a little, and its root counts as 0.
      const bool vanishes = singular && survives && fabs(z) < tolerance / 16;
      if (vanishes) z = tolerance / 16;
      if (merges) ends = w.ends[i];
      if (survives) w.poles[place] = {value, z * z}, w.pole_ends[place] = ends;
      sync_team();

      const Pole* const poles = w.poles + merge.first;
      Root root = merges && w.anchor[i] >= 0 ? w.turns[i] : Root{};
      if (survives) {
        Real total = 0;
#pragma unroll 1
        for (int t = 0; t < count && place - merge.first == count - 1; ++t) total += poles[t].weight;
        w.roots[place] = root = find_root(poles, count, place - merge.first, total);
      }
      sync_team();
      if (survives) z = copysign(exact_weight(poles, w.roots + merge.first, count, place - merge.first), z);
      sync_team();
      if (survives) w.poles[place].weight = z;
      sync_team();

      constexpr Real far = 0x1p40;
      Merged<Real> merged{survives ? value : far, z, root.origin, root.offset};
      if (survives) {
        ends = measure_vectors(poles, w.pole_ends + merge.first, count, root, merged);
        value = !singular ? root.origin + root.offset : vanishes ? 0 : sqrt(root.origin * root.origin + root.offset);
      }
      if (merges && args.merges != nullptr) {
        merged.anchor = w.anchor[i];
        merged.rotations = w.rotations[merge.first];
        merged.rotated = w.rotated[i];
        static_cast<Merged<Real>*>(args.merges)[(item * args.levels + level) * n + i] = merged;
      }
      sync_team();
    }

    w.keys[i] = singular ? -value : value;
    sync_team();
    if (i >= n) return;
    const int rank = rank_of(w.keys, 0, n, w.keys[i], i);
    static_cast<Real*>(args.values)[item * n + rank] = value * scale_for(scale) * beside[n - 1];
    if (args.merges != nullptr) args.ranks[item * n + i] = rank;
  });
}

}  // namespace gable::detail::gpu
