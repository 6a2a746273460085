// The vectors of each tridiagonal or bidiagonal item, from the merges that secular.cu noted. Rows do not depend on each
// other, so a team takes `chunk` of them from the identity through all the merges, in shared memory, with a thread for
// each column. A merge's own vectors are computed where they are used. It reads the merges once for each chunk, and
// writes the vectors once.
//
// Further parameter: chunk, a power of two.
#include "gpu/kernels/items/secular.cuh"

namespace gable::detail::gpu {

constexpr int run = 16 / sizeof(Real);
constexpr int pitch = odd_pitch(chunk, sizeof(Real));

/// Makes this thread's column anew from those from `first` to `end`, in `Rows` of the chunk's rows, which start at `x`.
/// The left vectors also take column `between` away.
template <int Rows>
__device__ __forceinline__ void combine(Real* x, const Pole* poles, int first, int end, int between, Root root,
                                        Real scale) {
  Pack<Real, run> sums[Rows / run] = {};
  const bool survives = first < end;
  if (singular && survives && between >= 0) {
#pragma unroll
    for (int e = 0; e < Rows; ++e) sums[e / run][e % run] = -x[between * pitch + e];
  }
#pragma unroll 2
  for (int t = first; t < end; ++t) {
    const Pole pole = poles[t];
    const Real factor = pole.weight * quick_reciprocal(root.distance_to(pole.value));
#pragma unroll
    for (int p = 0; p < Rows / run; ++p) {
      const Pack<Real, run> source = load_pack<run>(x + t * pitch + p * run);
#pragma unroll
      for (int e = 0; e < run; ++e) sums[p][e] += factor * source[e];
    }
  }
  sync_team();
  if (!survives) return;
#pragma unroll
  for (int p = 0; p < Rows / run; ++p) {
#pragma unroll
    for (int e = 0; e < run; ++e) sums[p][e] *= scale;
    store_pack(x + team_rank() * pitch + p * run, sums[p]);
  }
}

/// A merge of fewer columns than the chunk has rows changes only as many rows.
template <int Rows = run, class... Arguments>
__device__ __forceinline__ void combine_rows(int rows, Arguments... arguments) {
  if constexpr (Rows < chunk) {
    if (rows > Rows) return combine_rows<2 * Rows>(rows, arguments...);
  }
  combine<Rows>(arguments...);
}

GABLE_KERNEL(make_vectors, VectorsArguments, threads) {
  const SecularArguments& found = args.found;
  const int n = found.diagonals.n, i = team_rank(), chunks = ceil_div(n, chunk), shares = (singular ? 2 : 1) * chunks;
  Real* const x = dynamic_shared<Real>() + own_team() * team * (pitch + 2);
  Pole* const poles = reinterpret_cast<Pole*>(x + team * pitch);

  for_each_task(found.count * shares, [&](int64_t task, bool /*wanted*/) {
    const int64_t item = task / shares;
    const int share = static_cast<int>(task - item * shares), top = share % chunks * chunk;
    const bool left = share >= chunks;
#pragma unroll
    for (int p = 0; p < chunk; p += run) store_pack(x + i * pitch + p, Pack<Real, run>{});
    if (i >= top && i < top + chunk) {
      x[i * pitch + i - top] = left && i == n - 1 ? copysign(Real(1), found.diagonals.of<Real>(item)[i]) : 1;
    }

#pragma unroll 1
    for (int level = 0; level < found.levels; ++level) {
      const Merge merge(i, level, n);
      const bool merges = i < n && merge.happens() && merge.first < top + chunk && merge.end > top;
      const Merged<Real>* const noted =
          static_cast<const Merged<Real>*>(found.merges) + (item * found.levels + level) * n;
      const Merged<Real> own = merges ? noted[i] : Merged<Real>{};
      poles[i] = {own.pole, left ? own.pole * own.weight : own.weight};
      sync_team();

      const int first_row = larger(merge.first, top) - top, row = first_row + i - merge.first;
#pragma unroll 1
      for (int r = 0; r < own.rotations && row < chunk; ++r) {
        const int column = noted[merge.first + r].rotated;
        const Merged<Real> turn = noted[column];
        if (left && turn.anchor == merge.middle - 1) continue;
        Real &kept = x[turn.anchor * pitch + row], &dropped = x[column * pitch + row];
        const Real sum = turn.origin * kept + turn.offset * dropped;
        dropped = turn.origin * dropped - turn.offset * kept;
        kept = sum;
      }
      sync_team();

      // Unless a rotation has mixed them, the other half's columns are zero in these rows.
      const bool one_half = (1 << level) >= chunk && own.rotations == 0;
      const int first = one_half && top >= merge.middle ? merge.middle : merge.first;
      const int end = own.weight == 0 ? first : one_half && top < merge.middle ? merge.middle : merge.end;
      combine_rows(2 << level, x + first_row / run * run, poles, first, end, left ? merge.middle - 1 : -1,
                   Root{own.origin, own.offset}, left ? own.left_scale : own.right_scale);
    }

    if (i >= n) return;
    const StridedItems& out = left ? args.left : args.right;
    T* to = &out.at<T>(item, top, found.ranks[item * n + i]);
#pragma unroll 2
    for (int p = 0; p < smaller(chunk, n - top); p += run) {
      const Pack<Real, run> rows = load_pack<run>(x + i * pitch + p);
#pragma unroll
      for (int e = 0; e < run; ++e, to += out.row) {
        if (top + p + e < n) *to = rows[e];
      }
    }
  });
}

}  // namespace gable::detail::gpu
