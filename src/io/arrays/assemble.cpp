// A stable sort of entries by position in two passes: the leading bits deal them into buckets that fit the cache, and
// the next bits order each bucket but for small groups. Time and memory follow the entries, not the shape.
#include "io/arrays/assemble.hpp"

#include <gable/detail/parallel.hpp>

#include <algorithm>
#include <complex>
#include <cstring>
#include <numeric>

#include "io/arrays/conform.hpp"

namespace gable::detail::io {
namespace {

int bits_of(std::uint64_t x) { return static_cast<int>(std::bit_width(x)); }

template <class T>
class Assembly {
 public:
  Assembly(const File& file, const Operand& shape, Symmetry symmetry, WordRuns runs)
      : file_(file), symmetry_(symmetry), runs_(std::move(runs)) {
    result_ = {.structure = Structure::sparse, .shape = shape, .column_bits = column_bits_for(file, shape)};
    std::size_t listed = 0;
    for (const auto& run : runs_.runs()) listed += run.size() / words;
    const int position_bits = bits_of(std::max<std::int64_t>(shape.rows(), 1) - 1) + result_.column_bits;
    const int bucket_bits = std::min({bits_of(listed >> 12), 10, position_bits});
    buckets_ = std::int64_t{1} << bucket_bits;
    shift_ = position_bits - bucket_bits;
  }

  Contents run() && {
    if (symmetry_ != Symmetry::general) require_one_triangle();
    const std::vector<std::int64_t> starts = deal();
    runs_ = {};
    std::vector<std::int64_t> kept(buckets_);
    parallel_ranges(buckets_, 8, [&](std::int64_t first, std::int64_t last) {
      Scratch scratch;
      for (std::int64_t b = first; b < last; ++b) kept[b] = order(starts[b], starts[b + 1] - starts[b], scratch);
    });
    std::int64_t count = 0;
    for (std::int64_t b = 0; b < buckets_; count += kept[b++]) {
      if (count == starts[b]) continue;
      std::copy_n(positions_ + starts[b], kept[b], positions_ + count);
      std::copy_n(values_ + starts[b], kept[b], values_ + count);
    }
    result_.values.operand.shape[col_axis] = result_.positions.operand.shape[col_axis] = count;
    return std::move(result_);
  }

 private:
  struct Entry {
    Word position;
    T value;
  };
  struct Scratch {
    std::vector<Entry> entries;
    std::vector<std::int64_t> ends;
  };
  static constexpr std::size_t words = sizeof(Entry) / sizeof(Word);

  Word row_of(Word position) const { return position >> result_.column_bits; }
  Word col_of(Word position) const { return position & ((Word{1} << result_.column_bits) - 1); }
  Word mirrored(Word position) const { return col_of(position) << result_.column_bits | row_of(position); }

  [[noreturn]] void refuse(Word position, const char* cause) const {
    file_.fail("row {}, column {}: {}", row_of(position) + 1, col_of(position) + 1, cause);
  }

  Entry mirror_image(Entry entry) const {
    if constexpr (Complex<T>) {
      if (symmetry_ == Symmetry::hermitian) entry.value = std::conj(entry.value);
    }
    if (symmetry_ == Symmetry::skew) {
      if constexpr (std::is_integral_v<T>) {
        if (entry.value == INT64_MIN) refuse(entry.position, "the entry's negative is out of range for int64");
      }
      entry.value = -entry.value;
    }
    return {mirrored(entry.position), entry.value};
  }

  /// A file that lists an entry and its mirror image is a general one under the wrong name: each would count twice.
  void require_one_triangle() const {
    const auto each_position = [&](const auto& visit) {
      for (const auto& run : runs_.runs()) {
        for (std::size_t k = 0; k < run.size(); k += words) visit(run[k]);
      }
    };
    std::int64_t above = 0;
    std::int64_t below = 0;
    each_position([&](Word p) {
      above += row_of(p) < col_of(p);
      below += row_of(p) > col_of(p);
    });
    if (above == 0 || below == 0) return;
    std::vector<Word> images;
    each_position([&](Word p) {
      if (row_of(p) < col_of(p)) images.push_back(mirrored(p));
    });
    std::ranges::sort(images);
    each_position([&](Word p) {
      if (!std::ranges::binary_search(images, p)) return;
      refuse(p, "both this entry and its mirror image are listed, so the banner should say 'general'");
    });
  }

  /// The runs are shared among tasks in groups, in order.
  template <class Visit>
  void each_entry(std::int64_t group, std::int64_t groups, const Visit& visit) const {
    const auto& runs = runs_.runs();
    for (std::int64_t r = group * std::ssize(runs) / groups; r < (group + 1) * std::ssize(runs) / groups; ++r) {
      for (const Word *word = runs[r].data(), *end = word + runs[r].size(); word != end; word += words) {
        Entry entry;
        std::memcpy(static_cast<void*>(&entry), word, sizeof entry);
        visit(entry);
        if (symmetry_ != Symmetry::general && mirrored(entry.position) != entry.position) visit(mirror_image(entry));
      }
    }
  }

  /// Puts each entry into its bucket, and gives the buckets' starts.
  std::vector<std::int64_t> deal() {
    const std::int64_t groups = std::min<std::int64_t>(std::ssize(runs_.runs()), 4 * thread_count());
    std::vector<std::vector<std::int64_t>> next(groups, std::vector<std::int64_t>(buckets_));
    parallel_for(groups, [&, shift = shift_](std::int64_t group) {
      each_entry(group, groups,
                 [counts = next[group].data(), shift](const Entry& e) { ++counts[e.position >> shift]; });
    });
    std::vector<std::int64_t> starts = {0};
    for (std::int64_t b = 0, count = 0; b < buckets_; ++b) {
      for (auto& counts : next) count += std::exchange(counts[b], count);
      starts.push_back(count);
    }
    result_.positions = file_.allocate_list(DType::int64, starts.back());
    result_.values = file_.allocate_list(result_.type(), starts.back());
    positions_ = data_of<Word>(result_.positions);
    values_ = data_of<T>(result_.values);
    parallel_for(groups, [&](std::int64_t group) {
      each_entry(group, groups, [this, places = next[group].data(), shift = shift_](const Entry& entry) {
        const std::int64_t k = places[entry.position >> shift]++;
        positions_[k] = entry.position;
        values_[k] = entry.value;
      });
    });
    return starts;
  }

  /// Sorts one bucket in place and sums its duplicates. Gives the number of entries that are left.
  std::int64_t order(std::int64_t start, std::int64_t count, Scratch& scratch) const {
    Word* positions = positions_ + start;
    T* values = values_ + start;
    if (std::adjacent_find(positions, positions + count, std::greater_equal()) == positions + count) return count;

    const int bits = std::min({bits_of(count), shift_, 20});
    const auto group_of = [shift = shift_ - bits, mask = (Word{1} << bits) - 1](Word p) { return p >> shift & mask; };
    auto& [entries, ends] = scratch;
    entries.resize(count);
    ends.assign((std::size_t{1} << bits) + 1, 0);
    for (std::int64_t k = 0; k < count; ++k) ++ends[group_of(positions[k]) + 1];
    const std::int64_t largest = std::ranges::max(ends);
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    for (std::int64_t k = 0; k < count; ++k) entries[ends[group_of(positions[k])]++] = {positions[k], values[k]};

    constexpr std::int64_t few = 32;
    const auto before = [](const Entry& a, const Entry& b) { return a.position < b.position; };
    for (std::size_t g = 0; largest > few && g < ends.size(); ++g) {
      const auto first = entries.begin() + (g == 0 ? 0 : ends[g - 1]);
      const auto last = entries.begin() + ends[g];
      if (last - first > few && !std::is_sorted(first, last, before)) std::stable_sort(first, last, before);
    }
    for (std::int64_t k = 1; k < count; ++k) {
      for (std::int64_t j = k; j > 0 && before(entries[j], entries[j - 1]); --j) std::swap(entries[j], entries[j - 1]);
    }

    std::int64_t kept = 0;
    for (const Entry& entry : entries) {
      if (kept > 0 && positions[kept - 1] == entry.position) {
        add(values[kept - 1], entry);
      } else {
        positions[kept] = entry.position;
        values[kept++] = entry.value;
      }
    }
    return kept;
  }

  void add(T& sum, const Entry& entry) const {
    if constexpr (std::is_integral_v<T>) {
      if (__builtin_add_overflow(sum, entry.value, &sum)) refuse(entry.position, "the duplicates' sum overflows int64");
    } else {
      sum += entry.value;
    }
  }

  const File& file_;
  Symmetry symmetry_;
  WordRuns runs_;
  Contents result_;
  std::int64_t buckets_ = 1;
  int shift_ = 0;
  Word* positions_ = nullptr;
  T* values_ = nullptr;
};

}  // namespace

Contents assemble(const File& file, const Operand& shape, Symmetry symmetry, WordRuns runs) {
  if (shape.type == DType::int64) return Assembly<std::int64_t>(file, shape, symmetry, std::move(runs)).run();
  if (shape.type == DType::float64) return Assembly<double>(file, shape, symmetry, std::move(runs)).run();
  return Assembly<std::complex<double>>(file, shape, symmetry, std::move(runs)).run();
}

}  // namespace gable::detail::io
