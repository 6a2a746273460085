#include <gable/detail/parallel.hpp>

#include <algorithm>

#include "cpu/expression/evaluator.hpp"

namespace gable::detail::cpu {

namespace {

/// Whether to write the one output past the caches: it would not stay there, and the pass does not read it.
bool streams_output(const Pass& pass) {
  constexpr int64_t larger_than_caches = int64_t{32} << 20;
  const Store& store = pass.stores[0];
  return pass.stores.size() == 1 &&
         pass.size() * static_cast<int64_t>(size_of(pass.code[store.value].type)) >= larger_than_caches &&
         std::ranges::none_of(pass.inputs, [&](const Access& input) { return input.data == store.to.data; });
}

void run_stores(const Pass& pass) {
  const bool streams = streams_output(pass);
  // Short tiles keep reads from memory going during arithmetic. Chosen on an Ice Lake Xeon, for cpu/fused/chain.
  const int64_t elements = pass.code.size() == 1 ? 8192 : streams ? 256 : 512;
  const int crosswise = crosswise_axis(pass);
  const Tiling tiling(pass, crosswise < 0 ? tile_shape(pass, elements, elements) : square_tile_shape(pass, crosswise));
  const Program program(pass, tiling);
  const int value = pass.stores[0].value;
  const TiledArray target = tiling.array(pass.stores[0].to, pass.code[value].type);
  const bool computes_in_place = pass.stores.size() == 1 && value + 1 == pass.code.size();

  parallel_ranges(tiling.count(), ceil_div(task_elements, tiling.largest().size()), [&](int64_t first, int64_t last) {
    Evaluator evaluator(program);
    for (int64_t index = first; index < last; ++index) {
      const Tile tile = tiling.at(index);
      const bool dense = target.is_dense(tile);
      evaluator.evaluate(tile, dense && computes_in_place && !streams ? target.at(tile) : nullptr);
      dense&& streams ? stream_out(target.at(tile), evaluator.value(value), tile.size() * target.element_size)
                      : evaluator.store();
    }
    if (streams) finish_streaming();
  });
}

struct CpuExpressions final : ExpressionRoutines {
  void run(const Call& /*call*/, const Pass& pass) const override {
    pass.reductions.empty() ? run_stores(pass) : run_reductions(pass);
  }
  // A line goes to one thread, so they must not be few and very long.
  bool takes_softmax(const Call& /*call*/, const Pass& pass) const override {
    return pass.reduced == 0b100 && (pass.shape[2] <= 1 << 17 || pass.shape[0] * pass.shape[1] >= 64);
  }
  void run_lines(const Call& /*call*/, LineOp op, const Pass& pass) const override { run_line_operation(op, pass); }
};

const Provide<ExpressionRoutines, CpuExpressions> provide_expressions;

}  // namespace
}  // namespace gable::detail::cpu
