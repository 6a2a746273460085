#include <algorithm>
#include <cmath>
#include <exception>
#include <memory>

#include "expr/evaluate.hpp"
#include "runtime/fail.hpp"
#include "runtime/pending.hpp"
#include "runtime/streams.hpp"

namespace gable::detail {
namespace {

/// A reduction whose result has its memory, but not yet its value.
struct Job {
  Reducer reducer;
  Axes axes;
  double ddof;
  Term value;
  Term position;
  Term result;

  int weight() const { return value->weight + (position ? position->weight : 0) + (is_complex(value->type) ? 2 : 0); }

  /// Whether `other` reads the same array in the same way, and waits for neither this job nor a later one.
  bool shares_pass_with(const Job& other) const {
    return other.value->newest < result->newest && other.axes == axes && other.value->device == value->device &&
           other.value->first_array == value->first_array && std::ranges::equal(other.value->shape, value->shape);
  }
};

class PendingReductions final : public Pending {
 public:
  std::vector<Job> jobs;

  void start() noexcept override {
    pending = nullptr;
    try {
      for (std::size_t first = 0; first < jobs.size(); ++first) {
        if (jobs[first].result) run_from(first);
      }
    } catch (...) {
      if (!error_) error_ = std::current_exception();
    }
    jobs.clear();
    pending = this;
  }

  void finish() override {
    start();
    pending = nullptr;
    const std::unique_ptr<PendingReductions> self(this);
    if (error_) std::rethrow_exception(error_);
  }

 private:
  void run_from(std::size_t first) {
    const Job lead = jobs[first];
    PassBuilder builder(lead.value->shape, lead.axes);
    int weight = 0;
    int count = 0;
    std::vector<Term> results;
    for (std::size_t i = first; i < jobs.size() && count < decltype(Pass::reductions)::capacity; ++i) {
      Job& job = jobs[i];
      if (!job.result || weight + job.weight() > pass_weight || (i != first && !lead.shares_pass_with(job))) continue;
      count += reductions_for(job.result->type);
      if (count > decltype(Pass::reductions)::capacity) break;
      builder.reduce(job.result->array, job.reducer, job.value, job.position, job.ddof,
                     {static_cast<Mirror*>(job.result->mirror.data()), job.result->ticket});
      weight += job.weight();
      results.push_back(std::move(job.result));
    }
    run_pass(results.size() == 1 ? name_of(lead.reducer) : "reductions", lead.value->device, builder);
  }

  std::exception_ptr error_;
};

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

std::atomic<std::uint64_t> reductions_made = 0;

}  // namespace

const char* name_of(Reducer reducer) {
  static constexpr const char* names[] = {"sum",    "mean", "variance", "min", "max",      "argmin",
                                          "argmax", "norm", "any",      "all", "logsumexp"};
  return names[static_cast<int>(reducer)];
}

Statement::~Statement() noexcept(false) {
  try {
    settle();
  } catch (...) {
    if (std::uncaught_exceptions() == 0) throw;
  }
}

Term reduce(Reducer reducer, Term a, Axes axes, const Statement& statement, double ddof) {
  if (!is_computable(a->type) || (is_complex(a->type) && (compares(reducer) || reducer == Reducer::logsumexp))) {
    fail<ArgumentError>("{}: there is no such operation on {}", name_of(reducer), name_of(a->type));
  }
  if (is_complex(a->type) && reducer == Reducer::variance) {
    const auto of = [&](Op part) { return reduce(reducer, apply(part, a), axes, statement, ddof); };
    return materialized(apply(Op::add, of(Op::real), of(Op::imag)));
  }
  const DType type = working_type(reducer, a->type);
  Form form = *a.node();
  form.type = gives_position(reducer) ? DType::int64 : reducer == Reducer::norm ? real_type(type) : type;
  form.axes &= ~axes;
  form.oriented = form.axes != 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (has_axis(axes, axis)) form.shape[axis] = 1;
  }
  Node* node = make_leaf(form, allocate(natural_shape(form), form.device));
  Term result(node);
  if (a->size() == 0) {
    if (form.size() != 0)
      assign(name_of(reducer), with_rank(node->array, 3), number(form.type, value_for_none(reducer, *a.node())));
    return result;
  }

  if (form.device.is_gpu() && axes == all_axes)
    node->mirror = Buffer::scratch(reductions_for(form.type) * sizeof(Mirror), form.device, Memory::pinned);
  Job job{reducer, axes, ddof, {}, {}, result};
  if (gives_position(reducer)) job.position = position_within(*a.node(), axes);
  job.value = within_weight(cast(std::move(a), type), pass_weight - index_weight);
  node->newest = ++reductions_made;
  // An odd factor keeps tickets distinct, and makes them differ in many bits.
  if (recording_on(form.device) == nullptr) node->ticket = node->newest * 0x9e3779b97f4a7c15;
  // Foreign memory may belong to a temporary that dies before the Statement does.
  const bool urgent = job.value->reads_foreign;
  if (pending == nullptr) pending = new PendingReductions;
  static_cast<PendingReductions*>(pending)->jobs.push_back(std::move(job));
  if (urgent) settle();
  return result;
}

}  // namespace gable::detail
