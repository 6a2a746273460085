// Element-wise operations. Plain arithmetic is portable/arithmetic.hpp's, in loops that the compiler vectorises.
namespace gable::detail::cpu::HWY_NAMESPACE {

/// Masks are held as bytes of 0 or 1: compilers vectorise those more readily than bool.
using Byte = std::uint8_t;

/// Calls `pick.template operator()<T>()` with the C++ type that holds `type`.
template <class Pick>
HWY_INLINE auto with_type(DType type, const Pick& pick) {
  switch (type) {
    case DType::float32:
      return pick.template operator()<float>();
    case DType::float64:
      return pick.template operator()<double>();
    case DType::int32:
      return pick.template operator()<int32_t>();
    case DType::int64:
      return pick.template operator()<int64_t>();
    default:
      return pick.template operator()<Byte>();
  }
}

template <class R, class A, auto function>
void map_one(void* out, const void* a, const void* /*b*/, const void* /*c*/, int64_t n) {
#pragma omp simd
  for (int64_t i = 0; i < n; ++i) static_cast<R*>(out)[i] = function(static_cast<const A*>(a)[i]);
}

template <class R, class A, auto function>
void map_two(void* out, const void* a, const void* b, const void* /*c*/, int64_t n) {
#pragma omp simd
  for (int64_t i = 0; i < n; ++i) {
    static_cast<R*>(out)[i] = function(static_cast<const A*>(a)[i], static_cast<const A*>(b)[i]);
  }
}

template <class T>
void map_where(void* out, const void* a, const void* b, const void* c, int64_t n) {
#pragma omp simd
  for (int64_t i = 0; i < n; ++i) {
    static_cast<T*>(out)[i] =
        op::where(static_cast<const Byte*>(a)[i] != 0, static_cast<const T*>(b)[i], static_cast<const T*>(c)[i]);
  }
}

/// The last `n` elements of an array, fewer than a vector, and then `padding`.
template <class D, class T>
HWY_INLINE hn::Vec<D> load_tail(D d, const T* from, int64_t n, T padding) {
  T lanes[hn::MaxLanes(D())];
  hn::StoreU(hn::Set(d, padding), d, lanes);
  std::memcpy(lanes, from, n * sizeof(T));
  return hn::LoadU(d, lanes);
}

template <class D, class T>
HWY_INLINE void store_tail(hn::Vec<D> values, D d, T* to, int64_t n) {
  T lanes[hn::MaxLanes(D())];
  hn::StoreU(values, d, lanes);
  std::memcpy(to, lanes, n * sizeof(T));
}

template <class T, auto function>
HWY_NOINLINE void transform(T* out, const T* x, int64_t n) {
  const hn::ScalableTag<T> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  int64_t i = 0;
  for (; i + lanes <= n; i += lanes) hn::StoreU(function(hn::LoadU(d, x + i)), d, out + i);
  if (i < n) store_tail(function(load_tail(d, x + i, n - i, T{1})), d, out + i, n - i);
}

template <class T, auto function>
void map_vectors(void* out, const void* a, const void* /*b*/, const void* /*c*/, int64_t n) {
  transform<T, function>(static_cast<T*>(out), static_cast<const T*>(a), n);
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

template <class T>
HWY_INLINE op::Polar<T> polar_at(const void* counters, const void* seeds, int64_t i) {
  return op::polar<T>(static_cast<const int64_t*>(counters)[i], static_cast<const int64_t*>(seeds)[i]);
}

// The generator's structs would keep `omp simd` from vectorising these two, so they rely on `restrict`.
template <class T>
HWY_FLATTEN void map_uniform(void* HWY_RESTRICT out, const void* a, const void* b, const void* /*c*/, int64_t n) {
  for (int64_t i = 0; i < n; ++i) {
    static_cast<T*>(out)[i] = op::uniform<T>(static_cast<const int64_t*>(a)[i], static_cast<const int64_t*>(b)[i]);
  }
}

template <class T>
HWY_FLATTEN void map_normal(void* out, const void* a, const void* b, const void* /*c*/, int64_t n) {
  constexpr int64_t run = 256;
  for (int64_t first = 0; first < n; first += run) {
    const int64_t count = smaller(run, n - first);
    T tails[run], angles[run];
    for (int64_t i = 0; i < count; ++i) {
      const op::Polar<T> p = polar_at<T>(a, b, first + i);
      tails[i] = p.tail;
      angles[i] = p.angle;
    }
    transform<T, Math<T>::log>(tails, tails, count);
    Widened<T, Sine<T, 1>>::transform(angles, angles, angles, count);
    for (int64_t i = 0; i < count; ++i) static_cast<T*>(out)[first + i] = std::sqrt(-2 * tails[i]) * angles[i];
  }
}

template <class T>
HWY_INLINE Byte is_nonzero(T a) {
  return a != 0;
}
HWY_INLINE Byte opposite(Byte a) { return a ^ 1; }

template <class T>
MapKernel real_map(Op op) {
  using M = Math<T>;
  // clang-format off
  switch (op) {
    case Op::floor: return map_one<T, T, op::floor<T>>;
    case Op::ceil: return map_one<T, T, op::ceil<T>>;
    case Op::round: return map_one<T, T, op::round<T>>;
    case Op::isnan: return map_one<Byte, T, op::isnan<T>>;
    case Op::isinf: return map_one<Byte, T, op::isinf<T>>;
    case Op::erf: return map_one<T, T, op::erf<T>>;
    case Op::sqrt: return map_vectors<T, M::sqrt>;
    case Op::rsqrt: return map_vectors<T, M::rsqrt>;
    case Op::exp: return map_vectors<T, M::exp>;
    case Op::expm1: return map_vectors<T, M::expm1>;
    case Op::log: return map_vectors<T, M::log>;
    case Op::log1p: return map_vectors<T, M::log1p>;
    case Op::tanh: return map_vectors<T, M::tanh>;
    case Op::sigmoid: return map_vectors<T, M::sigmoid>;
    case Op::softplus: return map_vectors<T, M::softplus>;
    case Op::sin: return Widened<T, Sine<T, 0>>::map;
    case Op::cos: return Widened<T, Sine<T, 1>>::map;
    case Op::pow: return is_same<T, float> ? Widened<float, FloatPower>::map : map_two<double, double, op::pow<double>>;
    default: return nullptr;
  }
  // clang-format on
}

template <class T>
MapKernel bitwise_map(Op op) {
  // clang-format off
  switch (op) {
    case Op::bit_and: case Op::logical_and: return map_two<T, T, op::bit_and<T>>;
    case Op::bit_or: case Op::logical_or: return map_two<T, T, op::bit_or<T>>;
    case Op::bit_xor: return map_two<T, T, op::bit_xor<T>>;
    default: break;
  }
  if constexpr (is_same<T, Byte>) {
    return op == Op::bit_not || op == Op::logical_not ? map_one<Byte, Byte, opposite> : nullptr;
  } else {
    switch (op) {
      case Op::bit_not: return map_one<T, T, op::bit_not<T>>;
      case Op::shift_left: return map_two<T, T, op::shift_left<T>>;
      case Op::shift_right: return map_two<T, T, op::shift_right<T>>;
      case Op::pow: return map_two<T, T, op::pow<T>>;
      default: return nullptr;
    }
  }
  // clang-format on
}

template <class T>
MapKernel map_of(Op op) {
  // clang-format off
  switch (op) {
    case Op::minimum: return map_two<T, T, op::minimum<T>>;
    case Op::maximum: return map_two<T, T, op::maximum<T>>;
    case Op::less: return map_two<Byte, T, op::less<T>>;
    case Op::less_equal: return map_two<Byte, T, op::less_equal<T>>;
    case Op::equal: return map_two<Byte, T, op::equal<T>>;
    case Op::not_equal: return map_two<Byte, T, op::not_equal<T>>;
    case Op::where: return map_where<T>;
    default: break;
  }
  if constexpr (!is_same<T, Byte>) {
    switch (op) {
      case Op::negate: return map_one<T, T, op::negate<T>>;
      case Op::abs: return map_one<T, T, op::abs<T>>;
      case Op::sign: return map_one<T, T, op::sign<T>>;
      case Op::relu: return map_one<T, T, op::relu<T>>;
      case Op::add: return map_two<T, T, op::add<T>>;
      case Op::subtract: return map_two<T, T, op::subtract<T>>;
      case Op::multiply: return map_two<T, T, op::multiply<T>>;
      case Op::divide: return map_two<T, T, op::divide<T>>;
      case Op::modulo: return map_two<T, T, op::modulo<T>>;
      default: break;
    }
  }
  // clang-format on
  if constexpr (is_floating<T>) {
    return real_map<T>(op);
  } else {
    return bitwise_map<T>(op);
  }
}

template <class From>
MapKernel cast_from(DType result) {
  return with_type(result, []<class To>() -> MapKernel {
    if constexpr (is_same<To, Byte>) {
      return map_one<Byte, From, is_nonzero<From>>;
    } else {
      return map_one<To, From, op::cast<To, From>>;
    }
  });
}

inline MapKernel map_for(Op op, DType result, DType operand) {
  if (op == Op::uniform) return result == DType::float32 ? map_uniform<float> : map_uniform<double>;
  if (op == Op::normal) return result == DType::float32 ? map_normal<float> : map_normal<double>;
  if (op == Op::cast) return with_type(operand, [&]<class From>() { return cast_from<From>(result); });
  return with_type(op == Op::where ? result : operand, [&]<class T>() { return map_of<T>(op); });
}

}  // namespace gable::detail::cpu::HWY_NAMESPACE
