// Several assignments in one pass.
#include <algorithm>
#include <span>

#include "expr/evaluate.hpp"
#include "runtime/fail.hpp"
#include "runtime/operands/overlap.hpp"
#include "runtime/operands/shape.hpp"

namespace gable::detail {
namespace {

/// Computes parts of the values first, if that is what it takes for all of them to fit one pass.
void fit_one_pass(std::vector<Term>& values) {
  int weight = 0;
  for (const Term& value : values) weight += value->weight;
  if (weight <= pass_weight || shared_weight(values, pass_weight) <= pass_weight) return;
  for (Term& value : values) value = within_weight(value, pass_weight / static_cast<int>(values.size()));
}

void assign_in_one_pass(const char* operation, std::span<const Assignment> assignments, std::vector<Term>& values) {
  const Operand& space = assignments[0].to;
  fit_one_pass(values);
  PassBuilder builder(space.shape);
  for (std::size_t i = 0; i < values.size(); ++i) builder.store(assignments[i].to, values[i]);
  std::vector<Storage> copies;
  for (int i = 0; i < builder.input_count(); ++i) {
    const Operand input = builder.input(i);
    const auto spoils = [&](const Assignment& other) {
      return !identical(input, other.to) && overlaps(input, other.to);
    };
    if (std::ranges::none_of(assignments, spoils)) continue;
    const Operand& copy = copies.emplace_back(scratch_like(input)).operand;
    assign(operation, copy, leaf(input));
    builder.redirect_input(i, copy);
  }
  run_pass(operation, space.device, builder);
}

}  // namespace

void assign_together(const Assignment* first, std::size_t count) {
  constexpr const char* operation = "assign";
  const std::span assignments(first, count);
  std::vector<Term> values;
  bool alike = count <= decltype(Pass::stores)::capacity;
  for (const auto& [to, value] : assignments) {
    require_unambiguous(operation, *value.node(), to.rank);
    for (std::size_t earlier = 0; earlier < values.size(); ++earlier) {
      if (overlaps(assignments[earlier].to, to)) {
        fail<ArgumentError>("{}: the outputs {} and {} (counting from 0) overlap", operation, earlier, values.size());
      }
    }
    values.push_back(conformed(operation, to, value));
    alike = alike && same_shape(to, first->to) && to.device == first->to.device;
  }
  if (alike) {
    if (!first->to.empty()) assign_in_one_pass(operation, assignments, values);
    return;
  }
  std::vector<Storage> staged;
  for (std::size_t i = 0; i < count; ++i) {
    assign(operation, with_rank(staged.emplace_back(scratch_like(assignments[i].to)).operand, 3), values[i]);
  }
  for (std::size_t i = 0; i < count; ++i) assign(operation, assignments[i].to, leaf(staged[i].operand));
}

void assign_and_sum(std::initializer_list<Assignment> assignments, std::initializer_list<Term> summands, Term* sums) {
  constexpr const char* operation = "assign and sum";
  const std::size_t count = assignments.size() + summands.size();
  int reductions = 0;
  for (const Term& summand : summands) reductions += reductions_for(summand->type);
  if (count == 0 || count > decltype(Pass::stores)::capacity || reductions > decltype(Pass::reductions)::capacity)
    fail<ArgumentError>("{}: {} values", operation, count);
  const Operand space = std::empty(assignments) ? summands.begin()->shape() : assignments.begin()->to;

  std::vector<Term> values;
  values.reserve(count);
  for (const auto& [to, value] : assignments) {
    if (!same_shape(to, space) || to.device != space.device) fail<ShapeError>("{}: the outputs differ", operation);
    values.push_back(conformed(operation, to, value));
  }
  for (const Term& summand : summands) {
    Operand like = laid_out(space);
    like.type = is_inexact(summand->type) ? computing_type(summand->type) : DType::int64;
    values.push_back(conformed(operation, like, cast(summand, like.type)));
  }
  fit_one_pass(values);

  PassBuilder builder(space.shape, std::empty(summands) ? 0 : all_axes);
  const Term* value = values.data();
  for (const Assignment& assignment : assignments) builder.store(assignment.to, *value++);
  std::vector<Term> totals;
  totals.reserve(summands.size());  // so that no new node is lost to a failure to grow
  for (; value != values.data() + count; ++value) {
    const Form form{.type = (*value)->type};
    const Operand one = natural_shape(form);
    totals.emplace_back(
        make_leaf(form, space.empty() ? allocate_zeros(one, space.device) : allocate(one, space.device)));
    builder.reduce(totals.back()->array, Reducer::sum, *value);
  }
  if (!space.empty()) run_pass(operation, space.device, builder);
  std::ranges::move(totals, sums);
}

}  // namespace gable::detail
