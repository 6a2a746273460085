// Assembly of finite elements: triplets in a known order, and Dirichlet's conditions.
#include "ops/operands.hpp"
#include "ops/sparse/common.hpp"
#include "portable/steps/sparse_editing.hpp"
#include "runtime/fail.hpp"

namespace gable::detail {

struct AssemblyPlan {
  SharedPattern pattern;
  Storage order;   ///< of the triplets, by entry
  Storage starts;  ///< of each entry's in that list
};

namespace {

const AssemblyPlan& checked(const AssemblyPlan* plan, const Operand& values) {
  if (plan == nullptr) fail<ArgumentError>("assemble: the object holds no plan: it is new, or was moved from");
  require_one_type("assemble", {values.type});
  common_device("assemble", {plan->pattern->device(), values.device});
  if (values.size() != plan->order.operand.size())
    fail<ShapeError>("assemble: there are {} triplets, but the values' shape is {}", plan->order.operand.size(),
                     shape_text(values));
  return *plan;
}

void sum_into(const AssemblyPlan& plan, const Operand& values, const Operand& to) {
  const Call call("assemble", values.device, values.bytes() + to.bytes());
  const Storage terms = is_contiguous(values) && !values.conjugated ? apart_from(values, to) : scratch_copy(values);
  run_step(
      call, to.size(),
      steps::AssembleEntries{{}, values_of(to), values_of(terms), indices_of(plan.starts), indices_of(plan.order)});
}

}  // namespace

std::shared_ptr<const AssemblyPlan> plan_assembly(std::int64_t rows, std::int64_t cols, const Operand& row_indices,
                                                  const Operand& col_indices, IndexBase base) {
  const Device device = common_device("Assembly", {row_indices.device, col_indices.device});
  const Call call("Assembly", device, row_indices.bytes() + col_indices.bytes());
  Entries list = numbered_triplets(call, {SparseFormat::coo, rows, cols, row_indices, col_indices, row_indices, base});
  const std::int64_t count = row_indices.size();
  const DType type = list.rows.operand.type;
  const Storage places = new_list(type, count + 1, device);
  run_step(call, count + 1, steps::MarkFirsts{indices_of(places), indices_of(list.rows), indices_of(list.cols), count});
  const std::int64_t entries = scan_counts(call, places);
  Storage starts = new_list(type, entries + 1, device);
  run_step(call, count + 1, steps::ListFirsts{{}, indices_of(starts), indices_of(places), count});
  const Operand firsts = slice("Assembly", starts.operand, col_axis, 0, entries);
  const Csr shape = make_csr(rows, cols, offsets_of_sorted(permuted(list.rows.operand, firsts).operand, rows),
                             permuted(list.cols.operand, firsts), {});
  return std::make_shared<AssemblyPlan>(
      AssemblyPlan{shape.operand().state->pattern, std::move(list.values), std::move(starts)});
}

Csr assemble(const AssemblyPlan* plan, const Operand& values) {
  const SharedPattern& pattern = checked(plan, values).pattern;
  Csr a(new CsrState(pattern, new_list(values.type, pattern->entries(), values.device)));
  sum_into(*plan, values, a.values());
  return a;
}

void assemble(const AssemblyPlan* plan, const Operand& values, Csr& a) {
  const SparsePattern& pattern = *checked(plan, values).pattern;
  require_one_type("assemble", {values.type, a.type()});
  common_device("assemble", {values.device, a.device()});
  if (!same_pattern(pattern, pattern_of(a)))
    fail<ArgumentError>("assemble: the {} matrix of {} entries does not have the plan's pattern", shape_text(a),
                        a.entries());
  sum_into(*plan, values, a.change_values());
}

void constrain(Csr& a, const Operand& indices, const Operand& values, const Operand& b) {
  const bool has_sides = b.type != DType::opaque;
  require_one_type("constrain", {a.type(), values.type, has_sides ? b.type : a.type()});
  const Device device =
      common_device("constrain", {a.device(), indices.device, values.device, has_sides ? b.device : a.device()});
  if (a.rows() != a.cols()) fail<ShapeError>("constrain: needs a square matrix, not {}", shape_text(a));
  if (values.rank != 1 || (values.size() != indices.size() && values.size() != 1))
    fail<ShapeError>("constrain: there are {} indices, but the values' shape is {}", indices.size(),
                     shape_text(values));
  if (has_sides && (b.rank > 2 || as_columns(b).rows() != a.rows()))
    fail<ShapeError>("constrain: the matrix is {}, but b is {}", shape_text(a), shape_text(b));
  if (has_sides) require_distinct_elements("constrain", b);
  const Call call("constrain", device, pattern_of(a).bytes() + 2 * a.values().bytes());
  require_within(call, indices, a.rows(), a);
  if (indices.empty()) return;
  require_finite("constrain", "the list of values", values);

  const Storage each = new_list(a.type(), indices.size(), device);
  assign(each.operand, leaf(values));
  const Storage spread = allocate_zeros(describe(a.type(), 1, 1, 1, a.rows()), device);
  const Storage fixed = allocate_zeros(describe(DType::boolean, 1, 1, 1, a.rows()), device);
  auto* const is_fixed = static_cast<bool*>(fixed.operand.data);
  Findings<2> found(call);
  for (const steps::Finding clash : {steps::Finding{}, found[0]})
    run_step(call, indices.size(),
             steps::FixUnknowns{{}, indices_of(indices), values_of(each), values_of(spread), is_fixed, clash});
  run_step(call, indices.size(), steps::FindBareDiagonal{{}, rows_of(pattern_of(a)), indices_of(indices), found[1]});
  if (const auto i = found.first(0))
    fail<ArgumentError>("constrain: unknown {} is given two different values", read_index(call, indices, *i));

  std::optional<Csr> widened;
  if (found.first(1))
    widened = add({1}, a, {0},
                  build_csr("constrain", {SparseFormat::coo, a.rows(), a.cols(), indices, indices, each.operand}));
  if (has_sides) {
    const Storage pull = matmul(a, spread.operand);
    assign(as_columns(b), where(leaf(transposed(fixed.operand)), leaf(transposed(spread.operand)),
                                apply(Op::subtract, leaf(as_columns(b)), leaf(transposed(pull.operand)))));
  }
  if (widened) a = std::move(*widened);
  for_each_entry(call, pattern_of(a),
                 steps::ClearFixed{{}, indices_of(a.columns()), values_of(a.change_values()), is_fixed});
}

}  // namespace gable::detail
