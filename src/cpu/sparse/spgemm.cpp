// Sparse times sparse by rows (Gustavson, 1978), with a hash table for the columns of each. A task keeps the rows that
// it has made until the size of all is known, so each term is computed once.
#include "families/spgemm.hpp"

#include <gable/detail/parallel.hpp>

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include "cpu/field_type.hpp"
#include "families/steps.hpp"
#include "portable/part.hpp"

namespace gable::detail {
namespace {

template <class T, class Index>
struct TypedRows {
  explicit TypedRows(const CsrArrays& a)
      : offsets(static_cast<const Index*>(a.offsets.data)),
        columns(static_cast<const Index*>(a.columns.data)),
        values(static_cast<const T*>(a.values.data)),
        conjugated(a.values.conjugated) {}

  wide_t<T> value(Index k) const { return static_cast<wide_t<T>>(conj_if(conjugated, values[k])); }

  const Index *offsets, *columns;
  const T* values;
  bool conjugated;
};

/// The sums of one row of C at a time.
template <class T, class Index>
class RowSums {
 public:
  struct Entry {
    Index column;
    wide_t<T> sum;
  };

  RowSums(const CsrArrays& a, const CsrArrays& b) : a_(a), b_(b), widest_(std::min(b.cols, b.columns.size())) {}

  /// In the order of their first terms. They last until the next call.
  std::span<Entry> of_row(std::int64_t row) {
    start(row);
    const TypedRows<T, Index> b = b_;
    Entry* const entries = entries_.data();
    Index count = 0;
    for (Index k = a_.offsets[row]; k < a_.offsets[row + 1]; ++k) {
      const wide_t<T> factor = a_.value(k);
      const Index last = b.offsets[a_.columns[k] + 1];
      for (Index n = b.offsets[a_.columns[k]]; n < last; ++n) {
        Slot& slot = slot_of(b.columns[n]);
        if (slot.row != row_) {
          slot = {row_, b.columns[n], count};
          entries[count++] = {b.columns[n], {}};
        }
        accumulate(entries[slot.place].sum, factor, b.value(n));
      }
    }
    return {entries, static_cast<std::size_t>(count)};
  }

  /// Of the last row, as long as its entries have not been moved.
  const Entry* find(std::int64_t column) {
    const Slot& slot = slot_of(static_cast<Index>(column));
    return slot.row == row_ ? &entries_[slot.place] : nullptr;
  }

 private:
  /// One that an earlier row filled is empty.
  struct Slot {
    Index row = -1, column = 0, place = 0;
  };

  void start(std::int64_t row) {
    row_ = static_cast<Index>(row);
    std::int64_t terms = 0;
    for (Index k = a_.offsets[row]; k < a_.offsets[row + 1]; ++k)
      terms += b_.offsets[a_.columns[k] + 1] - b_.offsets[a_.columns[k]];
    const auto most = static_cast<std::size_t>(std::min(terms, widest_));
    if (most < entries_.size()) return;
    entries_.resize(std::bit_ceil(most + 1));
    slots_.assign(std::max<std::size_t>(2 * entries_.size(), 1024), {});
    shift_ = 64 - std::countr_zero(slots_.size());
  }

  Slot& slot_of(Index column) {
    std::size_t at = static_cast<std::uint64_t>(column) * 0x9e3779b97f4a7c15 >> shift_;
    while (slots_[at].row == row_ && slots_[at].column != column) at = (at + 1) & (~std::size_t{0} >> shift_);
    return slots_[at];
  }

  TypedRows<T, Index> a_, b_;
  std::int64_t widest_;
  std::vector<Slot> slots_;
  std::vector<Entry> entries_;
  Index row_ = 0;
  int shift_ = 0;
};

/// A mesh's terms come nearly in order.
template <class Entry>
void sort_by_column(std::span<Entry> entries) {
  if (entries.size() > 48) return (void)std::ranges::sort(entries, {}, &Entry::column);
  for (std::size_t i = 1; i < entries.size(); ++i) {
    const Entry moved = entries[i];
    std::size_t j = i;
    for (; j > 0 && entries[j - 1].column > moved.column; --j) entries[j] = entries[j - 1];
    entries[j] = moved;
  }
}

std::int64_t rows_of_a_task(const CsrArrays& a) {
  return std::max<std::int64_t>(1, 8192 * a.rows / (a.columns.size() + a.rows));
}

template <class T, class Index>
void multiply_rows(const Call& call, const CsrArrays& a, const CsrArrays& b, std::int64_t most_entries,
                   const SpgemmRoutines::Allocate& allocate) {
  struct Band {
    Buffer columns, values;
    std::int64_t entries = 0;
  };
  const std::int64_t grain = rows_of_a_task(a);
  std::vector<Band> bands(ceil_div(a.rows, grain));
  Storage counts = allocate_zeros(describe(DType::int64, 1, 1, 1, a.rows + 1), call.device());
  std::atomic<std::int64_t> total = 0;
  parallel_ranges(a.rows, grain, [&](std::int64_t first, std::int64_t last) {
    RowSums<T, Index> sums(a, b);
    std::vector<Index> columns;
    std::vector<T> values;
    for (std::int64_t row = first; row < last && total + std::ssize(columns) <= most_entries; ++row) {
      const auto entries = sums.of_row(row);
      sort_by_column(entries);
      static_cast<std::int64_t*>(counts.operand.data)[row] = std::ssize(entries);
      for (const auto& [column, sum] : entries) columns.push_back(column), values.push_back(static_cast<T>(sum));
    }
    total += std::ssize(columns);
    Band& band = bands[first / grain] = {Buffer(columns.size() * sizeof(Index), call.device()),
                                         Buffer(values.size() * sizeof(T), call.device()), std::ssize(columns)};
    std::ranges::copy(columns, static_cast<Index*>(band.columns.data()));
    std::ranges::copy(values, static_cast<T*>(band.values.data()));
  });
  const CsrArrays* c = total <= most_entries ? allocate(std::move(counts)) : nullptr;
  if (c == nullptr) return;
  parallel_for(std::ssize(bands), [&](std::int64_t task) {
    const Band band = std::move(bands[task]);
    const std::int64_t first = indices_of(c->offsets)[task * grain];
    const auto* columns = static_cast<const Index*>(band.columns.data());
    if (c->columns.type == DType::int32) {
      std::copy_n(columns, band.entries, static_cast<std::int32_t*>(c->columns.data) + first);
    } else {
      std::copy_n(columns, band.entries, static_cast<std::int64_t*>(c->columns.data) + first);
    }
    std::copy_n(static_cast<const T*>(band.values.data()), band.entries, static_cast<T*>(c->values.data) + first);
  });
}

template <class T, class Index>
void refill_rows(const CsrArrays& a, const CsrArrays& b, const CsrArrays& c, steps::Finding misfit) {
  parallel_ranges(a.rows, rows_of_a_task(a), [&](std::int64_t first, std::int64_t last) {
    RowSums<T, Index> sums(a, b);
    const steps::Indices offsets = indices_of(c.offsets), columns = indices_of(c.columns);
    for (std::int64_t row = first; row < last; ++row) {
      std::int64_t left = std::ssize(sums.of_row(row));
      for (std::int64_t k = offsets[row]; k < offsets[row + 1]; ++k) {
        const auto* entry = sums.find(columns[k]);
        static_cast<T*>(c.values.data)[k] = entry != nullptr ? static_cast<T>(entry->sum) : T{};
        left -= entry != nullptr;
      }
      if (left > 0 && misfit.first != nullptr) misfit.report(row);
    }
  });
}

struct CpuSpgemm final : SpgemmRoutines {
  void multiply(const Call& call, const CsrArrays& a, const CsrArrays& b, std::int64_t most_entries,
                const Allocate& allocate) const override {
    with_field_and_index_types(a.values.type, a.columns.type, [&]<class T, class Index>(T, Index) {
      multiply_rows<T, Index>(call, a, b, most_entries, allocate);
    });
  }

  void refill(const Call& /*call*/, const CsrArrays& a, const CsrArrays& b, const CsrArrays& c,
              steps::Finding misfit) const override {
    with_field_and_index_types(a.values.type, a.columns.type,
                               [&]<class T, class Index>(T, Index) { refill_rows<T, Index>(a, b, c, misfit); });
  }
};

const Provide<SpgemmRoutines, CpuSpgemm> provide_cpu_spgemm;

}  // namespace
}  // namespace gable::detail
