// The iterative solvers, with Python's functions as operators, and Ctrl-C.
#include <gable/detail/iterative.hpp>

#include <chrono>
#include <complex>

#include "bind.hpp"
#include "formula.hpp"
#include "operator.hpp"

namespace gable::python {
namespace {

constexpr Named<IterativeMethod> methods[] = {{"cg", IterativeMethod::cg},
                                              {"minres", IterativeMethod::minres},
                                              {"bicgstab", IterativeMethod::bicgstab},
                                              {"gmres", IterativeMethod::gmres}};

/// What `object` holds, if it is a `gable.LinearOperator` of this type. One of another type serves as a function.
HeldOperator* native_operator(nb::handle object, DType type) {
  const nb::object native = nb::getattr(object, "_operator", nb::none());
  auto* held = nb::isinstance<HeldOperator>(native) ? nb::cast<HeldOperator*>(native) : nullptr;
  return held != nullptr && held->shape().type == type ? held : nullptr;
}

Preconditioner preconditioner_from(const char* operation, nb::handle given, std::int64_t block_size, DType type) {
  if (nb::isinstance<nb::str>(given)) {
    const Named<Preconditioner> kinds[] = {{"auto", {}},
                                           {"none", Preconditioner::none()},
                                           {"jacobi", Preconditioner::block_jacobi(block_size)},
                                           {"multigrid", Preconditioner::multigrid({.block_size = block_size})},
                                           {"ilu", Preconditioner::incomplete_lu()},
                                           {"ic", Preconditioner::incomplete_cholesky()}};
    return choose("preconditioner", nb::cast<std::string_view>(given), kinds);
  }
  // The type of the object only names it for the compiler.
  if (const HeldOperator* held = native_operator(given, type)) return LinearOperator<double>(held->shared);
  if (PyCallable_Check(given.ptr()) == 0)
    fail_type(operation, "the preconditioner is a name, a function, or an object such as multigrid() gives");
  const auto map = [=](const auto& r, const auto& z) { call_map(operation, given, operand_of(r), operand_of(z)); };
  if (type == DType::complex64) return Preconditioner::custom<std::complex<float>>(map);
  if (type == DType::complex128) return Preconditioner::custom<std::complex<double>>(map);
  return type == DType::float32 ? Preconditioner::custom<float>(map) : Preconditioner::custom<double>(map);
}

/// Runs Python's signal handlers, and the user's callback. Without one it seldom takes the GIL, which another thread
/// may be slow to give up.
class Watcher {
 public:
  explicit Watcher(nb::handle callback) : callback_(callback) {}

  bool operator()(const SolveProgress& progress) {
    if (callback_.is_none() && Clock::now() - looked_ < std::chrono::milliseconds(50)) return true;
    const nb::gil_scoped_acquire gil;
    looked_ = Clock::now();
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (callback_.is_none()) return true;
    const nb::object answer = callback_(progress.iterations, progress.residual);
    return answer.is_none() || static_cast<bool>(nb::bool_(answer));
  }

 private:
  using Clock = std::chrono::steady_clock;
  nb::handle callback_;
  Clock::time_point looked_ = Clock::now();
};

SolveReport iterate_on(IterativeMethod method, const Matrix& a, const Array& b, const Array& x,
                       const SolveOptions& options) {
  std::vector<Array> arrays{b, x};
  a.list_arrays(arrays);
  const Work scope(with_objects(b.device(), arrays));
  return std::visit(
      [&](const auto& each) {
        return iterate(method, *operator_of(each.operand()), b.operand(), x.operand(), options);
      },
      static_cast<const Matrix::variant&>(a));
}

/// The first guess, in memory of its own.
Array first_guess(const char* name, const Array& b, const std::optional<Array>& x0) {
  if (!x0) return Array(work(Touched{b.device()}, [&] { return allocate_zeros(b.operand(), b.device()); }));
  require_ndim(name, "x0", *x0, b.ndim(), b.ndim());
  require_one_device(name, b.operand(), x0->operand());
  return x0->type() == b.type() ? x0->copy(b.device()) : converted(name, *x0, b.type());
}

nb::tuple solve_iteratively(const char* name, nb::handle a, const Array& given_b, const std::optional<Array>& x0,
                            std::optional<double> tolerance, std::optional<std::int64_t> max_iterations,
                            nb::handle preconditioner, std::int64_t block_size, std::int64_t restart,
                            nb::handle callback) {
  const IterativeMethod method = choose("the method", name, methods);
  require_ndim(name, "b", given_b, 1, 2);
  const std::optional<Matrix> matrix =
      PyCallable_Check(a.ptr()) != 0 ? std::nullopt : std::optional(as_matrix(name, a));
  DType type = solving_type(given_b.type(), matrix ? matrix->shape().type : given_b.type());
  if (x0 && is_complex(x0->type())) type = complex_type(type);
  require_field(name, type);
  const Array b = converted(name, given_b, type), x = first_guess(name, b, x0);
  const SolveOptions options{.tolerance = tolerance,
                             .max_iterations = max_iterations,
                             .preconditioner = preconditioner_from(name, preconditioner, block_size, b.type()),
                             .restart = restart,
                             .callback = Watcher(callback)};
  std::optional<OperatorUse> use;
  if (HeldOperator* held = native_operator(preconditioner, type)) use.emplace(name, *held);
  SolveReport report;
  if (!matrix) {
    const LinearMap map = [&](const Operand& in, const Operand& out) { call_map(name, a, in, out); };
    report = work(with_objects(b.device(), std::array{b, x}), [&] {
      return iterate(method, *operator_beside(map, b.operand()), b.operand(), x.operand(), options);
    });
  } else {
    if (const auto* dense = std::get_if<Array>(&*matrix)) require_ndim(name, "the matrix", *dense, 2, 2);
    require_one_device(name, matrix->shape(), b.operand());
    report = iterate_on(method, converted(name, *matrix, type), b, x, options);
  }
  return nb::make_tuple(x, report.converged, to_string(report.reason), report.iterations, report.residual);
}

}  // namespace

void call_map(const char* operation, nb::handle function, const Operand& x, const Operand& y) {
  Storage argument = allocate_copy(x, x.device);
  const nb::gil_scoped_acquire gil;
  const Array value = as_array(operation, function(Array(std::move(argument))));
  const Array target(y, 1, std::make_shared<Region>(y));
  if (value.ndim() != 1 || value.operand().size() != y.size()) {
    throw ShapeError(std::string(operation) + ": a function gave " + value.shape_text() + " for a vector of " +
                     target.shape_text());
  }
  store(target, Input::of(value));
}

void bind_solvers(nb::module_& module) {
  module.def("iterate", solve_iteratively, nb::arg("name"), any("a"), nb::arg("b"), any("x0"), any("tolerance"),
             any("max_iterations"), any("preconditioner"), nb::arg("block_size"), nb::arg("restart"), any("callback"));
}

}  // namespace gable::python
