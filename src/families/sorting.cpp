#include "families/sorting.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "families/ordering.hpp"
#include "families/steps.hpp"
#include "tuning/table.hpp"

namespace gable::detail {

void exclusive_scan(const Operand& counts) {
  if (counts.empty()) return;
  const Call call("scan", counts.device, 2 * counts.bytes());
  call.routines<OrderingRoutines>().exclusive_scan(call, counts);
}

Storage positions(DType type, std::int64_t count, Device device) {
  Storage list = new_list(type, count, device);
  run_step(Call("positions", device, list.operand.bytes()), count, steps::CountUp{indices_of(list)});
  return list;
}

Storage permuted(const Operand& values, const Operand& order) {
  Storage list = new_list(values.type, order.size(), values.device);
  const Call call("permute", values.device, order.bytes() + 2 * list.operand.bytes());
  const std::int64_t turns = ceil_div(order.size(), steps::GatherValues::per_turn);
  run_step(call, turns,
           steps::GatherValues{values_of(list), values_of(values), indices_of(order), order.size(), turns});
  return list;
}

namespace {

/// Sorts on the last `bits` bits of the keys. An output that has data is written in place of a new one.
SortedByKey sort_by_digits(const Call& call, RadixPass pass, int bits, int pass_bits,
                           const std::array<Operand, 3>& inputs, const Operand& sorted_keys = {}) {
  const int passes = ceil_div(bits, pass_bits);
  pass.is_only = passes == 1;
  Storage sides[2][3];
  sides[1][0].operand = sorted_keys;
  for (int left = passes; left > 0; --left, pass.shift += pass.bits) {
    pass.bits = ceil_div(bits - pass.shift, left);
    for (int i = 0; i < 3; ++i) {
      const Operand& input = inputs[i];
      if (input.element_size == 0) continue;
      Storage& to = sides[left % 2][i];
      if (to.operand.data == nullptr) to = allocate(input, call.device());
      if (input.empty()) continue;
      pass.arrays[i] = {to.operand.data, left == passes ? input.data : pass.arrays[i].to,
                        static_cast<int>(input.element_size)};
    }
    if (!inputs[0].empty()) call.routines<OrderingRoutines>().sort_pass(call, inputs[0].type, pass);
  }
  return {std::move(sides[1][0]), std::move(sides[1][1]), std::move(sides[1][2])};
}

}  // namespace

SortedByKey sort_by_key(const Operand& keys, std::int64_t limit, const Operand& first, const Operand& second) {
  const Call call("sort", keys.device, 2 * (keys.bytes() + first.bytes() + second.bytes()));
  const int bits = std::bit_width(static_cast<std::uint64_t>(std::max<std::int64_t>(limit, 2) - 1));
  return sort_by_digits(call, {.lines = 1, .length = keys.size()}, bits,
                        call.routines<OrderingRoutines>().radix_bits(call, keys.size()), {keys, first, second});
}

Ordering sort_rows(const Call& call, const Operand& rows, bool descending, bool wants_order, const Operand& sorted) {
  const DType type = rows.cols() > call.tuning().sparse.narrow_limit ? DType::int64 : DType::int32;
  const Operand order = wants_order ? describe(type, 2, 1, rows.rows(), rows.cols()) : Operand{};
  SortedByKey found =
      sort_by_digits(call, {.lines = rows.rows(), .length = rows.cols(), .descending = descending},
                     static_cast<int>(8 * rows.element_size),
                     call.routines<OrderingRoutines>().radix_bits(call, INT64_MAX), {rows, order, {}}, sorted);
  return {std::move(found.keys), std::move(found.first)};
}

Ordering sort_keys(const Operand& keys, std::int64_t limit) {
  SortedByKey sorted = sort_by_key(keys, limit, describe(keys.type, 1, 1, 1, keys.size()));
  return {std::move(sorted.keys), std::move(sorted.first)};
}

Storage offsets_of_sorted(const Operand& keys, std::int64_t limit) {
  Storage offsets = new_list(keys.type, limit + 1, keys.device);
  const Call call("find_runs", keys.device, offsets.operand.bytes());
  run_step(call, limit + 1, steps::FindRuns{indices_of(offsets), indices_of(keys), keys.size()});
  return offsets;
}

}  // namespace gable::detail
