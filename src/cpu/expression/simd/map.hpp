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
    case Op::erf: return is_same<T, float> ? Widened<float, FloatErf>::map : map_one<double, double, op::erf<double>>;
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

template <class T>
MapKernel random_map(Op op) {
  return op == Op::uniform ? map_random<T, Op::uniform> : map_random<T, Op::normal>;
}

/// For masks, integers, float and double.
inline MapKernel plain_map(Op op, DType result, DType operand) {
  if (op == Op::uniform || op == Op::normal)
    return result == DType::float32 ? random_map<float>(op) : random_map<double>(op);
  if (op == Op::cast) return with_type(operand, [&]<class From>() { return cast_from<From>(result); });
  return with_type(op == Op::where ? result : operand, [&]<class T>() { return map_of<T>(op); });
}

}  // namespace gable::detail::cpu::HWY_NAMESPACE
