#include <cmath>

#include "ops/operands.hpp"
#include "portable/steps/blocks.hpp"
#include "runtime/fail.hpp"
#include "runtime/operands/shape.hpp"
#include "solvers/method.hpp"

// The front of the iterative solvers: checks, the choice of a preconditioner, and the right-hand sides in turn.
namespace gable::detail {
namespace {

using krylov::Formula;
using PreconditionerKind = PreconditionerChoice::Kind;

void check_options(const char* name, const SolveOptions& options, const Operand& a) {
  if (options.tolerance && !(*options.tolerance >= 0)) {
    fail<ArgumentError>("{}: the tolerance is {}, but must be 0 or more", name, *options.tolerance);
  }
  const auto require_from = [&](const char* option, std::int64_t value, std::int64_t least) {
    if (value < least) fail<ArgumentError>("{}: {} is {}, but must be {} or more", name, option, value, least);
  };
  require_from("max_iterations", options.max_iterations.value_or(0), 0);
  require_from("check_every", options.check_every.value_or(1), 1);
  require_from("restart", options.restart, 1);
  const PreconditionerChoice& choice = choice_of(options.preconditioner);
  if (choice.block_size < 1 || choice.block_size > steps::InvertBlocks::largest) {
    fail<ArgumentError>("{}: block Jacobi takes blocks of 1 to {} rows, not {}", name, steps::InvertBlocks::largest,
                        choice.block_size);
  }
  if (choice.kind != PreconditionerKind::custom && choice.kind != PreconditionerKind::given) return;
  Operand m = a;
  m.type = choice.type;
  if (choice.kind == PreconditionerKind::given) m = held(name, choice.given).shape();
  if (m.type != a.type)
    fail<ArgumentError>("{}: the preconditioner takes {}, but the system is {}", name, name_of(m.type),
                        name_of(a.type));
  common_device(name, {a.device, m.device});
  if (m.rows() != a.rows() || m.cols() != a.cols())
    fail<ShapeError>("{}: A is {}, but the preconditioner is {}", name, shape_text(a), shape_text(m));
}

/// `a` is the shape of A.
void check_system(const char* name, const Operand& a, const Operand& b, const Operand& x, const SolveOptions& options) {
  require_one_type(name, {a.type, b.type, x.type});
  common_device(name, {a.device, b.device, x.device});
  if (a.rows() != a.cols()) fail<ShapeError>("{}: needs a square matrix, not {}", name, shape_text(a));
  if (b.rank > 2 || b.rank != x.rank || !same_shape(b, x) || as_columns(b).rows() != a.rows())
    fail<ShapeError>("{}: A is {}, but b is {} and x is {}", name, shape_text(a), shape_text(b), shape_text(x));
  require_distinct_elements(name, x);
  check_options(name, options, a);
}

/// Makes the inverse of `blocks` the preconditioner of `system`.
void invert_blocks(krylov::System& system, Storage blocks, std::int64_t size, bool positive) {
  const Operand& x = system.x;
  if (size == 1) {
    system.inverse_diagonal = {reshaped(blocks.operand, 1, 1, 1, x.size()), std::move(blocks.buffer)};
    const Formula stored = system.inverse_diagonal, diagonal = positive ? abs(stored) : stored, one = diagonal.like(1);
    return assign(system.inverse_diagonal.operand, either(abs(diagonal) > 0, one / diagonal, one));
  }
  const steps::Blocks list{values_of(blocks), x.size(), static_cast<int>(size)};
  run_step(Call("block_jacobi", x.device, 2 * blocks.operand.bytes()), ceil_div(x.size(), size),
           steps::InvertBlocks{list, epsilon(x.type)});
  system.precondition = [list, kept = std::make_shared<Storage>(std::move(blocks))](const Operand& r,
                                                                                    const Operand& z) {
    run_step(Call("block_jacobi", r.device, kept->operand.bytes() + 2 * r.bytes()), r.size(),
             steps::MultiplyBlocks{list, values_of(r), values_of(z)});
  };
}

void set_up_preconditioner(IterativeMethod method, const SystemMatrix& a, const PreconditionerChoice& choice,
                           krylov::System& system) {
  using enum PreconditionerKind;
  if (choice.kind == block_jacobi || (choice.kind == automatic && a.diagonal_blocks))
    return invert_blocks(system, a.diagonal_blocks(choice.block_size), choice.block_size,
                         method == IterativeMethod::minres);
  system.precondition = choice.apply;
  SharedOperator m = choice.given;
  if (a.own_block && choice.kind == multigrid) m = detail::multigrid(*a.own_block, choice.multigrid);
  if (a.own_block && (choice.kind == incomplete_lu || choice.kind == incomplete_cholesky))
    m = incomplete_factors(*a.own_block, choice.kind == incomplete_cholesky);
  if (!m) return;
  system.precondition = [m](const Operand& r, const Operand& z) {
    if (!r.empty()) m->apply(transposed(r), transposed(z));
  };
}

void require_matrix_for(const char* name, PreconditionerKind kind, const SystemMatrix& a) {
  using enum PreconditionerKind;
  if (kind == block_jacobi && !a.diagonal_blocks)
    fail<ArgumentError>("{}: Jacobi needs a matrix; give an operator a Preconditioner::custom", name);
  if ((kind == multigrid || kind == incomplete_lu || kind == incomplete_cholesky) && !a.own_block) {
    fail<ArgumentError>("{}: {} needs a sparse A; set it up from a sparse matrix, and pass the object", name,
                        kind == multigrid ? "multigrid" : "an incomplete factorization");
  }
}

std::unique_ptr<krylov::Method> make_method(IterativeMethod method, const krylov::System& system,
                                            std::int64_t restart) {
  if (method == IterativeMethod::cg) return krylov::make_cg(system);
  if (method == IterativeMethod::minres) return krylov::make_minres(system);
  return method == IterativeMethod::bicgstab ? krylov::make_bicgstab(system) : krylov::make_gmres(system, restart);
}

void add_column(SolveReport& all, const SolveReport& column) {
  if (all.converged) all.converged = column.converged, all.reason = column.reason;
  all.iterations = std::max(all.iterations, column.iterations);
  if (!std::isnan(all.residual) && !(column.residual <= all.residual)) all.residual = column.residual;
}

SolveReport solve_checked(IterativeMethod method, const SystemMatrix& a, const Peers* peers, const Operand& b,
                          const Operand& x, const SolveOptions& options) {
  const PreconditionerChoice& choice = choice_of(options.preconditioner);
  require_matrix_for(name_of(method), choice.kind, a);
  // A matrix's columns pass through one vector.
  const Storage current = x.rank == 1 ? Storage{x} : new_list(x.type, x.rows(), x.device);
  krylov::System system{
      .multiply = a.multiply, .magnitudes = a.magnitudes, .sparse = a.sparse, .x = current.operand, .peers = peers};
  SolveReport report{.converged = true, .reason = StopReason::converged};
  if (system.rows() == 0 || as_columns(x).cols() == 0) return report;
  const bool needs_symmetry = method == IterativeMethod::cg || method == IterativeMethod::minres;
  if (needs_symmetry && options.check_symmetry && a.is_hermitian && !a.is_hermitian()) {
    fail<NumericalError>("{0}: the {1}x{1} matrix is not {2}; bicgstab and gmres take any", name_of(method),
                         system.rows(), is_complex(x.type) ? "Hermitian" : "symmetric");
  }

  set_up_preconditioner(method, a, choice, system);
  const auto steps = make_method(method, system, options.restart);
  const Storage fixed_b = apart_from(b, x), guess = scratch_copy(x);
  try {
    if (x.rank == 1) return krylov::run_cycles(*steps, system, fixed_b.operand, options);
    for (std::int64_t j = 0; j < x.cols(); ++j) {
      const auto column = [&](const Operand& all) { return select(name_of(method), all, col_axis, j); };
      assign(system.x, leaf(column(x)));
      const SolveReport found =
          krylov::run_cycles(*steps, system, scratch_copy(column(fixed_b.operand)).operand, options);
      assign(column(x), leaf(system.x));
      add_column(report, found);
      if (found.reason == StopReason::cancelled) break;
    }
    return report;
  } catch (...) {
    assign(x, leaf(guess.operand));
    throw;
  }
}

}  // namespace

const char* name_of(IterativeMethod method) {
  constexpr const char* names[] = {"cg", "bicgstab", "gmres", "minres"};
  return names[static_cast<int>(method)];
}

SolveReport iterate(IterativeMethod method, const Operator& a, const Operand& b, const Operand& x,
                    const SolveOptions& options) {
  check_system(name_of(method), a.shape(), b, x, options);
  return solve_checked(method, a.for_solving(x), nullptr, b, x, options);
}

SolveReport iterate_with_peers(IterativeMethod method, const Peers& peers, const DiagonalBlock& block,
                               const Magnitudes& magnitudes, const Operand& b, const Operand& x,
                               const SolveOptions& options) {
  SystemMatrix a{.multiply = [&](const Operand& in, const Operand& out) { peers.multiply(in, out); },
                 .magnitudes = magnitudes};
  check_system(name_of(method), operator_beside(a.multiply, b)->shape(), b, x, options);
  if (const auto* sparse = std::get_if<SparseOperand>(&block)) {
    a.diagonal_blocks = [sparse](std::int64_t size) { return diagonal_blocks(*sparse, size); };
    a.own_block = *sparse;
  } else if (const auto* dense = std::get_if<Operand>(&block)) {
    a.diagonal_blocks = [dense](std::int64_t size) { return dense_diagonal_blocks(*dense, size); };
  }
  if (a.diagonal_blocks) a.is_hermitian = [&] { return peers.is_hermitian(); };
  return solve_checked(method, a, &peers, b, x, options);
}

}  // namespace gable::detail

const char* gable::to_string(StopReason reason) {
  constexpr const char* names[] = {"converged", "max_iterations", "stagnated", "breakdown", "not_finite", "cancelled"};
  return names[static_cast<int>(reason)];
}
