#pragma once

#include "portable/substitution.hpp"
#include "portable/systems.hpp"

namespace gable::detail {

/// What LAPACK's getrf made of the matrices `a`.
struct VendorLu {
  StridedItems a;
  void* factors;  ///< contiguous and column-major
  int32_t* swaps;
  int64_t count, n;
};

/// Factors an item again, column by column and with true divisions. A `Team` has a `rank`, a `size` and `sync`.
template <class T, class Team>
GABLE_PORTABLE void factor_plainly(const VendorLu& lu, int64_t item, Team team) {
  const int64_t n = lu.n;
  T* const f = static_cast<T*>(lu.factors) + item * n * n;
  for (int64_t e = team.rank; e < n * n; e += team.size) f[e] = lu.a.at<T>(item, e % n, e / n);
  team.sync();
  for (int64_t k = 0; k < n; ++k) {
    T* const column = f + k * n;
    int64_t best = k;
    for (int64_t i = k + 1; i < n; ++i) best = taxicab(column[i]) > taxicab(column[best]) ? i : best;
    const T pivot = column[best];
    team.sync();
    if (team.rank == 0) lu.swaps[item * n + k] = static_cast<int32_t>(best + 1);
    for (int64_t j = team.rank; j < n; j += team.size) {
      const T rising = f[j * n + best];
      f[j * n + best] = f[j * n + k];
      f[j * n + k] = rising;
    }
    team.sync();
    for (int64_t i = k + 1 + team.rank; i < n && pivot != T{}; i += team.size) column[i] /= pivot;
    for (int64_t j = k + 1; j < n; ++j) {
      const T top = f[j * n + k];
      for (int64_t i = k + 1 + team.rank; i < n; i += team.size) f[j * n + i] -= column[i] * top;
    }
    team.sync();
  }
}

}  // namespace gable::detail
