// Left-looking Householder QR of each item, divided as reflect.cuh says. A team takes panel after panel: it applies the
// earlier reflectors, and then makes the panel's own, with one barrier for each. It reads A and writes R once, and
// reads the reflectors once for each later panel.
//
// Further parameter: several_panels.
#include "gpu/kernels/items/reflect.cuh"
#include "portable/small/householder.hpp"

namespace gable::detail::gpu {

/// The lanes that make a reflector.
constexpr int makers = smaller(team, warp_size);

/// Turns the column in `v` into the vector of the reflector for its rows from `k` on, and also writes that to `kept`.
__device__ inline Reflector<T> make_reflector(T* v, int k, T* kept, int rows) {
  const int own = team_rank() % makers;
  Real tail = 0;
#pragma unroll
  for (int i = own; i - own < height; i += makers) tail += i > k && i < height ? squared_magnitude(v[i]) : 0;
  const Reflector<T> h = reflector(v[k], reduce_lanes<makers>(tail));
  sync_warp();
#pragma unroll
  for (int i = own; i - own < height; i += makers) {
    if (i >= height) continue;
    const T element = v[i] = i > k ? v[i] * h.scale : T(Real(i == k));
    if (i > k && i < rows) kept[i] = element;
  }
  return h;
}

GABLE_KERNEL(qr, QrArguments, threads) {
  const Reflectors& reflectors = args.reflectors;
  T *const vectors = staged_vectors(), *const taus = vectors + stage * height;
  for_each_task(args.count * args.cut.parts, [&](int64_t piece, bool wanted) {
    const int64_t item = piece / args.cut.parts, part = piece - item * args.cut.parts, top = part * args.cut.rows;
    const int rows = args.cut.rows_of(part);
    const bool keeps = wanted && reflectors.vectors != nullptr;
    const int64_t set = args.reuses ? int64_t{blockIdx.x} * teams + own_team() : piece;
    int first_bad = args.cols;
#pragma unroll 1
    for (int start = 0; start < args.all_cols; start += panel) {
      ColumnGroup group(start);
      Real unscale[columns], betas[columns] = {};
#pragma unroll
      for (int c = 0; c < columns; ++c) {
        const int j = group.first + c;
        const bool own = j < args.cols;
        const StridedItems& source = own ? args.a : args.beside;
        group.read(c, &source.at<T>(item, top, own ? j : j - args.cols), source.row, j < args.all_cols ? rows : 0);
      }
#pragma unroll
      for (int c = 0; c < columns; ++c) {
        Real peak = 0;
        group.for_each_row(c, [&](T& x, int) { peak = fmax(peak, largest_part(x)); });
        const Real scale = scale_for(reduce_lanes<lanes>(peak, Greatest()));
        const bool conjugates = args.conjugated && group.first + c < args.cols;
        group.for_each_row(c, [&](T& x, int) { x = conj_if(conjugates, x) * scale; });
        unscale[c] = scale_for(scale);
      }
      if constexpr (several_panels) {
        group.reflect_by<true>(reflectors, set, smaller(start, reflectors.count), wanted ? rows : 0);
        sync_team();
      }

#pragma unroll 1
      for (int k = start; k < smaller(start + panel, reflectors.count); ++k) {
        T* const v = vectors + k % 2 * height;
        const int owner = (k - start) / columns * lanes;
        if (owner / makers == team_rank() / makers) {
#pragma unroll
          for (int c = 0; c < columns; ++c) {
            if (group.first + c != k) continue;
#pragma unroll
            for (int p = 0; p < packs; ++p) store_pack(v + ColumnGroup::row_of(p), group.x[c][p]);
          }
          sync_warp();
          const Reflector<T> h = make_reflector(v, k, reflectors.vector<T>(set, k), keeps ? rows : 0);
#pragma unroll
          for (int c = 0; c < columns; ++c) betas[c] = group.first + c == k ? h.beta : betas[c];
          if (team_rank() == owner) taus[k % 2] = h.tau;
          if (team_rank() == owner && keeps) reflectors.tau<T>(set, k) = h.tau;
        }
        sync_team();
        const int warp_end = start + (team_rank() / makers + 1) * (makers / lanes) * columns;
        if (k + 1 < warp_end) group.reflect(v, conj(taus[k % 2]), k, k);
      }

#pragma unroll
      for (int c = 0; c < columns; ++c) {
        const int j = group.first + c, diagonal = j < reflectors.count ? j : height;
        const int above = smaller(j, reflectors.count);
        const T pivot = betas[c] * unscale[c];
        Real poison = 0;
        group.for_each_row(c, [&](T& x, int i) {
          x = i < above ? x * unscale[c] : i == diagonal ? pivot : T{};
          poison += nan_unless_finite(x);
        });
        if (poison != 0 || (diagonal < height && pivot == T{})) first_bad = smaller(first_bad, j);
        group.write(c, &args.r.at<T>(item, part * args.r_rows, j), args.r.row,
                    j < args.all_cols && wanted ? args.r_rows : 0);
      }
    }
    first_bad = reduce_team(first_bad, [](int a, int b) { return smaller(a, b); });
    if (team_rank() == 0 && wanted && args.status != nullptr)
      args.status[item] = first_bad == args.cols ? 0 : first_bad + 1;
  });
}

}  // namespace gable::detail::gpu
