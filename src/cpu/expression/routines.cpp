#include <gable/detail/parallel.hpp>

#include "cpu/expression/evaluator.hpp"

namespace gable::detail::cpu {

void run_stores(const Pass& pass) {
  // Short tiles let the hardware's prefetching of one input run on while another is in use.
  const int64_t elements = pass.code.size() == 1 ? 8192 : 512;
  const int crosswise = crosswise_axis(pass);
  const Tiling tiling(pass, crosswise < 0 ? tile_shape(pass, elements, elements) : square_tile_shape(pass, crosswise));
  const Program program(pass, tiling);
  const Store& first_store = pass.stores[0];
  const TiledArray target = tiling.array(first_store.to, pass.code[first_store.value].type);
  const bool computes_in_place = pass.stores.size() == 1 && first_store.value + 1 == pass.code.size();

  parallel_ranges(tiling.count(), ceil_div(task_elements, tiling.largest().size()), [&](int64_t first, int64_t last) {
    Evaluator evaluator(program);
    for (int64_t index = first; index < last; ++index) {
      const Tile tile = tiling.at(index);
      evaluator.evaluate(tile, computes_in_place && target.is_dense(tile) ? target.at(tile) : nullptr);
      evaluator.store();
    }
  });
}

namespace {

struct CpuExpressions final : ExpressionRoutines {
  void run(const Call& /*call*/, const Pass& pass) const override {
    pass.reductions.empty() ? run_stores(pass) : run_reductions(pass);
  }
  void run_lines(const Call& /*call*/, LineOp op, const Pass& pass) const override { run_line_operation(op, pass); }
};

const Provide<ExpressionRoutines, CpuExpressions> provide_expressions;

}  // namespace
}  // namespace gable::detail::cpu
