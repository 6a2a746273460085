#pragma once

#include "gpu/kernels/items/team.cuh"

// The secular equation 1 + Σ zᵢ² / (pᵢ - x) = 0, whose roots lie between its poles p. For singular values, the poles
// and the roots are squares. A root is kept as its offset from the nearer pole, so that its distance from each is
// accurate.
//
// Further parameter: singular.
namespace gable::detail::gpu {

/// From the pole of the value `origin` to that of the value `pole`.
__device__ inline Real gap(Real pole, Real origin) {
  return singular ? (pole - origin) * (pole + origin) : pole - origin;
}

/// The columns that one merge joins: those of its two halves.
struct Merge {
  __device__ Merge(int column, int level, int n)
      : first(column & -(2 << level)), middle(first + (1 << level)), end(smaller(first + (2 << level), n)) {}
  __device__ bool happens() const { return middle < end; }

  int first, middle, end;
};

struct alignas(2 * sizeof(Real)) Pole {
  Real value, weight;
};

struct alignas(2 * sizeof(Real)) Root {
  Real origin, offset;

  __device__ Real distance_to(Real pole) const { return gap(pole, origin) - offset; }
};

/// Root `j`, where the poles ascend, their weights are z², and those add up to `total`. Each step keeps the nearer
/// pole's term as it is, and stands one pole and a constant in for all the others that match their first two
/// derivatives. That converges cubically, and bisection keeps it inside the root's interval.
__device__ inline Root find_root(const Pole* poles, int count, int j, Real total) {
  constexpr Real epsilon = epsilon_of<Real>, last_step = is_same<Real, float> ? 0x1p-9 : 0x1p-19;
  const bool last = j == count - 1;
  const Real width = last ? total : gap(poles[j + 1].value, poles[j].value);
  int nearer = j;
  // All that follows is mirrored where the root lies before its pole.
  Real sign = 1, distance = last ? width : width / 2, low = 0, high = distance;
#pragma unroll 1
  for (int step = 0; step < 100; ++step) {
    const Root root{poles[nearer].value, sign * distance};
    Real rest = 1, size = 1, slope = 0, bend = 0;
#pragma unroll 4
    for (int t = 0; t < count; ++t) {
      const Pole pole = poles[t];
      const Real inverse = quick_reciprocal(root.distance_to(pole.value)), ratio = root.offset * inverse;
      Real term = t == nearer ? 0 : pole.weight * inverse;
      rest += term;
      size += fabs(term);
      slope += term *= ratio;
      bend += term * ratio;
    }
    const Real own = poles[nearer].weight * quick_reciprocal(distance);
    bend = fabs(slope) > negligible_squares<Real> ? bend * quick_reciprocal(slope) : 0;
    rest *= sign;
    slope *= sign;

    const Real room = fmax(1 + bend, epsilon), value = rest - own;
    const Real a = slope - rest * bend, b = rest * room - slope + own * bend, c = own * room;
    const Real radical = quick_root(fabs(b * b + 4 * a * c) + negligible_squares<Real>);
    const Real factor = (b > 0 ? 2 * c : radical - b) * quick_reciprocal(b > 0 ? b + radical : 2 * a);
    Real next = distance * factor;
    const bool close = fabs(factor - 1) <= last_step;
    if (close || fabs(value) <= epsilon * (size + own) || high - low <= epsilon * high) {
      return {root.origin, close ? sign * next : root.offset};
    }
    if (step == 0 && !last && value < 0) {
      ++nearer;
      sign = -1;
      next = width - next;
    } else {
      (value > 0 ? high : low) = distance;
    }
    const Real halfway = low == 0 ? high / 16 : high > 4 * low ? quick_root(low) * quick_root(high) : (low + high) / 2;
    distance = next > low && next < high && step < 30 ? next : halfway;
  }
  return {poles[nearer].value, sign * distance};
}

}  // namespace gable::detail::gpu
