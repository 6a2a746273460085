#include "ops/sparse/common.hpp"

namespace gable::detail {
namespace {

/// Transposes `payload` if the pattern is symmetric, as those of most meshes and undirected graphs are. That takes one
/// pass where a sort takes several.
std::optional<Storage> mirror(const Call& call, const SparsePattern& a, const Operand& payload) {
  if (a.rows != a.cols) return std::nullopt;
  const std::int64_t stride = (a.rows / 4096) | 1;
  Findings probed(call);
  run_step(call, ceil_div(a.rows, stride), steps::ProbeMirrors{rows_of(a), stride, probed[0]});
  if (probed.first()) return std::nullopt;

  Storage moved = payload.element_size == 0 ? Storage{} : new_list(payload.type, payload.size(), a.device());
  Findings missing(call);
  for_each_entry(call, a, steps::MirrorValues{rows_of(a), values_of(moved), values_of(payload), missing[0]});
  if (missing.first()) return std::nullopt;
  return moved;
}

/// `payload` has an integer or a real for each entry, or is no array at all; `order` is what becomes of it.
Transposition transpose_with(const Call& call, const SparsePattern& a, const Operand& payload) {
  if (auto moved = mirror(call, a, payload)) return {nullptr, std::move(*moved)};
  SortedByKey sorted = sort_by_key(a.columns.operand, a.cols, row_indices(call, a).operand, payload);
  return {std::make_shared<SparsePattern>(a.cols, a.rows, offsets_of_sorted(sorted.keys.operand, a.cols),
                                          std::move(sorted.first)),
          std::move(sorted.second)};
}

Transposition find_transposition(const Call& call, const SparsePattern& a) {
  return transpose_with(call, a, positions(a.index_type(), a.entries(), a.device()).operand);
}

struct FillWithOnes {
  template <class T>
  static void run(const steps::Values& /*like*/, const Operand& list) {
    const T one[2] = {1, 0};
    fill(list, one);
  }
};

Storage ones_like(const Operand& values) {
  Storage ones = new_list(values.type, values.size(), values.device);
  values_of(ones).by_type<FillWithOnes>(ones.operand);
  return ones;
}

}  // namespace

Csr transpose(const SparseOperand& a, bool pattern_only) {
  const SharedPattern& pattern = a.state->pattern;
  const Operand& values = a.state->values.operand;
  const Call call("transpose", a.device(), 2 * (pattern->bytes() + values.bytes()));
  Transposition result;
  if (a.transposed) {
    if (!pattern_only) result.order = allocate_copy(stored_values(a), a.device());
  } else if (pattern_only) {
    result = transpose_with(call, *pattern, {});
  } else if (is_real(values.type) || is_integer(values.type)) {
    result = transpose_with(call, *pattern, values);
  } else {
    result = find_transposition(call, *pattern);
    result.order = permuted(values, result.order.operand);
    if (stored_values(a).conjugated) assign(result.order.operand, leaf(conjugated(result.order.operand)));
  }
  return Csr(new CsrState(result.pattern ? result.pattern : lasting(pattern),
                          pattern_only ? ones_like(values) : std::move(result.order)));
}

SparseRows in_rows(const Call& call, const SparseOperand& a) {
  const CsrState& state = *a.state;
  if (!a.transposed) return {state.pattern, {stored_values(a)}};

  const Transposition& kept =
      state.pattern->transposition.get(call, [&](const Call& own) { return find_transposition(own, *state.pattern); });
  const SharedPattern& pattern = kept.pattern ? kept.pattern : state.pattern;
  const auto gather = [&](const Call& /*own*/) { return permuted(state.values.operand, kept.order.operand); };
  // A graph must see the values as they are at each replay.
  Storage values =
      state.lent || call.is_recorded() ? gather(call) : Storage{state.transposed_values.get(call, gather).operand};
  values.operand.conjugated = stored_values(a).conjugated;
  return {pattern, std::move(values)};
}

}  // namespace gable::detail
