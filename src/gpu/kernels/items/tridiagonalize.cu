// Householder's reduction of each Hermitian item to a real tridiagonal matrix (Martin, Reinsch and Wilkinson, 1968),
// divided as held_columns.cuh says. One pass over the columns makes a step's update and the next step's product. It
// reads A's lower triangle, and writes the reflectors, once.
#include "gpu/kernels/items/held_columns.cuh"

namespace gable::detail::gpu {

GABLE_KERNEL(condense, CondenseArguments, threads) {
  HeldColumns held(args);
  const int n = args.rows, i = team_rank();
  // The update that is due is A - v wᴴ - w vᴴ, and u is the next v.
  T *const u = held.vector(0), *const v = held.vector(1), *const w = held.vector(2), *const partial = held.vector(3);
  T* const next_product = held.vector(7) + 1;

  const auto reduce = [&](int64_t item, bool /*wanted*/) {
    Real* const diagonals = args.diagonals.of<Real>(item);
    const bool writes = held.member() == 0;
    T x = held.read<true>(item);
    v[i] = w[i] = T{};
#pragma unroll 1
    for (int k = 0;; ++k) {
      if (i == k && writes) diagonals[k] = real_part(x);
      if (k == n - 1) return;
      const Reflector<T> h = held.reflect(x, k + 1);
      u[i] = x;
      if (i == k + 1 && writes) diagonals[n + k] = h.beta;
      if (args.left.vectors != nullptr && writes && i > k && i < n) {
        (i == k + 1 ? args.left.tau<T>(item, k) : args.left.vector<T>(item, k)[i]) = i == k + 1 ? h.tau : x;
      }
      sync_team();

      const ColumnShares shares(held.held_before(k + 1), held.held_before(n));
      if (shares.own() < shares.count) {
        const int c = shares.first + shares.own(), j = held.index_of(c);
        partial[i] = conj(update_and_multiply(held.column(c), shares, k + 1, n, v, conj(w[j]), w, conj(v[j]), u));
      }
      sync_team();

      const bool inside = i > k && i < n;
      T product{}, next{};
      if constexpr (in_crew) {
        T* const exchange = held.exchange();
        if (i < shares.count) exchange[held.index_of(shares.first + i)] = shares.total(partial, i);
        if (inside && held.holds(k + 1)) exchange[team + i] = held.column(shares.first)[i];
        held.meet();
        if (inside) product = load<Cache::coherent>(exchange + i), next = load<Cache::coherent>(exchange + team + i);
      } else if (inside) {
        product = shares.total(partial, i - k - 1);
        next = held.column(k + 1)[i];
      }
      if (i == k + 1) *next_product = product;
      const Real along = reduce_team(real_part(conj(x) * product)) * (squared_magnitude(h.tau) / 2);
      const T own_w = h.tau * product - x * along, next_w = h.tau * *next_product - T(along);
      v[i] = x;
      w[i] = own_w;
      x = next - x * conj(next_w) - own_w;
    }
  };
  for_each_task(args.count, reduce, held.crew());
}

}  // namespace gable::detail::gpu
