#include <gable/detail/parallel.hpp>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

#include "cpu/field_type.hpp"
#include "families/ordering.hpp"

namespace gable::detail {
namespace {

template <class Index>
void scan_in_parts(Index* counts, std::int64_t count) {
  constexpr std::int64_t grain = 1 << 16;
  std::vector<Index> before(ceil_div(count, grain));
  parallel_ranges(count, grain, [&](std::int64_t first, std::int64_t last) {
    before[first / grain] = std::accumulate(counts + first, counts + last, Index{0});
  });
  std::exclusive_scan(before.begin(), before.end(), before.begin(), Index{0});
  parallel_ranges(count, grain, [&](std::int64_t first, std::int64_t last) {
    std::exclusive_scan(counts + first, counts + last, counts + first, before[first / grain]);
  });
}

/// Moves one array's elements in [first, last) to where `places` says that their digits start.
template <int Size, class Key>
void distribute(const RadixPass pass, const RadixPass::Array array, std::int64_t start, std::int64_t first,
                std::int64_t last, const std::vector<std::int64_t>& places) {
  std::vector<std::int64_t> next(places.begin(), places.end());
  const Key* keys = static_cast<const Key*>(pass.arrays[0].from) + start;
  for (std::int64_t i = first; i < last; ++i) {
    const auto position = static_cast<std::conditional_t<Size == 4, std::int32_t, std::int64_t>>(i);
    std::memcpy(static_cast<char*>(array.to) + Size * next[pass.digit(keys[i])]++,
                array.from != nullptr
                    ? static_cast<const void*>(static_cast<const char*>(array.from) + Size * (start + i))
                    : &position,
                Size);
  }
}

/// Of the line that begins at `start`.
template <class Key>
void sort_by_digit(const RadixPass& pass, std::int64_t start) {
  const Key* keys = static_cast<const Key*>(pass.arrays[0].from) + start;
  const std::int64_t grain = std::max<std::int64_t>(1 << 16, ceil_div(pass.length, 4 * thread_count()));
  std::vector places(ceil_div(pass.length, grain), std::vector<std::int64_t>(std::size_t{1} << pass.bits));
  parallel_ranges(pass.length, grain, [&, pass](std::int64_t first, std::int64_t last) {
    std::int64_t* counts = places[first / grain].data();
    for (std::int64_t i = first; i < last; ++i) ++counts[pass.digit(keys[i])];
  });
  std::int64_t total = start;
  for (int digit = 0; digit < 1 << pass.bits; ++digit) {
    for (auto& part : places) total += std::exchange(part[digit], total);
  }
  // An array at a time, so that the lines being filled stay in the cache.
  parallel_ranges(pass.length, grain, [&](std::int64_t first, std::int64_t last) {
    for (const RadixPass::Array& array : pass.arrays) {
      if (array.element_size == 4) distribute<4, Key>(pass, array, start, first, last, places[first / grain]);
      if (array.element_size == 8) distribute<8, Key>(pass, array, start, first, last, places[first / grain]);
    }
  });
}

struct CpuOrdering final : OrderingRoutines {
  void exclusive_scan(const Call& /*call*/, const Operand& counts) const override {
    if (counts.type == DType::int32) return scan_in_parts(static_cast<std::int32_t*>(counts.data), counts.size());
    scan_in_parts(static_cast<std::int64_t*>(counts.data), counts.size());
  }

  int radix_bits(const Call& /*call*/, std::int64_t /*count*/) const override { return 11; }

  void sort_pass(const Call& /*call*/, DType type, const RadixPass& pass) const override {
    with_ordered_type(type, [&]<class Key>(Key) {
      for (std::int64_t line = 0; line < pass.lines; ++line) sort_by_digit<Key>(pass, line * pass.length);
    });
  }
};

const Provide<OrderingRoutines, CpuOrdering> provide_cpu_ordering;

}  // namespace
}  // namespace gable::detail
