// What all operators share, and that of a callable.
#include "solvers/operator.hpp"

#include "ops/operands.hpp"
#include "ops/sparse/common.hpp"
#include "runtime/fail.hpp"

namespace gable::detail {
namespace {

class CallableOperator final : public Operator {
 public:
  CallableOperator(LinearMap map, const Operand& shape, LinearMap adjoint)
      : Operator(shape.type, shape.device, shape.rows(), shape.cols()),
        map_(std::move(map)),
        adjoint_(std::move(adjoint)) {}

  void apply(const Operand& x, const Operand& y) const override { by_columns(map_, x, y); }
  void apply_adjoint(const Operand& x, const Operand& y) const override {
    adjoint_ ? by_columns(adjoint_, x, y) : Operator::apply_adjoint(x, y);
  }
  SystemMatrix for_solving(const Operand& /*x*/) const override { return {map_}; }
  std::string description() const override { return "callable"; }

 private:
  static void by_columns(const LinearMap& map, const Operand& x, const Operand& y) {
    const auto column = [](const Operand& a, std::int64_t j) { return select("apply", a, col_axis, j); };
    if (x.cols() == 1) return map(column(x, 0), column(y, 0));
    const Storage in = allocate_scratch(column(x, 0), x.device), out = allocate_scratch(column(y, 0), x.device);
    for (std::int64_t j = 0; j < x.cols(); ++j) {
      assign(in.operand, leaf(column(x, j)));
      map(in.operand, out.operand);
      assign(column(y, j), leaf(out.operand));
    }
  }

  LinearMap map_, adjoint_;
};

}  // namespace

SharedOperator operator_of(LinearMap map, const Operand& shape, LinearMap adjoint) {
  if (shape.rows() < 0 || shape.cols() < 0)
    fail<ArgumentError>("linear_operator: {}x{} is not a possible shape", shape.rows(), shape.cols());
  return std::make_shared<CallableOperator>(std::move(map), shape, std::move(adjoint));
}

void Operator::apply_adjoint(const Operand& /*x*/, const Operand& /*y*/) const {
  fail<ArgumentError>("svds: needs the operator's conjugate transpose too, and this one has none");
}

Operator& held(const char* operation, const SharedOperator& a) {
  if (!a) fail<ArgumentError>("{}: the object holds no operator: it is new, or was moved from", operation);
  return *a;
}

const Operand& shape_of(const Operator& a) { return a.shape(); }

void apply_operator(const Operator& a, const Operand& x, const Operand& y) {
  const Operand& shape = a.shape();
  require_one_type("apply", {shape.type, x.type, y.type});
  const Device device = common_device("apply", {shape.device, x.device, y.device});
  const Operand in = as_columns(x), out = as_columns(y);
  if (x.rank != y.rank || x.rank > 2 || in.rows() != shape.cols() || out.rows() != shape.rows() ||
      in.cols() != out.cols())
    fail<ShapeError>("apply: {} times {} does not give {}", shape_text(shape), shape_text(x), shape_text(y));
  require_distinct_elements("apply", y);
  if (y.empty()) return;
  if (x.empty()) return assign(y, number(y.type, 0));
  const Call call("apply", device, x.bytes() + y.bytes());
  const Storage given = is_contiguous(in) && !in.conjugated ? apart_from(in, out) : scratch_copy(in);
  if (is_contiguous(out)) return a.apply(given.operand, out);
  const Storage result = allocate_scratch(out, device);
  a.apply(given.operand, result.operand);
  assign(out, leaf(result.operand));
}

std::string to_text(const Operator& a) {
  const Operand& shape = a.shape();
  return fmt::format("{} {} on {}: {}", shape_text(shape), name_of(shape.type), shape.device.name(), a.description());
}

SparsePreconditioner::SparsePreconditioner(const char* operation, const SparseOperand& a)
    : Operator(a.type(), a.device(), a.rows(), a.cols()), operation_(operation) {
  require_one_type(operation, {a.type()});
  if (a.rows() != a.cols()) fail<ShapeError>("{}: needs a square matrix, not {}", operation, shape_text(a));
  pattern_ = lasting(in_rows(Call(operation, a.device()), a).pattern);
}

void SparsePreconditioner::update(const SparseOperand& a) {
  require_one_type(operation_, {shape().type, a.type()});
  const Call call(operation_, common_device(operation_, {shape().device, a.device()}),
                  a.state->pattern->bytes() + a.state->values.operand.bytes());
  call.require_waitable();
  const Csr plain = in_plain_rows(call, a);
  if (!same_pattern(pattern_of(plain), *pattern_)) {
    fail<ArgumentError>(
        "{}: new values need the pattern that it was set up for, and this {} matrix of {} entries has another",
        operation_, shape_text(a), a.entries());
  }
  require_finite(operation_, "the matrix", plain.values());
  const CsrState matrix(pattern_, Storage{plain.values()});
  if (a.rows() > 0) set_up(call, {&matrix});
}

void update(Operator& preconditioner, const SparseOperand& a) {
  dynamic_cast<SparsePreconditioner&>(preconditioner).update(a);
}

}  // namespace gable::detail
