#include <algorithm>
#include <cmath>
#include <span>

#include "expr/evaluate.hpp"
#include "runtime/fail.hpp"
#include "runtime/streams/streams.hpp"

namespace gable::detail {
namespace {

bool gives_position(Reducer reducer) { return reducer == Reducer::argmin || reducer == Reducer::argmax; }
bool compares(Reducer reducer) { return gives_position(reducer) || reducer == Reducer::min || reducer == Reducer::max; }

/// The type that the reducer reads.
DType working_type(Reducer reducer, DType type) {
  if (reducer == Reducer::any || reducer == Reducer::all) return DType::boolean;
  if (is_inexact(type) || compares(reducer)) return computing_type(type);
  return reducer == Reducer::sum ? DType::int64 : DType::float64;
}

double value_for_none(Reducer reducer, const Form& operand) {
  switch (reducer) {
    case Reducer::sum:
    case Reducer::norm:
    case Reducer::p_norm:
    case Reducer::any:
      return 0;
    case Reducer::all:
      return 1;
    case Reducer::mean:
    case Reducer::variance:
      return NAN;
    case Reducer::logsumexp:
      return -HUGE_VAL;
    default:
      fail<ShapeError>("{}: there are no elements to choose from in shape {}", name_of(reducer), shape_text(operand));
  }
}

/// A leaf with room for the reduction of `a`, whose type is the reducer's working type.
Term result_for(Reducer reducer, const Form& a, Axes axes) {
  static std::atomic<std::uint64_t> tickets = 0;
  Form form = a;
  form.type = gives_position(reducer) ? DType::int64 : reducer == Reducer::norm ? real_type(a.type) : a.type;
  form.axes &= ~axes;
  form.oriented = form.axes != 0;
  form.paired = false;
  for (int axis = 0; axis < 3; ++axis) {
    if (has_axis(axes, axis)) form.shape[axis] = 1;
  }
  Node* node = make_leaf(form, allocate(natural_shape(form), form.device));
  Term result(node);
  node->replayed = recording_on(form.device) != nullptr;
  if (a.size() != 0 && form.device.is_gpu() && axes == all_axes) {
    node->mirror = Buffer::scratch(reductions_for(form.type) * sizeof(Mirror), form.device, Memory::pinned);
    // An odd factor keeps tickets distinct, and makes them differ in many bits.
    if (!node->replayed) node->ticket = ++tickets * 0x9e3779b97f4a7c15;
  }
  return result;
}

/// `a` as the reducer reads it, and light enough for one pass.
Term operand_for(Reducer reducer, Term a, Axes axes) {
  if (!is_computable(a->type) || (is_complex(a->type) && (compares(reducer) || reducer == Reducer::logsumexp))) {
    fail<ArgumentError>("{}: there is no such operation on {}", name_of(reducer), name_of(a->type));
  }
  if (axes != all_axes) require_unambiguous(name_of(reducer), *a.node(), 2);
  const DType type = working_type(reducer, a->type);
  a = cast(std::move(a), type);
  return a->size() == 0 ? a : within_weight(a, pass_weight - index_weight);
}

struct Job {
  Reducer reducer;
  Term value;
  Term result = {};
};

/// Runs reductions of one operand, or of its real and imaginary parts, in one pass.
void run_together(const char* operation, std::span<Job> jobs, Axes axes, double parameter) {
  const Form& operand = *jobs[0].value.node();
  for (Job& job : jobs) job.result = result_for(job.reducer, *job.value.node(), axes);
  if (jobs[0].result->size() == 0) return;
  if (operand.size() == 0) {
    for (const Job& job : jobs) {
      assign(operation, with_rank(job.result->array, 3),
             number(job.result->type, value_for_none(job.reducer, operand)));
    }
    return;
  }
  const Term second = gives_position(jobs[0].reducer)      ? position_within(operand, axes)
                      : jobs[0].reducer == Reducer::p_norm ? number(operand.type, parameter)
                                                           : Term();
  PassBuilder builder(operand.shape, axes);
  for (const auto& [reducer, value, result] : jobs) {
    builder.reduce(result->array, reducer, value, second, reducer == Reducer::variance ? parameter : 0,
                   {static_cast<Mirror*>(result->mirror.data()), result->ticket});
  }
  run_pass(operation, operand.device, builder);
}

}  // namespace

const char* name_of(Reducer reducer) {
  static constexpr const char* names[] = {"sum",    "mean", "variance", "min", "max",       "argmin",
                                          "argmax", "norm", "any",      "all", "logsumexp", "p_norm"};
  return names[static_cast<int>(reducer)];
}

Term reduce(Reducer reducer, Term a, Axes axes, double parameter) {
  if (is_complex(a->type) && reducer == Reducer::variance)
    return mean_and_variance(std::move(a), axes, parameter).second;
  Job jobs[] = {{reducer, operand_for(reducer, std::move(a), axes)}};
  run_together(name_of(reducer), jobs, axes, parameter);
  return std::move(jobs[0].result);
}

std::pair<Term, Term> mean_and_variance(Term a, Axes axes, double ddof) {
  constexpr const char* operation = "mean_and_variance";
  const Term x = operand_for(Reducer::variance, std::move(a), axes);
  if (!is_complex(x->type)) {
    Job jobs[] = {{Reducer::mean, x}, {Reducer::variance, x}};
    run_together(operation, jobs, axes, ddof);
    return {jobs[0].result, jobs[1].result};
  }
  Job jobs[] = {{Reducer::mean, x}, {Reducer::variance, apply(Op::real, x)}, {Reducer::variance, apply(Op::imag, x)}};
  run_together(operation, jobs, axes, ddof);
  return {jobs[0].result, materialized(apply(Op::add, jobs[1].result, jobs[2].result))};
}

}  // namespace gable::detail
