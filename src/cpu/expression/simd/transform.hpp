// Runs functions of vectors over arrays.
namespace gable::detail::cpu::HWY_NAMESPACE {

/// The last `n` elements of an array, fewer than a vector, and then `padding`.
template <class D, class T>
HWY_INLINE hn::Vec<D> load_tail(D d, const T* from, int64_t n, T padding) {
  if constexpr (!HWY_MEM_OPS_MIGHT_FAULT) {
    return hn::IfThenElse(hn::FirstN(d, n), hn::MaskedLoad(hn::FirstN(d, n), d, from), hn::Set(d, padding));
  }
  T lanes[hn::MaxLanes(D())];
  hn::StoreU(hn::Set(d, padding), d, lanes);
  std::memcpy(lanes, from, n * sizeof(T));
  return hn::LoadU(d, lanes);
}

template <class D, class T>
HWY_INLINE void store_tail(hn::Vec<D> values, D d, T* to, int64_t n) {
  if constexpr (!HWY_MEM_OPS_MIGHT_FAULT) return hn::BlendedStore(values, hn::FirstN(d, n), d, to);
  T lanes[hn::MaxLanes(D())];
  hn::StoreU(values, d, lanes);
  std::memcpy(to, lanes, n * sizeof(T));
}

HWY_INLINE void fetch(const Lookahead& ahead, int64_t offset) {
  for (const std::byte* stream : ahead) __builtin_prefetch(stream + offset, 0, 2);
}

template <class T, auto function, bool Fetches = false>
HWY_NOINLINE void transform(T* out, const T* x, int64_t n, const Lookahead ahead = {}) {
  const hn::ScalableTag<T> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  int64_t i = 0;
  for (; i + lanes <= n; i += lanes) {
    if (Fetches && i * sizeof(T) % 64 == 0) fetch(ahead, i * sizeof(T));
    hn::StoreU(function(hn::LoadU(d, x + i)), d, out + i);
  }
  if (i < n) store_tail(function(load_tail(d, x + i, n - i, T{1})), d, out + i, n - i);
}

template <class T, auto function>
void map_vectors(void* out, const void* a, const void* /*b*/, const void* ahead, int64_t n) {
  transform<T, function, true>(static_cast<T*>(out), static_cast<const T*>(a), n,
                               *static_cast<const Lookahead*>(ahead));
}

/// One vector of a function that computes in double. A lane's result does not depend on its neighbours.
template <class T, class Function>
struct Widened {
  using D = hn::Rebind<T, Wide::D>;

  static HWY_INLINE hn::Vec<D> attempt(hn::Vec<D> x, hn::Vec<D> y, bool& covers) {
    if constexpr (is_same<T, float>) {
      return hn::DemoteTo(D(), Function::vector(hn::PromoteTo(Wide::D(), x), hn::PromoteTo(Wide::D(), y), covers));
    } else {
      return Function::vector(x, y, covers);
    }
  }

  static HWY_NOINLINE void one_by_one(T* out, const T* x, const T* y, int64_t n) {
    for (int64_t i = 0; i < n; ++i) {
      bool covers = false;
      const T result = hn::GetLane(attempt(hn::Set(D(), x[i]), hn::Set(D(), y[i]), covers));
      out[i] = covers ? result : Function::scalar(x[i], y[i]);
    }
  }

  static void transform(T* out, const T* x, const T* y, int64_t n) {
    const auto lanes = static_cast<int64_t>(hn::Lanes(D()));
    int64_t i = 0;
    for (; i + lanes <= n; i += lanes) {
      bool covers = false;
      const auto result = attempt(hn::LoadU(D(), x + i), hn::LoadU(D(), y + i), covers);
      if (covers) {
        hn::StoreU(result, D(), out + i);
      } else {
        one_by_one(out + i, x + i, y + i, lanes);
      }
    }
    one_by_one(out + i, x + i, y + i, n - i);
  }

  /// For a function of one value, `b` is `a`.
  static void map(void* out, const void* a, const void* b, const void* /*c*/, int64_t n) {
    transform(static_cast<T*>(out), static_cast<const T*>(a), static_cast<const T*>(b), n);
  }
};

}  // namespace gable::detail::cpu::HWY_NAMESPACE
