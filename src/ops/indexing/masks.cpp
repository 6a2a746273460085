#include <gable/indexing.hpp>

#include "expr/node.hpp"
#include "ops/operands.hpp"
#include "ops/sparse/common.hpp"
#include "portable/steps/selection.hpp"
#include "runtime/fail.hpp"

namespace gable::detail {

Storage nonzero(const Term& mask) {
  const Operand shape = mask.shape();
  const Call call("nonzero", shape.device, shape.bytes());
  call.require_waitable();
  Storage flags = mask->is_array() && mask->type == DType::boolean ? Storage{stored(mask)} : Storage{};
  if (flags.operand.data == nullptr || !is_contiguous(flags.operand)) {
    flags =
        allocate_scratch(describe(DType::boolean, shape.rank, shape.count(), shape.rows(), shape.cols()), shape.device);
    assign(flags.operand, cast(mask, DType::boolean));
  }
  const std::int64_t teams = ceil_div(shape.size(), steps::ListSetElements::stretch);
  const std::int64_t turns = shape.device.is_gpu() ? teams * call.routines<StepRoutines>().warp_size(call) : teams;
  const Storage before = new_counts(teams, shape.device);
  steps::ListSetElements step{
      {}, static_cast<const bool*>(flags.operand.data), shape.size(), static_cast<std::int64_t*>(before.operand.data)};
  run_step(call, turns, step);
  Storage positions = new_list(DType::int64, scan_counts(call, before), shape.device);
  step.positions = static_cast<std::int64_t*>(positions.operand.data);
  if (!positions.operand.empty()) run_step(call, turns, step);
  return positions;
}

Storage positions_in(const char* operation, const Term& mask, std::int64_t size) {
  const Operand shape = mask.shape();
  if (shape.size() != size || (size > 0 && std::max(shape.rows(), shape.cols()) != size))
    fail<ShapeError>("{}: a mask of the shape {} cannot choose among {}", operation, shape_text(shape), size);
  return nonzero(mask);
}

}  // namespace gable::detail
