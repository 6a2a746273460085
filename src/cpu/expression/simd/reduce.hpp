// Reductions, always down the columns of a block, so that vector lanes never have to talk to each other.
namespace gable::detail::cpu::HWY_NAMESPACE {

template <class Body>
HWY_INLINE void each_lane(int64_t width, Body body) {
#pragma omp simd
  for (int64_t j = 0; j < width; ++j) body(j);
}

/// state[j] = step(state[j], x, j) for each x in column j. Four rows share a visit to the state.
template <class T, class State, class Step>
HWY_INLINE void fold_rows(State* state, const Columns& block, Step step) {
  const int64_t width = block.width, pitch = block.pitch;
  const T* x = static_cast<const T*>(block.values);
  // Wide blocks are not followed in memory by the next one.
  const bool fetches = width <= 128 && block.ahead[0] != nullptr;
  int64_t left = block.depth;
  for (; left >= 4; left -= 4, x += 4 * pitch) {
    const int64_t row_bytes = width * sizeof(T), done = (block.depth - left) * row_bytes;
    for (int64_t at = done; fetches && at < done + 4 * row_bytes; at += 64) fetch(block.ahead, at);
#pragma omp simd
    for (int64_t j = 0; j < width; ++j) {
      state[j] = step(step(step(step(state[j], x[j], j), x[pitch + j], j), x[2 * pitch + j], j), x[3 * pitch + j], j);
    }
  }
  for (; left > 0; --left, x += pitch) {
#pragma omp simd
    for (int64_t j = 0; j < width; ++j) state[j] = step(state[j], x[j], j);
  }
}

/// sums[j] = the sum of term(x, j) over column j.
template <class T, class Sum, class Term>
HWY_INLINE void sum_rows(Sum* sums, const Columns& block, Term term) {
  std::fill_n(sums, block.width, Sum{0});
  fold_rows<T>(sums, block, [term](Sum sum, T x, int64_t j) { return sum + term(static_cast<Sum>(x), j); });
}

/// The same for plain sums of floats in a wide block. Left to itself, the compiler loads twice as many as a vector of
/// doubles holds, and then spends as long on taking them apart.
inline void sum_wide_rows(double* sums, Columns block) {
  constexpr int rows = 8;
  const hn::ScalableTag<double> d;
  const hn::Rebind<float, decltype(d)> narrow;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d)), whole = block.width - block.width % lanes, pitch = block.pitch;
  const auto* x = static_cast<const float*>(block.values);
  sum_rows<float>(sums, {x, nullptr, block.depth % rows, block.width, {}, pitch},
                  [](double term, int64_t) { return term; });
  for (int64_t row = block.depth % rows; row < block.depth; row += rows) {
    const float* const top = x + row * pitch;
    for (int64_t j = 0; j < whole; j += lanes) {
      auto sum = hn::LoadU(d, sums + j);
#pragma GCC unroll 8
      for (int r = 0; r < rows; ++r) sum = sum + hn::PromoteTo(d, hn::LoadU(narrow, top + r * pitch + j));
      hn::StoreU(sum, d, sums + j);
    }
    for (int64_t j = whole; j < block.width; ++j) {
      for (int r = 0; r < rows; ++r) sums[j] += top[r * pitch + j];
    }
  }
}

template <class... Fields>
void copy_fields(Partials to, Partials from, int64_t width) {
  int index = 0;
  ((std::copy_n(from.field<Fields>(index), width, to.field<Fields>(index)), ++index), ...);
}

template <class T>
void copy_first_field(void* out, Partials from, int64_t width, double /*count*/, double /*ddof*/) {
  std::copy_n(from.field<T>(0), width, static_cast<T*>(out));
}

/// Sets each result to value(first field, second field).
template <class T, class Value>
HWY_INLINE void finish_real(void* out, Partials from, int64_t width, Value value) {
  const double *a = from.field<double>(0), *b = from.field<double>(1);
  each_lane(width, [=](int64_t j) { static_cast<T*>(out)[j] = static_cast<T>(value(a[j], b[j])); });
}

struct IntegerSum {
  static void summarize(Partials out, const Columns& block) {
    sum_rows<int64_t>(out.field<uint64_t>(0), block, [](uint64_t x, int64_t) { return x; });
  }
  static void merge(Partials into, Partials from, int64_t width) {
    uint64_t *a = into.field<uint64_t>(0), *b = from.field<uint64_t>(0);
    each_lane(width, [=](int64_t j) { a[j] += b[j]; });
  }
  static constexpr ReduceKernels kernels{summarize, copy_fields<uint64_t>, merge, copy_first_field<uint64_t>};
};

/// Fields: the sum, and what rounding took from it in merges.
template <class T>
struct RealSum {
  template <bool Squares>
  static void summarize(Partials out, const Columns& block) {
    if (is_same<T, float> && !Squares && block.width > 128) {
      sum_wide_rows(out.field<double>(0), block);
    } else {
      sum_rows<T>(out.field<double>(0), block, [](double x, int64_t) { return Squares ? x * x : x; });
    }
    std::fill_n(out.field<double>(1), block.width, 0.0);
  }
  static void merge(Partials into, Partials from, int64_t width) {
    double *a = into.field<double>(0), *a_lost = into.field<double>(1);
    const double *b = from.field<double>(0), *b_lost = from.field<double>(1);
    each_lane(width, [=](int64_t j) {
      const double sum = a[j] + b[j], b_taken = sum - a[j];
      a_lost[j] += b_lost[j] + ((a[j] - (sum - b_taken)) + (b[j] - b_taken));
      a[j] = sum;
    });
  }
  template <Reducer R>
  static void finish(void* out, Partials from, int64_t width, double count, double /*ddof*/) {
    finish_real<T>(out, from, width, [count](double sum, double lost) {
      const double total = op::isnan(lost) ? sum : sum + lost;  // an infinite sum loses NaN
      return R == Reducer::mean ? total / count : R == Reducer::norm ? std::sqrt(total) : total;
    });
  }
  template <Reducer R>
  static constexpr ReduceKernels kernels{summarize<R == Reducer::norm>, copy_fields<double, double>, merge, finish<R>};
};

/// The sum of doubles can overflow where their mean does not. Fields: those of a sum, and the sum scaled down.
struct DoubleMean {
  static constexpr double scale = 0x1p-64;

  static void summarize(Partials out, const Columns& block) {
    RealSum<double>::summarize<false>(out, block);
    double *sums = out.field<double>(0), *scaled = out.field<double>(2);
    int64_t overflows = 0;
    for (int64_t j = 0; j < block.width; ++j) {
      scaled[j] = sums[j] * scale;
      overflows += std::isfinite(sums[j]) ? 0 : 1;
    }
    if (overflows != 0) sum_rows<double>(scaled, block, [](double x, int64_t) { return x * scale; });
  }
  static void merge(Partials into, Partials from, int64_t width) {
    RealSum<double>::merge(into, from, width);
    double *a = into.field<double>(2), *b = from.field<double>(2);
    each_lane(width, [=](int64_t j) { a[j] += b[j]; });
  }
  static void finish(void* out, Partials from, int64_t width, double count, double /*ddof*/) {
    const double *sums = from.field<double>(0), *lost = from.field<double>(1), *scaled = from.field<double>(2);
    each_lane(width, [=](int64_t j) {
      const double total = sums[j] + lost[j];
      const bool fits = std::isfinite(total);
      static_cast<double*>(out)[j] = (fits ? total : scaled[j]) / (fits ? count : count * scale);
    });
  }
  static constexpr ReduceKernels kernels{summarize, copy_fields<double, double, double>, merge, finish};
};

/// Fields: the mean, the sum of squared distances from it, and the count. Merged as Chan, Golub and LeVeque do.
template <class T>
struct Variance {
  static void summarize(Partials out, const Columns& block) {
    double* mean = out.field<double>(0);
    const T* first = static_cast<const T*>(block.values);
    const auto count = static_cast<double>(block.depth);
    sum_rows<T>(mean, block, [first](double x, int64_t j) { return x - first[j]; });
    each_lane(block.width, [=, share = 1 / count](int64_t j) { mean[j] = first[j] + mean[j] * share; });
    sum_rows<T>(out.field<double>(1), block, [mean](double x, int64_t j) { return (x - mean[j]) * (x - mean[j]); });
    std::fill_n(out.field<double>(2), block.width, count);
  }
  static void merge(Partials into, Partials from, int64_t width) {
    double *mean = into.field<double>(0), *squares = into.field<double>(1), *count = into.field<double>(2);
    const double *b_mean = from.field<double>(0), *b_squares = from.field<double>(1), *b_count = from.field<double>(2);
    each_lane(width, [=](int64_t j) {
      const double gap = b_mean[j] - mean[j], step = gap * (b_count[j] / (count[j] + b_count[j]));
      mean[j] += step;
      squares[j] += b_squares[j] + gap * step * count[j];
      count[j] += b_count[j];
    });
  }
  static void finish(void* out, Partials from, int64_t width, double count, double ddof) {
    finish_real<T>(out, from, width, [n = larger(count - ddof, 0.0)](double, double squares) { return squares / n; });
  }
  static constexpr ReduceKernels kernels{summarize, copy_fields<double, double, double>, merge, finish};
};

template <class T, bool Largest>
struct Extreme {
  static HWY_INLINE T better(T a, T b) { return Largest ? op::maximum(a, b) : op::minimum(a, b); }

  /// A row at a time: GCC turns a chain of these into branches.
  static void of_columns(T* out, const Columns& block) {
    const T* x = static_cast<const T*>(block.values);
    std::copy_n(x, block.width, out);
    for (int64_t row = 1; row < block.depth; ++row) {
      x += block.pitch;
      each_lane(block.width, [=](int64_t j) { out[j] = better(out[j], x[j]); });
    }
  }
  static void summarize(Partials out, const Columns& block) { of_columns(out.field<T>(0), block); }
  static void merge(Partials into, Partials from, int64_t width) {
    T *a = into.field<T>(0), *b = from.field<T>(0);
    each_lane(width, [=](int64_t j) { a[j] = better(a[j], b[j]); });
  }
  static constexpr ReduceKernels kernels{summarize, copy_fields<T>, merge, copy_first_field<T>};
};

/// Fields: the position, and the value there.
template <class T, bool Largest>
struct ExtremePosition {
  static constexpr int64_t nowhere = std::numeric_limits<int64_t>::max();

  /// `position` if `x` is the extreme `best`, which is NaN if any value is; else `nowhere`.
  static HWY_INLINE int64_t if_best(T x, T best, int64_t position) {
    const int64_t is_best = (x == best) | op::isnan(x);
    return position | ((is_best - 1) & nowhere);
  }

  static void summarize(Partials out, const Columns& block) {
    auto* where = out.field<int64_t>(0);
    T* best = out.field<T>(1);
    Extreme<T, Largest>::of_columns(best, block);
    std::fill_n(where, block.width, nowhere);
    for (int64_t row = 0; row < block.depth; ++row) {
      const T* x = static_cast<const T*>(block.values) + row * block.pitch;
      const int64_t* positions = block.positions + row * block.width;
      each_lane(block.width, [=](int64_t j) { where[j] = smaller(where[j], if_best(x[j], best[j], positions[j])); });
    }
  }
  static void merge(Partials into, Partials from, int64_t width) {
    int64_t *a_where = into.field<int64_t>(0), *b_where = from.field<int64_t>(0);
    T *a = into.field<T>(1), *b = from.field<T>(1);
    each_lane(width, [=](int64_t j) {
      const T best = Extreme<T, Largest>::better(a[j], b[j]);
      a_where[j] = smaller(if_best(a[j], best, a_where[j]), if_best(b[j], best, b_where[j]));
      a[j] = best;
    });
  }
  static constexpr ReduceKernels kernels{summarize, copy_fields<int64_t, T>, merge, copy_first_field<int64_t>};
};

/// Fields: a power of two that brings the largest value near 1, and the sum of the squares of values scaled by it.
struct DoubleNorm {
  static void summarize(Partials out, const Columns& block) {
    double* scale = out.field<double>(0);
    std::fill_n(scale, block.width, 0.0);
    fold_rows<double>(scale, block, [](double most, double x, int64_t) { return larger(most, std::fabs(x)); });
    each_lane(block.width, [=](int64_t j) {
      const auto exponent = std::bit_cast<int64_t>(scale[j]) >> 52;
      scale[j] = std::bit_cast<double>((2046 - smaller<int64_t>(larger<int64_t>(exponent, 1), 2045)) << 52);
    });
    sum_rows<double>(out.field<double>(1), block,
                     [scale](double x, int64_t j) { return (x * scale[j]) * (x * scale[j]); });
  }
  static void merge(Partials into, Partials from, int64_t width) {
    double *a_scale = into.field<double>(0), *a = into.field<double>(1);
    const double *b_scale = from.field<double>(0), *b = from.field<double>(1);
    each_lane(width, [=](int64_t j) {
      const double scale = smaller(a_scale[j], b_scale[j]), ratio = scale / larger(a_scale[j], b_scale[j]);
      const bool a_leads = a_scale[j] == scale;
      const double p = a[j], q = b[j];
      a[j] = (a_leads ? p : q) + (a_leads ? q : p) * ratio * ratio;
      a_scale[j] = scale;
    });
  }
  static void finish(void* out, Partials from, int64_t width, double /*count*/, double /*ddof*/) {
    finish_real<double>(out, from, width, [](double scale, double squares) { return std::sqrt(squares) / scale; });
  }
  static constexpr ReduceKernels kernels{summarize, copy_fields<double, double>, merge, finish};
};

/// What to subtract before exponentials: the largest value, kept finite so that no infinity cancels.
template <class T>
HWY_INLINE T shift_for(T largest) {
  return smaller(larger(largest, std::numeric_limits<T>::lowest()), std::numeric_limits<T>::max());
}

/// Fields: a shift, and the sum of exp(x - shift) less 1. The largest value's own term is never added and taken off
/// again, since it would swallow the small ones.
template <class T>
struct LogSumExp {
  static void summarize(Partials out, const Columns& block) {
    const int64_t width = block.width;
    double *shift = out.field<double>(0), *sums = out.field<double>(1);
    T* terms = out.field<T>(2);
    Extreme<T, true>::of_columns(terms, block);
    each_lane(width, [=](int64_t j) { shift[j] = shift_for(terms[j]); });
    std::fill_n(sums, width, 0.0);
    for (int64_t row = 0; row < block.depth; ++row) {
      const T* x = static_cast<const T*>(block.values) + row * block.pitch;
      each_lane(width, [=](int64_t j) { terms[j] = x[j] - static_cast<T>(shift[j]); });
      transform<T, Math<T>::exp>(terms, terms, width);
      each_lane(width, [=](int64_t j) { sums[j] += x[j] == static_cast<T>(shift[j]) ? 0 : terms[j]; });
    }
    std::fill_n(terms, width, T{-1});
    fold_rows<T>(terms, block, [=](T ones, T x, int64_t j) { return ones + (x == static_cast<T>(shift[j]) ? 1 : 0); });
    each_lane(width, [=](int64_t j) { sums[j] += terms[j]; });
  }
  static void merge(Partials into, Partials from, int64_t width) {
    double *a_shift = into.field<double>(0), *a = into.field<double>(1), *ratio = from.field<double>(2);
    const double *b_shift = from.field<double>(0), *b = from.field<double>(1);
    each_lane(width, [=](int64_t j) { ratio[j] = -std::fabs(a_shift[j] - b_shift[j]); });
    transform<double, Wide::exp>(ratio, ratio, width);
    each_lane(width, [=](int64_t j) {
      const bool a_leads = a_shift[j] > b_shift[j];
      const double p = a[j], q = b[j];
      a[j] = (a_leads ? p : q) + (1 + (a_leads ? q : p)) * ratio[j];
      a_shift[j] = larger(a_shift[j], b_shift[j]);
    });
  }
  static void finish(void* out, Partials from, int64_t width, double /*count*/, double /*ddof*/) {
    transform<double, Wide::log1p>(from.field<double>(1), from.field<double>(1), width);
    finish_real<T>(out, from, width, [](double shift, double log_sum) { return shift + log_sum; });
  }
  static constexpr ReduceKernels kernels{summarize, copy_fields<double, double>, merge, finish};
};

template <class T>
ReduceKernels reduction_of(Reducer reducer) {
  // clang-format off
  switch (reducer) {
    case Reducer::min: case Reducer::all: return Extreme<T, false>::kernels;
    case Reducer::max: case Reducer::any: return Extreme<T, true>::kernels;
    case Reducer::argmin: return ExtremePosition<T, false>::kernels;
    case Reducer::argmax: return ExtremePosition<T, true>::kernels;
    default: break;
  }
  if constexpr (is_floating<T>) {
    switch (reducer) {
      case Reducer::sum: return RealSum<T>::template kernels<Reducer::sum>;
      case Reducer::mean: return is_same<T, float> ? RealSum<float>::kernels<Reducer::mean> : DoubleMean::kernels;
      case Reducer::variance: return Variance<T>::kernels;
      case Reducer::norm: return is_same<T, float> ? RealSum<float>::kernels<Reducer::norm> : DoubleNorm::kernels;
      default: return LogSumExp<T>::kernels;
    }
  }
  // clang-format on
  return is_same<T, int64_t> && reducer == Reducer::sum ? IntegerSum::kernels : ReduceKernels{};
}

inline ReduceKernels reduction_for(Reducer reducer, DType type) {
  return with_type(type, [&]<class T>() { return reduction_of<T>(reducer); });
}

}  // namespace gable::detail::cpu::HWY_NAMESPACE
