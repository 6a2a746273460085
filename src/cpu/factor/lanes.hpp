#pragma once

#include "portable/small/lane_math.hpp"

namespace gable::detail {

/// A real number in each lane of the SIMD vector that every processor has, with what portable/small needs of it.
template <class Real>
struct Lanes {
  static constexpr int count = 16 / sizeof(Real);
  using Vector [[gnu::vector_size(16)]] = Real;
  using Mask = decltype(Vector{} < Vector{});

  Lanes() = default;
  Lanes(Real each) : all(each - Vector{}) {}
  static Lanes of(Vector all) { return __builtin_bit_cast(Lanes, all); }
  static Lanes of_bits(Mask bits) { return __builtin_bit_cast(Lanes, bits); }
  Mask bits() const { return __builtin_bit_cast(Mask, all); }

  friend Lanes operator-(Lanes a) { return of(-a.all); }
  friend Lanes operator+(Lanes a, Lanes b) { return of(a.all + b.all); }
  friend Lanes operator-(Lanes a, Lanes b) { return of(a.all - b.all); }
  friend Lanes operator*(Lanes a, Lanes b) { return of(a.all * b.all); }
  friend Lanes operator/(Lanes a, Lanes b) { return of(a.all / b.all); }
  Lanes& operator+=(Lanes b) { return *this = *this + b; }
  friend Mask operator<(Lanes a, Lanes b) { return a.all < b.all; }
  friend Mask operator==(Lanes a, Lanes b) { return a.all == b.all; }

  friend Lanes pick(Mask first, Lanes a, Lanes b) { return of_bits((first & a.bits()) | (~first & b.bits())); }
  friend Lanes greatest(Lanes a, Lanes b) { return of(a.all < b.all ? b.all : a.all); }
  friend Lanes absolute(Lanes x) { return of_bits(x.bits() & ~Lanes(-Real(0)).bits()); }
  friend Lanes with_sign_of(Lanes sign, Lanes x) {
    return of_bits(absolute(x).bits() | (sign.bits() & Lanes(-Real(0)).bits()));
  }
  friend Lanes square_root(Lanes x) {
    Vector roots;
    for (int i = 0; i < count; ++i) roots[i] = std::sqrt(x.all[i]);
    return of(roots);
  }
  friend Lanes scale_for(Lanes size) {
    for (int i = 0; i < count; ++i) size.all[i] = scale_for(size.all[i]);
    return size;
  }

  Vector all;
};

template <class Real>
struct LaneOf<Lanes<Real>> {
  using type = Real;
};

}  // namespace gable::detail
