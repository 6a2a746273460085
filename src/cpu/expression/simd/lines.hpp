// Softmax and cumulative sums: along one contiguous line, or down the columns of a block.
namespace gable::detail::cpu::HWY_NAMESPACE {

template <class T, bool Logarithm>
struct Softmax {
  using D = hn::ScalableTag<T>;

  /// May miss a NaN, which the exponentials then meet.
  static T largest(const T* x, int64_t n) {
    const auto lanes = static_cast<int64_t>(hn::Lanes(D()));
    if (n < 2 * lanes) return *std::max_element(x, x + n);
    auto even = hn::LoadU(D(), x + n - 2 * lanes), odd = hn::LoadU(D(), x + n - lanes);
    for (int64_t i = 0; i + 2 * lanes <= n; i += 2 * lanes) {
      even = hn::Max(even, hn::LoadU(D(), x + i));
      odd = hn::Max(odd, hn::LoadU(D(), x + i + lanes));
    }
    return hn::GetLane(hn::MaxOfLanes(D(), hn::Max(even, odd)));
  }

  /// Returns the sum of exp(x - shift), and writes the terms to `out` unless it is null. This is the one loop that
  /// memory could keep up with, so it fetches what is needed next: the line after `x`, and `target`.
  static HWY_INLINE double exponentials(T* out, const T* x, int64_t n, T shift, const void* target) {
    const auto lanes = static_cast<int64_t>(hn::Lanes(D()));
    const auto shifts = hn::Set(D(), shift);
    double sum = 0;
    int64_t i = 0;
    while (i + lanes <= n) {
      auto run = hn::Zero(D());
      for (const int64_t end = smaller(n, i + 16 * lanes); i + lanes <= end; i += lanes) {
        __builtin_prefetch(x + n + i, 0, 2);
        __builtin_prefetch(static_cast<const T*>(target) + i, 0, 2);
        const auto term = Math<T>::exp(hn::LoadU(D(), x + i) - shifts);
        if (out != nullptr) hn::StoreU(term, D(), out + i);
        run = run + term;
      }
      sum += hn::GetLane(hn::SumOfLanes(D(), run));
    }
    if (i == n) return sum;
    const auto term = Math<T>::exp(load_tail(D(), x + i, n - i, op::lowest<T>()) - shifts);
    if (out != nullptr) store_tail(term, D(), out + i, n - i);
    return sum + hn::GetLane(hn::SumOfLanes(D(), term));
  }

  static LineSummary summarize_for(const void* target, const void* x, int64_t n) {
    const T shift = shift_for(largest(static_cast<const T*>(x), n));
    return {shift, exponentials(nullptr, static_cast<const T*>(x), n, shift, target)};
  }
  static LineSummary summarize(const void* x, int64_t n) { return summarize_for(x, x, n); }

  static void divide(T* out, int64_t n, double sum) {
    each_lane(n, [out, share = static_cast<T>(1 / sum)](int64_t i) { out[i] *= share; });
  }

  static void piece(void* to, const void* from, int64_t n, const LineSummary& line) {
    T* out = static_cast<T*>(to);
    const T* x = static_cast<const T*>(from);
    const auto shift = static_cast<T>(line.shift);
    if constexpr (Logarithm) {
      each_lane(n, [=, log_sum = static_cast<T>(std::log(line.sum))](int64_t i) { out[i] = (x[i] - shift) - log_sum; });
    } else {
      exponentials(out, x, n, shift, out);
      divide(out, n, line.sum);
    }
  }

  static void whole_line(void* to, const void* from, int64_t n) {
    if constexpr (Logarithm) {
      piece(to, from, n, summarize_for(to, from, n));
    } else {
      T* out = static_cast<T*>(to);
      const T* x = static_cast<const T*>(from);
      divide(out, n, exponentials(out, x, n, shift_for(largest(x, n)), out));
    }
  }

  static void columns(void* to, const Columns& block, Partials state) {
    const int64_t width = block.width;
    T *shift = state.field<T>(0), *terms = state.field<T>(2);
    double* sums = state.field<double>(1);
    Extreme<T, true>::of_columns(shift, block);
    each_lane(width, [=](int64_t j) { shift[j] = shift_for(shift[j]); });
    std::fill_n(sums, width, 0.0);
    for (int64_t row = 0; row < block.depth; ++row) {
      const T* x = static_cast<const T*>(block.values) + row * width;
      T* out = static_cast<T*>(to) + row * width;
      T* exps = Logarithm ? terms : out;
      each_lane(width, [=](int64_t j) { out[j] = x[j] - shift[j]; });
      transform<T, Math<T>::exp>(exps, out, width);
      each_lane(width, [=](int64_t j) { sums[j] += exps[j]; });
    }
    if constexpr (Logarithm) transform<double, Wide::log>(sums, sums, width);
    each_lane(width, [=](int64_t j) { terms[j] = static_cast<T>(Logarithm ? sums[j] : 1 / sums[j]); });
    for (int64_t row = 0; row < block.depth; ++row) {
      T* out = static_cast<T*>(to) + row * width;
      each_lane(width, [=](int64_t j) { out[j] = Logarithm ? out[j] - terms[j] : out[j] * terms[j]; });
    }
  }

  static constexpr LineKernels kernels{whole_line, summarize, piece, columns};
};

template <class T>
struct RunningSum {
  using Sum = std::conditional_t<is_floating<T>, double, uint64_t>;

  static LineSummary summarize(const void* from, int64_t n) {
    Sum sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < n; ++i) sum += static_cast<const T*>(from)[i];
    if constexpr (is_floating<T>) {
      return {.sum = sum};
    } else {
      return {.integer_sum = sum};
    }
  }

  static void piece(void* to, const void* from, int64_t n, const LineSummary& before) {
    const Sum start = is_floating<T> ? static_cast<Sum>(before.sum) : static_cast<Sum>(before.integer_sum);
    Sum sum = 0;
    for (int64_t i = 0; i < n; ++i) {
      sum += static_cast<const T*>(from)[i];
      static_cast<T*>(to)[i] = static_cast<T>(start + sum);
    }
  }

  static void whole_line(void* to, const void* from, int64_t n) { piece(to, from, n, {}); }

  static void columns(void* to, const Columns& block, Partials state) {
    Sum *before = state.field<Sum>(0), *sums = state.field<Sum>(1);
    std::fill_n(sums, block.width, Sum{0});
    for (int64_t row = 0; row < block.depth; ++row) {
      const T* x = static_cast<const T*>(block.values) + row * block.width;
      T* out = static_cast<T*>(to) + row * block.width;
      each_lane(block.width, [=](int64_t j) {
        sums[j] += x[j];
        out[j] = static_cast<T>(before[j] + sums[j]);
      });
    }
    each_lane(block.width, [=](int64_t j) { before[j] += sums[j]; });
  }

  static constexpr LineKernels kernels{whole_line, summarize, piece, columns};
};

template <class T>
LineKernels real_line_kernels(LineOp op) {
  if (op == LineOp::cumsum) return RunningSum<T>::kernels;
  return op == LineOp::softmax ? Softmax<T, false>::kernels : Softmax<T, true>::kernels;
}

inline LineKernels line_kernels_for(LineOp op, DType type) {
  if (type == DType::int64) return RunningSum<int64_t>::kernels;
  return type == DType::float32 ? real_line_kernels<float>(op) : real_line_kernels<double>(op);
}

}  // namespace gable::detail::cpu::HWY_NAMESPACE
