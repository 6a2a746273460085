#pragma once

#include <vector>

#include "families/lapack.hpp"
#include "gpu/factor/item_plan.hpp"
#include "gpu/kernels/items/arguments.hpp"
#include "runtime/operands/ranges.hpp"

// The launches that give each item a team of threads. Each is as the member of a family that it serves, for the
// operands that its `takes_` function accepts.
namespace gable::detail::gpu::items {

/// Of Cholesky, LU and their solves.
inline constexpr std::int64_t largest_order = 512;

/// Whether the items are so few that routines which spread each over the card end sooner. A team beats those for one
/// item up to the order `largest_alone`, and falls behind with the square of the order.
inline bool are_few(const Operand& a, std::int64_t largest_alone) {
  const auto order = static_cast<double>(std::min(a.rows(), a.cols()));
  return static_cast<double>(a.count()) * largest_alone * largest_alone < order * order;
}

inline int power_of_two(std::int64_t least) { return static_cast<int>(power_of_two_from(least)); }

/// Blocks of teams of `team` threads for `tasks`, each team with `team_bytes` of shared memory.
inline Grid grid_of_teams(const Call& call, std::int64_t tasks, int team, std::int64_t team_bytes) {
  const int threads = block_of_teams(team);
  return {std::min(ceil_div(tasks, threads / team), most_blocks(call)), threads,
          static_cast<std::size_t>(threads / team * team_bytes)};
}

Factors cholesky(const Call& call, const Operand& a);

bool takes_lu(const Call& call, const Operand& a);
void lu(const Call& call, const Operand& a, const Operand& factors, std::int32_t* permutation, std::int32_t* status);
bool takes_solve(const Call& call, const Operand& x);
void solve(const Call& call, DType type, const Systems& systems);
bool takes_substitution(const Call& call, const Operand& x);
void substitute(const Call& call, const Substitution& substitution);

/// Room for Householder reflectors.
struct StoredReflectors {
  /// For `pieces` sets of `count`, in vectors of `rows`. Unless they are `wanted`, it has no memory.
  StoredReflectors(const Call& call, DType type, std::int64_t pieces, std::int64_t count, std::int64_t rows, int shift,
                   bool wanted);

  Buffer memory;
  Reflectors reflectors;
};

/// x = H₀ H₁ … (given, 0; 0, I), for each part of `cut`. `given` may have no columns, or be the corner of `x`.
void reflect(const Call& call, const Reflectors& reflectors, const RowParts& cut, const Operand& given,
             const Operand& x);

/// The QR of items of any height. Tall ones are cut into parts, whose triangles are stacked and factored in turn: TSQR
/// (Demmel, Grigori, Hoemmen and Langou, 2012).
class Reflections {
 public:
  /// Unless it `keeps` the reflectors, it cannot `multiply`.
  Reflections(const Call& call, const Operand& a, const Operand& beside, bool keeps);

  /// `status` may be null.
  void factor(const Operand& r, std::int32_t* status) const;
  /// x = Q (given, 0; 0, I).
  void multiply(const Operand& given, const Operand& x) const;

 private:
  struct Level {
    RowParts cut;
    Grid grid;
    StoredReflectors stored;
  };

  const Call& call_;
  Operand a_, beside_;
  bool keeps_;
  std::vector<Level> levels_;
};

bool takes_qr(const Call& call, const Operand& a, Vectors q);
Factors qr(const Call& call, const Operand& a, Vectors q, const Operand& beside);

bool takes_eigh(const Call& call, const Operand& a);
Spectrum eigh(const Call& call, const Operand& a, Vectors vectors);
/// Whether `svd` takes the items, and they are not so tall that a QR should come first.
bool suits_bidiagonal(const Call& call, const Operand& a);
Spectrum svd(const Call& call, const Operand& a, Vectors vectors);

}  // namespace gable::detail::gpu::items
