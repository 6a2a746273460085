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

  /// Sums exp(x - shift), and writes the terms to `out` unless it is null. This is the one loop that memory could keep
  /// up with, so it fetches what is needed next: the line after `x`, and `target`.
  static HWY_INLINE Exponentials exponentials(T* out, const T* x, int64_t n, T shift, const void* target) {
    const auto lanes = static_cast<int64_t>(hn::Lanes(D()));
    const auto shifts = hn::Set(D(), shift);
    double sum = 0;
    std::size_t ones = 0;
    const auto counted = [&](hn::Vec<D> values, hn::Vec<D> terms) HWY_ATTR {
      if (!Logarithm) return terms;
      ones += hn::CountTrue(D(), values == shifts);
      return hn::IfThenZeroElse(values == shifts, terms);
    };
    int64_t i = 0;
    while (i + lanes <= n) {
      auto run = hn::Zero(D());
      for (const int64_t end = smaller(n, i + 16 * lanes); i + lanes <= end; i += lanes) {
        __builtin_prefetch(x + n + i, 0, 2);
        __builtin_prefetch(static_cast<const T*>(target) + i, 0, 2);
        const auto values = hn::LoadU(D(), x + i), terms = Math<T>::exp(values - shifts);
        if (out != nullptr) hn::StoreU(terms, D(), out + i);
        run = run + counted(values, terms);
      }
      sum += hn::GetLane(hn::SumOfLanes(D(), run));
    }
    if (i < n) {
      const auto values = load_tail(D(), x + i, n - i, op::lowest<T>()), terms = Math<T>::exp(values - shifts);
      if (out != nullptr) store_tail(terms, D(), out + i, n - i);
      sum += hn::GetLane(hn::SumOfLanes(D(), counted(values, terms)));
    }
    return {shift, sum, static_cast<double>(ones)};
  }

  static LineSummary summarize_for(const void* target, const void* x, int64_t n) {
    const T shift = shift_for(largest(static_cast<const T*>(x), n));
    return {exponentials(nullptr, static_cast<const T*>(x), n, shift, target)};
  }
  static LineSummary summarize(const void* x, int64_t n) { return summarize_for(x, x, n); }

  static void divide(T* out, int64_t n, double sum) {
    each_lane(n, [out, share = static_cast<T>(1 / sum)](int64_t i) { out[i] *= share; });
  }

  static void piece(void* to, const void* from, int64_t n, const LineSummary& summary) {
    const Exponentials& line = summary.exponentials;
    T* out = static_cast<T*>(to);
    const T* x = static_cast<const T*>(from);
    const auto shift = static_cast<T>(line.shift);
    if constexpr (Logarithm) {
      const auto log_sum = static_cast<T>(std::log1p(line.sum + (line.ones - 1)));
      each_lane(n, [=](int64_t i) { out[i] = (x[i] - shift) - log_sum; });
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
      divide(out, n, exponentials(out, x, n, shift_for(largest(x, n)), out).sum);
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
      each_lane(width, [=](int64_t j) { sums[j] += Logarithm && out[j] == 0 ? 0 : exps[j]; });
    }
    if constexpr (Logarithm) {
      std::fill_n(terms, width, T{-1});
      fold_rows<T>(terms, {to, nullptr, block.depth, width},
                   [](T ones, T x, int64_t) { return ones + (x == 0 ? 1 : 0); });
      each_lane(width, [=](int64_t j) { sums[j] += terms[j]; });
      transform<double, Wide::log1p>(sums, sums, width);
    }
    each_lane(width, [=](int64_t j) { terms[j] = static_cast<T>(Logarithm ? sums[j] : 1 / sums[j]); });
    for (int64_t row = 0; row < block.depth; ++row) {
      T* out = static_cast<T*>(to) + row * width;
      each_lane(width, [=](int64_t j) { out[j] = Logarithm ? out[j] - terms[j] : out[j] * terms[j]; });
    }
  }

  static constexpr LineKernels kernels{whole_line, summarize, piece, columns};
};

template <class T>
struct CumulativeSum {
  using Sum = sum_t<T>;

  /// Calls `visit(first, sums, count, run)` with the own sums of each short run, and returns the total.
  template <class Visit>
  static HWY_INLINE Sum for_each_run(const T* x, int64_t n, const Visit& visit) {
    RunningSum<T> runs;
    const auto one = [&](int64_t first, int64_t count) HWY_ATTR {
      Sum sums[plain_run];
      Sum sum = 0;
      for (int64_t i = 0; i < count; ++i) sums[i] = sum += x[first + i];
      visit(first, sums, count, next_piece(runs, sum));
    };
    for (int64_t first = 0; first + plain_run <= n; first += plain_run) one(first, plain_run);
    one(n - n % plain_run, n % plain_run);
    return runs.value;
  }

  template <class Place>
  static HWY_INLINE void write(void* to, const void* from, int64_t n, const Place& place) {
    for_each_run(static_cast<const T*>(from), n,
                 [&](int64_t first, const Sum* sums, int64_t count, const Piece<Sum>& own) HWY_ATTR {
                   T* out = static_cast<T*>(to) + first;
                   each_lane(count, [=, run = place(own)](int64_t i) { out[i] = static_cast<T>(run(sums[i])); });
                 });
  }

  static LineSummary summarize(const void* from, int64_t n) {
    LineSummary summary;
    std::get<Piece<Sum>>(summary.pieces).total = for_each_run(static_cast<const T*>(from), n, [](auto&&...) {});
    return summary;
  }

  static void piece(void* to, const void* from, int64_t n, const LineSummary& summary) {
    write(to, from, n,
          [piece = std::get<Piece<Sum>>(summary.pieces)](const Piece<Sum>& run) { return piece.holding(run); });
  }

  static void whole_line(void* to, const void* from, int64_t n) { write(to, from, n, std::identity()); }

  static void columns(void* to, const Columns& block, Partials state) {
    Sum *sums = state.field<Sum>(0), *lost = state.field<Sum>(1);
    for (int64_t row = 0; row < block.depth; ++row) {
      const T* x = static_cast<const T*>(block.values) + row * block.width;
      T* out = static_cast<T*>(to) + row * block.width;
      each_lane(block.width, [=](int64_t j) {
        RunningSum<T> line{sums[j]};
        if constexpr (is_same<T, double>) line.lost = lost[j];
        line.add(x[j]);
        if constexpr (is_same<T, double>) lost[j] = line.lost;
        out[j] = static_cast<T>(sums[j] = line.value);
      });
    }
  }

  static constexpr LineKernels kernels{whole_line, summarize, piece, columns};
};

template <class T>
LineKernels real_line_kernels(LineOp op) {
  if (op == LineOp::cumsum) return CumulativeSum<T>::kernels;
  return op == LineOp::softmax ? Softmax<T, false>::kernels : Softmax<T, true>::kernels;
}

inline LineKernels line_kernels_for(LineOp op, DType type) {
  if (type == DType::int64) return CumulativeSum<int64_t>::kernels;
  return type == DType::float32 ? real_line_kernels<float>(op) : real_line_kernels<double>(op);
}

}  // namespace gable::detail::cpu::HWY_NAMESPACE
