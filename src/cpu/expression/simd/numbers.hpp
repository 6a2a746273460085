// Element-wise operations on complex numbers, which lie in buffers as they do in arrays, and on numbers of 16 bits.
namespace gable::detail::cpu::HWY_NAMESPACE {

/// Complex numbers move part by part, which compilers vectorise more readily than whole.
template <class T>
HWY_INLINE T element_at(const void* from, int64_t i) {
  const auto* parts = static_cast<const real_t<T>*>(from);
  if constexpr (is_complex_number<T>) {
    return {parts[2 * i], parts[2 * i + 1]};
  } else {
    return parts[i];
  }
}

template <class T>
HWY_INLINE void put_element(void* to, int64_t i, T value) {
  auto* parts = static_cast<real_t<T>*>(to);
  if constexpr (is_complex_number<T>) {
    parts[2 * i] = value.re;
    parts[2 * i + 1] = value.im;
  } else {
    parts[i] = value;
  }
}

/// `function` takes an A and a B. For a function of one value, `b` is `a`.
template <class A, class B = A, class Function>
MapKernel complex_kernel(Function /*function*/) {
  return [](void* out, const void* a, const void* b, const void* /*c*/, int64_t n) __attribute__((flatten)) {
    for (int64_t i = 0; i < n; ++i) put_element(out, i, Function()(element_at<A>(a, i), element_at<B>(b, i)));
  };
}

/// A real kernel on both parts alike.
template <MapKernel kernel>
void map_parts(void* out, const void* a, const void* b, const void* c, int64_t n) {
  kernel(out, a, b, c, 2 * n);
}

/// With masks over parts of the size of `Word`: GCC would turn two choices on one condition into a branch.
template <class Word>
void map_complex_where(void* out, const void* a, const void* b, const void* c, int64_t n) {
  const Word *x = static_cast<const Word*>(b), *y = static_cast<const Word*>(c);
#pragma omp simd
  for (int64_t i = 0; i < n; ++i) {
    const Word mask = -Word{static_cast<const Byte*>(a)[i] != 0};
    const Word re = (mask & x[2 * i]) | (~mask & y[2 * i]), im = (mask & x[2 * i + 1]) | (~mask & y[2 * i + 1]);
    static_cast<Word*>(out)[2 * i] = re;
    static_cast<Word*>(out)[2 * i + 1] = im;
  }
}

template <class T>
MapKernel complex_map(Op op, DType first, DType second) {
  using Z = ComplexNumber<T>;
  using Other = std::conditional_t<is_same<T, float>, double, float>;
  const bool by_real = !is_complex(second);
  // clang-format off
  switch (op) {
    case Op::cast: return is_complex(first) ? map_parts<map_one<T, Other, op::cast<T, Other>>>
                                            : complex_kernel<T>([](T x, T) { return Z(x); });
    case Op::make_complex: return complex_kernel<T>([](T x, T y) { return Z(x, y); });
    case Op::real: return complex_kernel<Z>([](Z z, Z) { return z.re; });
    case Op::imag: return complex_kernel<Z>([](Z z, Z) { return z.im; });
    case Op::conj: return complex_kernel<Z>([](Z z, Z) { return op::conj(z); });
    case Op::abs: return complex_kernel<Z>([](Z z, Z) { return op::abs(z); });
    case Op::arg: return complex_kernel<Z>([](Z z, Z) { return op::arg(z); });
    case Op::sqrt: return complex_kernel<Z>([](Z z, Z) { return op::sqrt(z); });
    case Op::negate: return map_parts<map_one<T, T, op::negate<T>>>;
    case Op::add: return map_parts<map_two<T, T, op::add<T>>>;
    case Op::subtract: return map_parts<map_two<T, T, op::subtract<T>>>;
    case Op::multiply: return by_real ? complex_kernel<Z, T>([](Z z, T x) { return z * x; })
                                      : complex_kernel<Z>([](Z z, Z w) { return z * w; });
    case Op::divide: return by_real ? complex_kernel<Z, T>([](Z z, T x) { return z / x; })
                                    : complex_kernel<Z>([](Z z, Z w) { return z / w; });
    case Op::where: return map_complex_where<hwy::MakeUnsigned<T>>;
    default: return nullptr;
  }
  // clang-format on
}

using Short = std::uint16_t;

/// Between float and half, with the CPU's own instructions where they are known to round to even.
template <bool Widens>
void map_half(void* out, const void* a, const void* /*b*/, const void* /*c*/, int64_t n) {
  int64_t done = 0;
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  const hn::ScalableTag<float> wide;
  const hn::Rebind<hwy::float16_t, decltype(wide)> narrow;
  for (const auto lanes = static_cast<int64_t>(hn::Lanes(wide)); done + lanes <= n; done += lanes) {
    if constexpr (Widens) {
      const auto halves = hn::LoadU(narrow, static_cast<const hwy::float16_t*>(a) + done);
      hn::StoreU(hn::PromoteTo(wide, halves), wide, static_cast<float*>(out) + done);
    } else {
      const auto floats = hn::LoadU(wide, static_cast<const float*>(a) + done);
      hn::StoreU(hn::DemoteTo(narrow, floats), narrow, static_cast<hwy::float16_t*>(out) + done);
    }
  }
#endif
#pragma omp simd
  for (int64_t i = done; i < n; ++i) {
    if constexpr (Widens) {
      static_cast<float*>(out)[i] = ShortFormat<5>::decode(static_cast<const Short*>(a)[i]);
    } else {
      static_cast<Short*>(out)[i] = ShortFormat<5>::encode(static_cast<const float*>(a)[i]);
    }
  }
}

template <class T>
HWY_INLINE Short bits_nearest(double x) {
  return T(x).bits();
}

/// To float, or from float or double.
inline MapKernel half_cast(DType to, DType from) {
  if (from == DType::float16) return map_half<true>;
  if (from == DType::bfloat16) return map_one<float, Short, ShortFormat<8>::decode>;
  if (from == DType::float32)
    return to == DType::float16 ? map_half<false> : map_one<Short, float, ShortFormat<8>::encode>;
  return to == DType::float16 ? map_one<Short, double, bits_nearest<half>>
                              : map_one<Short, double, bits_nearest<bfloat16>>;
}

inline MapKernel map_for(Op op, DType result, DType first, DType second) {
  if (is_half(result) || is_half(first)) return half_cast(result, first);
  if (!is_complex(result) && !is_complex(first)) return plain_map(op, result, first);
  return real_type(result) == DType::float32 ? complex_map<float>(op, first, second)
                                             : complex_map<double>(op, first, second);
}

}  // namespace gable::detail::cpu::HWY_NAMESPACE
