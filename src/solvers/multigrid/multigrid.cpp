// The front of multigrid.
#include "ops/operands.hpp"
#include "runtime/fail.hpp"
#include "runtime/rehearsal.hpp"
#include "solvers/multigrid/hierarchy.hpp"

namespace gable::detail {
namespace {

constexpr std::int64_t largest_block = 32;

amg::SmoothVectors checked_vectors(const SparseOperand& a, const MultigridOptions& options) {
  if (a.rows() >= INT32_MAX) fail<ArgumentError>("multigrid: takes fewer than {} rows, not {}", INT32_MAX, a.rows());
  if (options.block_size < 1 || options.block_size > largest_block)
    fail<ArgumentError>("multigrid: block_size is {}, but must be from 1 to {}", options.block_size, largest_block);
  if (a.rows() % options.block_size != 0)
    fail<ShapeError>("multigrid: {} rows are no whole number of blocks of {}", a.rows(), options.block_size);
  const Term& given = options.near_null_space.term;
  if (!given) return {{}, options.block_size};

  const Operand shape = given.shape(), columns = as_columns(shape);
  require_one_type("multigrid", {a.type(), shape.type});
  common_device("multigrid", {a.device(), shape.device});
  if (shape.rank > 2 || columns.rows() != a.rows() || columns.cols() < 1 || columns.cols() > largest_block) {
    fail<ShapeError>("multigrid: the near null space of a {} matrix has {} rows and 1 to {} columns, not the shape {}",
                     shape_text(a), a.rows(), largest_block, shape_text(shape));
  }
  if (!value_of<bool>(reduce(Reducer::all, is_finite(given), all_axes)))
    fail<NumericalError>("multigrid: the near null space holds a NaN or an infinity");
  return {evaluate(shape.rank == 1 ? transposed(given) : given, 2), options.block_size};
}

class Multigrid final : public SparsePreconditioner {
 public:
  Multigrid(const SparseOperand& a, const MultigridOptions& options)
      : SparsePreconditioner("multigrid", a), smooth_(checked_vectors(a, options)) {}

  void apply(const Operand& x, const Operand& y) const override { run_cycle(hierarchy_, x, y); }

  std::vector<MultigridLevel> levels() const {
    std::vector<MultigridLevel> sizes;
    sizes.reserve(hierarchy_.levels.size());
    for (const amg::Level& level : hierarchy_.levels) sizes.push_back({level.a.rows(), level.a.entries()});
    return sizes;
  }

  /// The finest level shares its pattern with the matrix.
  std::int64_t bytes() const {
    std::int64_t total = 0;
    for (const Storage* array : {&hierarchy_.scales.left, &hierarchy_.scales.right, &hierarchy_.expansion,
                                 &hierarchy_.projection, &smooth_.vectors})
      total += array->operand.bytes();
    for (const amg::Level& level : hierarchy_.levels) {
      for (const Csr* matrix : {&level.a, &level.prolongator, &level.restrictor})
        total += matrix->values().bytes() + (matrix == &hierarchy_.levels[0].a ? 0 : pattern_of(*matrix).bytes());
    }
    return total;
  }

  std::string description() const override {
    std::string text = fmt::format("multigrid in {:.1f} MiB\nlevel{:>12}{:>13}",
                                   static_cast<double>(bytes()) / (1 << 20), "rows", "entries");
    int depth = 0;
    for (const auto& [rows, entries] : levels()) text += fmt::format("\n{:5}{:12}{:13}", depth++, rows, entries);
    return text;
  }

 private:
  void set_up(const Call& call, const SparseOperand& a) override {
    const amg::Hierarchy* earlier = hierarchy_.levels.empty() ? nullptr : &hierarchy_;
    hierarchy_ = Rehearsal::of(a.device(), [&] { return build_hierarchy(call, a, smooth_, earlier); });
  }

  amg::SmoothVectors smooth_;
  amg::Hierarchy hierarchy_;
};

}  // namespace

SharedOperator multigrid(const SparseOperand& a, const MultigridOptions& options) {
  const auto made = std::make_shared<Multigrid>(a, options);
  made->update(a);
  return made;
}

std::vector<MultigridLevel> levels_of(const Operator& multigrid) {
  return dynamic_cast<const Multigrid&>(multigrid).levels();
}
std::int64_t bytes_of(const Operator& multigrid) { return dynamic_cast<const Multigrid&>(multigrid).bytes(); }

}  // namespace gable::detail
