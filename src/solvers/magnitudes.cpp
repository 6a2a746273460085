#include "solvers/magnitudes.hpp"

#include "portable/steps/row_maxima.hpp"
#include "solvers/method.hpp"

namespace gable::detail {
namespace {

Storage zero_maxima(std::int64_t rows, Device device) {
  return allocate_zeros(describe<double>(1, 1, 1, rows), device);
}

Storage absolute_vector(const Operand& v) { return evaluate(apply(Op::abs, leaf(v)), 1); }

}  // namespace

steps::Square square_of(const PackedOperand& a) {
  const bool symmetric = a.packing == Packing::symmetric;
  return {.a = {values_of(a.elements), 0, a.elements.col_stride()},
          .packed = true,
          .lower = symmetric || !a.transposed,
          .upper = symmetric || a.transposed,
          .unit = a.unit};
}

void raise_to_row_maxima(const CsrState& a, const Operand& maxima) {
  for_each_entry(Call("row_maxima", maxima.device, a.values.operand.bytes()), *a.pattern,
                 steps::SparseRowMaxima{{static_cast<double*>(maxima.data)}, values_of(a.values)});
}

Csr absolute(const CsrState& a) { return Csr(new CsrState(a.pattern, absolute_vector(a.values.operand))); }

Magnitudes magnitudes_of(const CsrState& a) {
  return {[&a] {
            Storage maxima = zero_maxima(a.pattern->rows, a.pattern->device());
            raise_to_row_maxima(a, maxima.operand);
            return maxima;
          },
          [&a](const Operand& v) { return matmul(absolute(a), v); }};
}

Magnitudes magnitudes_of(const PackedOperand& a) {
  return {[&a] {
            Storage maxima = zero_maxima(a.n, a.elements.device);
            run_step(Call("row_maxima", a.elements.device, a.elements.bytes()),
                     a.n * ceil_div(a.n, steps::SquareRowMaxima::stretch),
                     steps::SquareRowMaxima{{static_cast<double*>(maxima.operand.data)}, square_of(a), a.n});
            return maxima;
          },
          [&a](const Operand& v) {
            const Storage elements = absolute_vector(a.elements);
            PackedOperand sizes = a;
            sizes.elements = elements.operand;
            return matmul(sizes, v);
          }};
}

Magnitudes magnitudes_of(const Operand& a, std::function<Storage(const Operand&)> whole) {
  constexpr Axes each_row = reduced_axes(Per::row);
  return {[&a] { return evaluate(reduce(Reducer::max, apply(Op::abs, leaf(a)), each_row), 1); },
          [&a, whole = std::move(whole)](const Operand& v) {
            const Term terms = apply(Op::multiply, apply(Op::abs, leaf(a)), whole ? leaf(whole(v)) : leaf(v));
            return evaluate(reduce(Reducer::sum, terms, each_row), 1);
          }};
}

}  // namespace gable::detail
