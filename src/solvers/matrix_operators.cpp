// Matrices of each kind as operators.
#include "ops/operands.hpp"
#include "portable/steps/blocks.hpp"
#include "runtime/fail.hpp"
#include "solvers/method.hpp"

namespace gable::detail {
namespace {

using krylov::Formula;

Storage copied_blocks(const steps::Square& a, std::int64_t rows, const Operand& like, std::int64_t size) {
  Storage blocks = new_list(like.type, round_up(rows, size) * size, like.device);
  const steps::CopyBlocks copy{{values_of(blocks), rows, static_cast<int>(size)}, a};
  run_step(Call("diagonal_blocks", like.device, 2 * blocks.operand.bytes()), rows, copy);
  return blocks;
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

class SparseOperator final : public Operator {
 public:
  explicit SparseOperator(const SparseOperand& a) : Operator(a.type(), a.device(), a.rows(), a.cols()), a_(a) {}

  void apply(const Operand& x, const Operand& y) const override { gemm({1}, a_, x, {0}, y); }
  void apply_adjoint(const Operand& x, const Operand& y) const override { gemm({1}, adjoint(a_), x, {0}, y); }
  std::string description() const override { return fmt::format("sparse matrix of {} entries", a_.entries()); }

  SystemMatrix for_solving(const Operand& x) const override {
    SparseRows rows = in_rows(Call("iterate", a_.device()), a_);
    Storage values = fixed_for(rows.values.operand, x);
    if (values.buffer.data() == nullptr) values = std::move(rows.values);
    const auto fixed = std::make_shared<CsrState>(rows.pattern, std::move(values));
    const SparseOperand matrix{fixed.get()};
    return {[matrix](const Operand& in, const Operand& out) { gemv({1}, matrix, in, {0}, out); },
            [matrix](std::int64_t size) { return diagonal_blocks(matrix, size); },
            [matrix] { return is_hermitian(matrix); },
            magnitudes_of(*fixed),
            matrix,
            fixed.get(),
            fixed};
  }

 private:
  SparseOperand a_;
};

class DenseOperator final : public Operator {
 public:
  explicit DenseOperator(const Operand& a) : Operator(a.type, a.device, a.rows(), a.cols()), a_(a) {
    if (a.rank != 2) fail<ShapeError>("a linear operator needs a matrix, not the shape {}", shape_text(a));
  }

  void apply(const Operand& x, const Operand& y) const override { gemm({1}, a_, x, {0}, y); }
  void apply_adjoint(const Operand& x, const Operand& y) const override { gemm({1}, adjoint(a_), x, {0}, y); }
  std::string description() const override { return "dense matrix"; }

  SystemMatrix for_solving(const Operand& x) const override {
    const auto fixed = std::make_shared<Storage>(fixed_for(a_, x));
    const Operand& matrix = fixed->operand;
    return {.multiply = [&matrix](const Operand& in, const Operand& out) { gemv({1}, matrix, in, {0}, out); },
            .diagonal_blocks = [&matrix](std::int64_t size) { return dense_diagonal_blocks(matrix, size); },
            .is_hermitian = [&matrix] { return is_hermitian_dense(matrix); },
            .magnitudes = magnitudes_of(matrix),
            .copies = fixed};
  }

 private:
  Operand a_;
};

class PackedOperator final : public Operator {
 public:
  explicit PackedOperator(const PackedOperand& a) : Operator(a.elements.type, a.elements.device, a.n, a.n), a_(a) {}

  void apply(const Operand& x, const Operand& y) const override { gemm({1}, a_, x, {0}, y); }
  void apply_adjoint(const Operand& x, const Operand& y) const override {
    gemm({1},
         PackedOperand{a_.elements, a_.n, a_.packing, a_.packing == Packing::triangular && !a_.transposed, a_.unit}, x,
         {0}, y);
  }
  std::string description() const override { return "packed matrix"; }

  SystemMatrix for_solving(const Operand& x) const override {
    const auto fixed = std::make_shared<std::pair<Storage, PackedOperand>>(apart_from(a_.elements, x), a_);
    PackedOperand& matrix = fixed->second;
    matrix.elements = fixed->first.operand;
    const bool symmetric = a_.packing == Packing::symmetric && is_real(x.type);
    return {
        .multiply = [&matrix](const Operand& in, const Operand& out) { gemv("gemv", {1}, matrix, in, {0}, out); },
        .diagonal_blocks =
            [&matrix](std::int64_t size) { return copied_blocks(square_of(matrix), matrix.n, matrix.elements, size); },
        .is_hermitian = [&matrix, symmetric] { return symmetric || is_hermitian_dense(unpack(matrix).operand); },
        .magnitudes = magnitudes_of(matrix),
        .copies = fixed};
  }

 private:
  PackedOperand a_;
};

}  // namespace

Storage dense_diagonal_blocks(const Operand& a, std::int64_t size) {
  return copied_blocks({.a = {values_of(a), a.row_stride(), a.col_stride()}, .lower = true, .upper = true}, a.rows(), a,
                       size);
}

SharedOperator operator_of(const SparseOperand& a) { return std::make_shared<SparseOperator>(a); }
SharedOperator operator_of(const Operand& a) { return std::make_shared<DenseOperator>(a); }
SharedOperator operator_of(const PackedOperand& a) { return std::make_shared<PackedOperator>(a); }

}  // namespace gable::detail
