#include <functional>

#include "ops/operands.hpp"
#include "portable/steps/blocks.hpp"
#include "runtime/fail.hpp"
#include "solvers/method.hpp"

// The front of the iterative solvers: checks, what each kind of A offers, and the preconditioners.
namespace gable::detail {
namespace {

using krylov::Formula;
using PreconditionerKind = PreconditionerChoice::Kind;

/// A, whatever its kind. A user's operator has only `multiply`.
struct SystemMatrix {
  LinearMap multiply;
  std::function<Storage(std::int64_t size)> diagonal_blocks;
  std::function<bool()> is_hermitian;
  Magnitudes magnitudes;
  const CsrState* sparse = nullptr;
  const Peers* peers = nullptr;
};

const char* method_name(IterativeMethod method) {
  return method == IterativeMethod::cg ? "cg" : method == IterativeMethod::bicgstab ? "bicgstab" : "gmres";
}

void check_options(const char* name, const SolveOptions& options, DType type) {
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
  if (choice.kind == PreconditionerKind::custom && choice.type != type) {
    fail<ArgumentError>("{}: the preconditioner takes {}, but the system is {}", name, name_of(choice.type),
                        name_of(type));
  }
}

/// A is `rows`×`cols`, and of that type and on that device.
void check_system(IterativeMethod method, std::int64_t rows, std::int64_t cols, DType type, Device device,
                  const Operand& b, const Operand& x, const SolveOptions& options) {
  const char* name = method_name(method);
  require_one_type(name, {type, b.type, x.type});
  common_device(name, {device, b.device, x.device});
  if (rows != cols) fail<ShapeError>("{}: needs a square matrix, not {}x{}", name, rows, cols);
  if (b.rank != 1 || x.rank != 1 || b.size() != rows || x.size() != rows) {
    fail<ShapeError>("{}: A is {}x{}, but b is {} and x is {}", name, rows, cols, shape_text(b), shape_text(x));
  }
  require_distinct_elements(name, x);
  check_options(name, options, type);
}

/// The diagonal blocks of a matrix of the size and type of `x`.
Storage copied_blocks(const steps::Square& a, const Operand& x, std::int64_t size) {
  Storage blocks = new_list(x.type, round_up(x.size(), size) * size, x.device);
  const steps::CopyBlocks copy{{values_of(blocks), x.size(), static_cast<int>(size)}, a};
  run_step(Call("diagonal_blocks", x.device, 2 * blocks.operand.bytes()), x.size(), copy);
  return blocks;
}

/// Makes `system`'s preconditioner the inverse of `blocks`, which must outlive it.
void invert_blocks(krylov::System& system, const Operand& blocks, std::int64_t size) {
  const Operand& x = system.x;
  if (size == 1) {
    system.inverse_diagonal = {reshaped(blocks, 1, 1, 1, x.size())};
    const Formula diagonal = system.inverse_diagonal;
    const Formula one = diagonal.like(1);
    return assign(system.inverse_diagonal.operand, either(abs(diagonal) > 0, one / diagonal, one));
  }
  const steps::Blocks list{values_of(blocks), x.size(), static_cast<int>(size)};
  run_step(Call("block_jacobi", x.device, 2 * blocks.bytes()), ceil_div(x.size(), size),
           steps::InvertBlocks{list, epsilon(x.type)});
  system.precondition = [list, bytes = blocks.bytes()](const Operand& r, const Operand& z) {
    run_step(Call("block_jacobi", r.device, bytes + 2 * r.bytes()), r.size(),
             steps::MultiplyBlocks{list, values_of(r), values_of(z)});
  };
}

SolveReport solve_checked(IterativeMethod method, const SystemMatrix& a, const Operand& b, const Operand& x,
                          const SolveOptions& options) {
  const PreconditionerChoice& choice = choice_of(options.preconditioner);
  if (choice.kind == PreconditionerKind::block_jacobi && !a.diagonal_blocks) {
    fail<ArgumentError>("{}: Jacobi needs a matrix; give an operator a Preconditioner::custom", method_name(method));
  }
  krylov::System system{.multiply = a.multiply,
                        .magnitudes = a.magnitudes,
                        .sparse = a.sparse,
                        .precondition = choice.apply,
                        .x = x,
                        .peers = a.peers};
  if (system.rows() == 0) return {.converged = true, .reason = StopReason::converged};
  if (method == IterativeMethod::cg && options.check_symmetry && a.is_hermitian && !a.is_hermitian()) {
    fail<NumericalError>("cg: the {0}x{0} matrix is not {1}; bicgstab and gmres take any", system.rows(),
                         is_complex(x.type) ? "Hermitian" : "symmetric");
  }

  Storage blocks;
  if (a.diagonal_blocks &&
      (choice.kind == PreconditionerKind::automatic || choice.kind == PreconditionerKind::block_jacobi)) {
    blocks = a.diagonal_blocks(choice.block_size);
    invert_blocks(system, blocks.operand, choice.block_size);
  }
  const auto steps = method == IterativeMethod::cg         ? krylov::make_cg(system)
                     : method == IterativeMethod::bicgstab ? krylov::make_bicgstab(system)
                                                           : krylov::make_gmres(system, options.restart);
  const Storage fixed_b = apart_from(b, x), guess = scratch_copy(x);
  try {
    return krylov::run_cycles(*steps, system, fixed_b.operand, options);
  } catch (...) {
    assign(x, leaf(guess.operand));
    throw;
  }
}

/// The test of `steps::CheckSymmetry`.
bool is_hermitian_dense(const Operand& a) {
  const Formula here = a, there = adjoint(a);
  const Formula root = apply(Op::sqrt, abs(Formula(diagonal(a))));
  const Formula size = apply(Op::maximum, apply(Op::maximum, abs(here), abs(there)), root * transposed(Term(root)));
  return reduced(Reducer::any, abs(here - there) - size * here.like(symmetry_tolerance(a.type)) > 0).value() == 0;
}

/// A's numbers as they are to be read, where writing x does not change them.
Storage fixed_for(const Operand& a, const Operand& x) {
  return a.conjugated ? scratch_copy(a, placement_of(a).layout) : apart_from(a, x);
}

Storage dense_blocks(const Operand& a, const Operand& x, std::int64_t size) {
  return copied_blocks({.a = {values_of(a), a.row_stride(), a.col_stride()}, .lower = true, .upper = true}, x, size);
}

}  // namespace

SolveReport iterate(IterativeMethod method, const SparseOperand& a, const Operand& b, const Operand& x,
                    const SolveOptions& options) {
  check_system(method, a.rows(), a.cols(), a.type(), a.device(), b, x, options);
  const SparseRows rows = in_rows(Call(method_name(method), a.device()), a);
  const CsrState fixed(rows.pattern, fixed_for(rows.values.operand, x));
  const SparseOperand matrix{&fixed};
  return solve_checked(method,
                       {[&](const Operand& in, const Operand& out) { gemv({1}, matrix, in, {0}, out); },
                        [&](std::int64_t size) { return diagonal_blocks(matrix, size); },
                        [&] { return is_hermitian(matrix); }, magnitudes_of(fixed), &fixed},
                       b, x, options);
}

SolveReport iterate(IterativeMethod method, const Operand& a, const Operand& b, const Operand& x,
                    const SolveOptions& options) {
  if (a.rank != 2) fail<ShapeError>("{}: needs a matrix, not the shape {}", method_name(method), shape_text(a));
  check_system(method, a.rows(), a.cols(), a.type, a.device, b, x, options);
  const Storage fixed = fixed_for(a, x);
  return solve_checked(method,
                       {[&](const Operand& in, const Operand& out) { gemv({1}, fixed.operand, in, {0}, out); },
                        [&](std::int64_t size) { return dense_blocks(fixed.operand, x, size); },
                        [&] { return is_hermitian_dense(a); }, magnitudes_of(fixed.operand)},
                       b, x, options);
}

SolveReport iterate(IterativeMethod method, const PackedOperand& a, const Operand& b, const Operand& x,
                    const SolveOptions& options) {
  check_system(method, a.n, a.n, a.elements.type, a.elements.device, b, x, options);
  const Storage elements = apart_from(a.elements, x);
  PackedOperand fixed = a;
  fixed.elements = elements.operand;
  const bool symmetric = a.packing == Packing::symmetric;
  return solve_checked(
      method,
      {[&](const Operand& in, const Operand& out) { gemv("gemv", {1}, fixed, in, {0}, out); },
       [&](std::int64_t size) { return copied_blocks(square_of(a), x, size); },
       [&] { return (symmetric && is_real(x.type)) || is_hermitian_dense(unpack(a).operand); }, magnitudes_of(fixed)},
      b, x, options);
}

SolveReport iterate(IterativeMethod method, const LinearMap& a, const Operand& b, const Operand& x,
                    const SolveOptions& options) {
  check_system(method, b.size(), b.size(), b.type, b.device, b, x, options);
  return solve_checked(method, {a}, b, x, options);
}

SolveReport iterate_with_peers(IterativeMethod method, const Peers& peers, const DiagonalBlock& block,
                               const Magnitudes& magnitudes, const Operand& b, const Operand& x,
                               const SolveOptions& options) {
  check_system(method, b.size(), b.size(), b.type, b.device, b, x, options);
  SystemMatrix a{.multiply = [&](const Operand& in, const Operand& out) { peers.multiply(in, out); },
                 .magnitudes = magnitudes,
                 .peers = &peers};
  if (const auto* sparse = std::get_if<SparseOperand>(&block)) {
    a.diagonal_blocks = [&, sparse](std::int64_t size) { return diagonal_blocks(*sparse, size); };
  } else if (const auto* dense = std::get_if<Operand>(&block)) {
    a.diagonal_blocks = [&, dense](std::int64_t size) { return dense_blocks(*dense, x, size); };
  }
  if (a.diagonal_blocks) a.is_hermitian = [&] { return peers.is_hermitian(); };
  return solve_checked(method, a, b, x, options);
}

}  // namespace gable::detail

const char* gable::to_string(StopReason reason) {
  constexpr const char* names[] = {"converged", "max_iterations", "stagnated", "breakdown", "not_finite", "cancelled"};
  return names[static_cast<int>(reason)];
}
