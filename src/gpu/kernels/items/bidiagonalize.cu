// The reduction of each item to a real upper bidiagonal matrix (Golub and Kahan, 1965), divided as held_columns.cuh
// says. A step has one pass down the columns, which also makes the last step's updates, and one along the rows. It
// reads A, and writes the reflectors, once.
#include "gpu/kernels/items/held_columns.cuh"

namespace gable::detail::gpu {

/// Sums over a row's elements r beyond the superdiagonal: of |r|², and of y r̄.
struct RowSums {
  Real squares;
  T with_y;

  __device__ RowSums operator+(RowSums b) const { return {squares + b.squares, with_y + b.with_y}; }
};

/// Row `i` of the held columns from `first` to `end`, times `r`. Before `first`, `r` is zero up to a whole pack.
__device__ inline T multiply_row(const HeldColumns& held, int i, int first, int end, const T* r) {
  T sums[pack] = {};
  int c = first / pack * pack;
#pragma unroll 2
  for (; c + pack <= end; c += pack) {
    const Pack<T, pack> rs = load_pack<pack>(r + c);
#pragma unroll
    for (int e = 0; e < pack; ++e) accumulate(sums[e], held.column(c + e)[i], rs[e]);
  }
#pragma unroll 1
  for (; c < end; ++c) accumulate(sums[0], held.column(c)[i], r[c]);
#pragma unroll
  for (int e = 1; e < pack; ++e) sums[0] += sums[e];
  return sums[0];
}

GABLE_KERNEL(condense, CondenseArguments, threads) {
  HeldColumns held(args);
  const int m = args.rows, n = args.diagonals.n, i = team_rank(), end = held.held_before(n);
  // The updates that are due are A - due_u y - g vᴴ, and u is the next due_u. Thread i has column i's y, v and r.
  T *const u = held.vector(0), *const due_u = held.vector(1), *const g = held.vector(2);
  T *const y = held.vector(3), *const v = held.vector(4), *const r = held.vector(5), *const partial = held.vector(6);
  T* const next_head = held.vector(7) + 1;

  const auto reduce = [&](int64_t item, bool /*wanted*/) {
    Real* const diagonals = args.diagonals.of<Real>(item);
    const bool writes = held.member() == 0, keeps = args.left.vectors != nullptr;
    T x = held.read<false>(item);
    due_u[i] = g[i] = y[i] = v[i] = T{};
#pragma unroll 1
    for (int k = 0;; ++k) {
      const Reflector<T> left = held.reflect(x, k);
      u[i] = x;
      if (i == k && writes) diagonals[k] = left.beta;
      if (keeps && writes && i >= k && i < m) {
        (i == k ? args.left.tau<T>(item, k) : args.left.vector<T>(item, k)[i]) = i == k ? left.tau : x;
      }
      if (k == n - 1) return;
      sync_team();

      const ColumnShares shares(held.held_before(k + 1), end);
      if (shares.own() < shares.count) {
        const int c = shares.first + shares.own();
        partial[i] = update_and_multiply(held.column(c), shares, k, m, due_u, y[c], g, conj(v[c]), u);
      }
      sync_team();

      const int j = held.index_of(i);
      T own_y{}, own_r{};
      if (i >= shares.first && i < end) {
        own_y = conj(left.tau) * shares.total(partial, i - shares.first);
        own_r = conj(held.column(i)[k] - own_y);
      }
      if (j == k + 1) *next_head = own_r, own_r = T{};
      y[i] = own_y;
      r[i] = own_r;
      RowSums sums = reduce_team(RowSums{squared_magnitude(own_r), own_y * own_r});

      const bool inside = i > k && i < m;
      T product = inside ? multiply_row(held, i, shares.first, end, r) - x * sums.with_y : T{};
      T next = inside && held.holds(k + 1) ? held.column(shares.first)[i] - x * y[shares.first] : T{};
      T head = held.holds(k + 1) ? *next_head : T{};
      if constexpr (in_crew) {
        // Row 0 is never inside, so its place carries what is not a row's.
        T *const exchange = held.exchange(), *const last = exchange + held.crew() * team;
        exchange[held.member() * team + i] = i == 0 ? T(sums.squares) : product;
        if (held.holds(k + 1)) last[i] = i == 0 ? head : next;
        held.meet();
        head = load<Cache::coherent>(last);
        next = inside ? load<Cache::coherent>(last + i) : T{};
        product = T{};
        sums.squares = 0;
#pragma unroll 4
        for (const T* part = exchange; part < last; part += team) {
          sums.squares += real_part(load<Cache::coherent>(part));
          if (inside) product += load<Cache::coherent>(part + i);
        }
      }

      const Reflector<T> right = reflector(head, sums.squares);
      const T own_v = j == k + 1 ? T(1) : own_r * right.scale, own_g = right.tau * (next + right.scale * product);
      if (j == k + 1) diagonals[n + k] = right.beta;
      if (keeps && j > k && j < n) {
        (j == k + 1 ? args.right.tau<T>(item, k) : args.right.vector<T>(item, k)[j]) = j == k + 1 ? right.tau : own_v;
      }
      v[i] = own_v;
      g[i] = own_g;
      due_u[i] = x;
      x = next - own_g;
    }
  };
  for_each_task(args.count, reduce, held.crew());
}

}  // namespace gable::detail::gpu
