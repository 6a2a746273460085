// The launches of substitution and incomplete LU. Rows go by levels, so that those which run together are ready
// together.
#include "families/item_terms.hpp"
#include "families/sorting.hpp"
#include "families/sparse_triangle.hpp"
#include "families/steps.hpp"
#include "gpu/kernel.hpp"
#include "gpu/kernels/sparse/triangle_arguments.hpp"

namespace gable::detail::gpu {
namespace {

class TriangleLaunch {
 public:
  TriangleLaunch(const SparsePattern& pattern, const Operand& values, Triangle triangle)
      : args{.offsets = pattern.offsets.operand.data,
             .columns = pattern.columns.operand.data,
             .values = values.data,
             .rows = pattern.rows,
             .cols = 1,
             .direction = triangle == Triangle::lower ? 1 : -1,
             .conjugated = values.conjugated},
        pattern_(pattern),
        type_(values.type) {}

  /// More threads than a few levels have rows would only wait, and slow those that work.
  void run_by_levels(const Call& call, const char* entry, const Operand& board) {
    const LevelSchedule& schedule =
        pattern_.schedules[args.direction < 0].get(call, [&](const Call& own) { return find_levels(own); });
    args.order = schedule.order.operand.data;
    run(call, entry, board, args, ceil_div(board.size(), schedule.levels) * call.tuning().sparse.solve_levels);
  }

  TriangleArguments args;

 private:
  LevelSchedule find_levels(const Call& call) const {
    const Storage levels = new_list(pattern_.index_type(), pattern_.rows, call.device());
    TriangleArguments natural = args;
    natural.cols = 1;
    run(call, "find_levels", levels.operand, natural, pattern_.rows);
    const std::int64_t count = value_of<std::int64_t>(reduce(Reducer::max, leaf(levels.operand), all_axes)) + 1;
    return {sort_keys(levels.operand, count).order, count};
  }

  void run(const Call& call, const char* entry, const Operand& board, TriangleArguments arguments,
           std::int64_t threads) const {
    const Buffer ticket = call.scratch(sizeof *arguments.ticket);
    call.backend().set_bytes(ticket.data(), 0xff, sizeof *arguments.ticket, call.stream());
    call.backend().set_bytes(board.data, 0xff, board.bytes(), call.stream());
    arguments.ticket = static_cast<unsigned long long*>(ticket.data());
    arguments.board = board.data;
    const Kernel kernel(call, "sparse/triangle.cu", entry, {{"T", type_}, {"Index", pattern_.index_type()}});
    kernel.launch(
        {std::min(ceil_div(threads, triangle_threads), kernel.resident_blocks(triangle_threads)), triangle_threads},
        arguments);
  }

  const SparsePattern& pattern_;
  DType type_;
};

struct GpuSparseTriangles final : SparseTriangleRoutines {
  void solve(const Call& call, const SparsePattern& pattern, const Operand& values, Triangle triangle, bool unit,
             const Operand& b, const Operand& x) const override {
    TriangleLaunch launch(pattern, values, triangle);
    launch.args.b = b.data;
    launch.args.b_row_stride = b.row_stride();
    launch.args.b_col_stride = b.col_stride();
    launch.args.cols = b.cols();
    launch.args.unit = unit;
    launch.run_by_levels(call, "substitute", x);
  }

  void factor(const Call& call, const SparsePattern& pattern, const Operand& values) const override {
    TriangleLaunch(pattern, values, Triangle::lower)
        .run_by_levels(call, "eliminate", new_list(DType::int32, pattern.rows, call.device()).operand);
  }
};

const Provide<SparseTriangleRoutines, GpuSparseTriangles> provide_gpu_sparse_triangles;

}  // namespace
}  // namespace gable::detail::gpu
