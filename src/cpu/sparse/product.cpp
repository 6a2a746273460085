#include <gable/detail/parallel.hpp>

#include <algorithm>
#include <cstring>

#include "cpu/field_type.hpp"
#include "families/sparse.hpp"

// SpMV and SpMM. A task has consecutive rows with about the same number of entries as any other. It takes C's
// columns in panels whose sums stay in registers, and is bound by memory with any SIMD width.
namespace gable::detail {
namespace {

template <class T, int N>
struct VectorOf {
  using type [[gnu::vector_size(N * sizeof(T))]] = T;
};

template <class T, class Index>
class RowProducts {
 public:
  explicit RowProducts(const SparseProduct& p)
      : offsets_(static_cast<const Index*>(p.pattern.offsets.operand.data)),
        columns_(static_cast<const Index*>(p.pattern.columns.operand.data)),
        values_(static_cast<const T*>(p.values.data)),
        b_(static_cast<const T*>(p.b.data)),
        c_(static_cast<T*>(p.c.data)),
        addend_(p.addend != nullptr ? static_cast<const T*>(p.addend) : c_),
        second_addend_(static_cast<const T*>(p.second_addend)),
        gamma_(static_cast<Real>(p.gamma)),
        b_stride_(p.b.row_stride()),
        c_row_stride_(p.c.row_stride()),
        c_col_stride_(p.c.col_stride()),
        rows_(p.c.rows()),
        cols_(p.c.cols()),
        alpha_(p.alpha.as<T>()),
        beta_(p.beta.as<T>()),
        conjugated_(p.values.conjugated) {}

  void run() const {
    const std::int64_t grain = std::max<std::int64_t>(2048, (1 << 16) / cols_);
    parallel_ranges(offsets_[rows_] + rows_, grain, [&](std::int64_t from, std::int64_t to) {
      const std::int64_t last = row_at(to);
      // Few enough rows that the later panels find A and their ends of B's rows in the cache.
      const std::int64_t together = cols_ <= widest ? rows_ : 32;
      for (std::int64_t first = row_at(from); first < last; first += together) {
        panels<widest>(first, std::min(last, first + together), 0);
      }
    });
  }

 private:
  using Real = real_t<T>;
  static constexpr int parts = is_complex_number<T> ? 2 : 1;
  static constexpr int widest = 128 / parts / sizeof(T);
  /// Entries that are summed one after another in T. A longer row adds such sums in higher precision.
  static constexpr Index stretch = 256;

  /// The first row with at least `work` rows and entries before it.
  std::int64_t row_at(std::int64_t work) const {
    const auto before = [&](const Index& offset) { return offset + (&offset - offsets_) < work; };
    return std::partition_point(offsets_, offsets_ + rows_, before) - offsets_;
  }

  template <int Width>
  void panels(std::int64_t first, std::int64_t last, std::int64_t col) const {
    for (; col + Width <= cols_; col += Width) panel<Width>(first, last, col);
    if constexpr (Width > 1) panels<Width / 2>(first, last, col);
  }

  /// Calls `use(j, sums)` for each vector of real sums, or each complex sum, with the column that it starts at. The two
  /// parts of a complex value multiply B's row apart, so that no lanes are exchanged before the end.
  template <int Width, class Use>
    requires(Width* parts > 1)
  [[gnu::always_inline]] void sum_entries(const T* b, Index first, Index last, const Use& use) const {
    constexpr int lanes = std::min<int>(Width, 16 / sizeof(T));
    using Lanes = typename VectorOf<Real, lanes * parts>::type;
    Lanes sums[Width / lanes] = {}, imaginary[Width / lanes] = {};
    for (Index k = first; k < last; ++k) {
      const T value = values_[k];
      const T* row = b + columns_[k] * b_stride_;
#pragma GCC unroll 8
      for (int j = 0; j < Width / lanes; ++j) {
        Lanes part;
        std::memcpy(&part, row + j * lanes, sizeof part);
        sums[j] += real_part(value) * part;
        if constexpr (parts == 2) imaginary[j] += value.im * part;
      }
    }
#pragma GCC unroll 8
    for (int j = 0; j < Width / lanes; ++j) {
      if constexpr (parts == 1) {
        use(j * lanes, sums[j]);
      } else {
        const Lanes x = sums[j], y = conjugated_ ? -imaginary[j] : imaginary[j];
        for (int i = 0; i < lanes; ++i) use(j * lanes + i, T(x[2 * i] - y[2 * i + 1], x[2 * i + 1] + y[2 * i]));
      }
    }
  }

  /// The same for one real column. Two sums halve the chain of additions, which is what a row waits for.
  template <int Width, class Use>
    requires(Width* parts == 1)
  [[gnu::always_inline]] void sum_entries(const T* b, std::int64_t first, std::int64_t last, const Use& use) const {
    constexpr int ahead = 1024 / sizeof(T);
    __builtin_prefetch(values_ + first + ahead);
    __builtin_prefetch(columns_ + first + ahead);
    T even = 0, odd = 0;
    for (; first + 1 < last; first += 2) {
      even += values_[first] * b[columns_[first] * b_stride_];
      odd += values_[first + 1] * b[columns_[first + 1] * b_stride_];
    }
    if (first < last) even += values_[first] * b[columns_[first] * b_stride_];
    use(0, even + odd);
  }

  /// One row of any length, into any C.
  template <int Width>
  [[gnu::noinline]] void general_row(const T* b, Index first, Index last, std::int64_t at) const {
    wide_t<T> totals[Width] = {};
    for (Index k = first; k < last; k += stretch) {
      sum_entries<Width>(b, k, std::min<Index>(last, k + stretch), [&](int j, auto sums) {
        if constexpr (parts == 2 || Width == 1) {
          totals[j] += wide_t<T>(sums);
        } else {
          for (std::size_t i = 0; i < sizeof sums / sizeof(T); ++i) totals[j + i] += sums[i];
        }
      });
    }
    for (int j = 0; j < Width; ++j, at += c_col_stride_) finish(at, static_cast<T>(totals[j]));
  }

  /// Makes the elements of C from `at` on out of a sum, or a vector of them.
  template <class Sums>
  [[gnu::always_inline]] void finish(std::int64_t at, Sums sums) const {
    const auto read = [&](const T* array) {
      Sums elements;
      std::memcpy(&elements, array + at, sizeof elements);
      return elements;
    };
    sums *= alpha_;
    if (beta_ != 0) sums += beta_ * read(addend_);
    if (second_addend_ != nullptr) sums += gamma_ * read(second_addend_);
    std::memcpy(c_ + at, &sums, sizeof sums);
  }

  template <int Width>
  void panel(std::int64_t first_row, std::int64_t last_row, std::int64_t col) const {
    const RowProducts p = *this;  // which no store can change
    for (std::int64_t row = first_row; row < last_row; ++row) {
      const Index first = p.offsets_[row];
      const Index last = p.offsets_[row + 1];
      const std::int64_t at = row * p.c_row_stride_ + col * p.c_col_stride_;
      if (last - first > stretch || (Width > 1 && p.c_col_stride_ != 1)) {
        general_row<Width>(p.b_ + col, first, last, at);
        continue;
      }
      p.template sum_entries<Width>(p.b_ + col, first, last, [&](int j, auto sums) { p.finish(at + j, sums); });
    }
  }

  const Index* offsets_;
  const Index* columns_;
  const T* values_;
  const T* b_;
  T* c_;
  const T *addend_, *second_addend_;
  Real gamma_;
  std::int64_t b_stride_, c_row_stride_, c_col_stride_, rows_, cols_;
  T alpha_, beta_;
  bool conjugated_;
};

struct CpuSparse final : SparseRoutines {
  void multiply(const Call& /*call*/, const SparseProduct& product) const override {
    with_field_and_index_types(product.values.type, product.pattern.index_type(),
                               [&]<class T, class Index>(T, Index) { RowProducts<T, Index>(product).run(); });
  }
};

const Provide<SparseRoutines, CpuSparse> provide_cpu_sparse;

}  // namespace
}  // namespace gable::detail
