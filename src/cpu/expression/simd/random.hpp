// portable/random.hpp's numbers, with the generator in vectors: compilers do not find its widening multiplications.
namespace gable::detail::cpu::HWY_NAMESPACE {

/// The generator's four words for a run of counters, each in the low half of a lane.
class RandomRun {
 public:
  static constexpr int64_t length = 256;

  RandomRun(const uint64_t* counters, const uint64_t* seeds, int64_t n) {
    const auto lanes = static_cast<int64_t>(hn::Lanes(D()));
    int64_t i = 0;
    for (; i + lanes <= n; i += lanes) generate(hn::LoadU(D(), counters + i), hn::LoadU(D(), seeds + i), i);
    if (i == n) return;
    generate(load_tail(D(), counters + i, n - i, uint64_t{0}), load_tail(D(), seeds + i, n - i, uint64_t{0}), i);
  }

  HWY_INLINE op::RandomBits operator[](int64_t i) const {
    return {static_cast<uint32_t>(words_[0][i]), static_cast<uint32_t>(words_[1][i]),
            static_cast<uint32_t>(words_[2][i]), static_cast<uint32_t>(words_[3][i])};
  }

 private:
  using D = hn::ScalableTag<uint64_t>;
  using V = hn::Vec<D>;

  static HWY_INLINE V low_half_times(V x, uint32_t factor) {
#if HWY_TARGET == HWY_SCALAR
    return hn::Set(D(), uint64_t{factor} * static_cast<uint32_t>(hn::GetLane(x)));
#else
    const hn::Repartition<uint32_t, D> halves;
    return hn::MulEven(hn::BitCast(halves, x), hn::Set(halves, factor));
#endif
  }

  /// The high halves of lanes hold rubbish, which never reaches the low ones.
  HWY_INLINE void generate(V counter, V seed, int64_t at) {
    V a = counter, b = hn::ShiftRight<32>(counter), c = hn::Zero(D()), d = c;
    V key_low = seed, key_high = hn::ShiftRight<32>(seed);
    for (int round = 0; round < op::Philox::rounds; ++round) {
      const V p = low_half_times(a, op::Philox::first_factor), q = low_half_times(c, op::Philox::second_factor);
      a = hn::Xor(hn::ShiftRight<32>(q), hn::Xor(b, key_low));
      c = hn::Xor(hn::ShiftRight<32>(p), hn::Xor(d, key_high));
      b = q;
      d = p;
      key_low = key_low + hn::Set(D(), op::Philox::low_key_step);
      key_high = key_high + hn::Set(D(), op::Philox::high_key_step);
    }
    hn::StoreU(a, D(), words_[0] + at);
    hn::StoreU(b, D(), words_[1] + at);
    hn::StoreU(c, D(), words_[2] + at);
    hn::StoreU(d, D(), words_[3] + at);
  }

  alignas(64) uint64_t words_[4][length];
};

template <class T, Op Distribution>
HWY_FLATTEN void map_random(void* to, const void* counters, const void* seeds, const void* /*c*/, int64_t n) {
  for (int64_t first = 0; first < n; first += RandomRun::length) {
    const int64_t count = smaller(RandomRun::length, n - first);
    const RandomRun bits(static_cast<const uint64_t*>(counters) + first, static_cast<const uint64_t*>(seeds) + first,
                         count);
    T* out = static_cast<T*>(to) + first;
    if constexpr (Distribution == Op::uniform) {
      for (int64_t i = 0; i < count; ++i) out[i] = op::fraction<T>(bits[i].a, bits[i].b);
    } else {
      T angles[RandomRun::length];
      for (int64_t i = 0; i < count; ++i) {
        const op::Polar<T> p = op::polar<T>(bits[i]);
        out[i] = p.tail;
        angles[i] = p.angle;
      }
      transform<T, Math<T>::log>(out, out, count);
      Widened<T, Sine<T, 1>>::transform(angles, angles, angles, count);
      for (int64_t i = 0; i < count; ++i) out[i] = std::sqrt(-2 * out[i]) * angles[i];
    }
  }
}

}  // namespace gable::detail::cpu::HWY_NAMESPACE
