#include <algorithm>

#include "distributed/dense.hpp"

// Products whose left operand is dense.
namespace gable::detail::split {
namespace {

/// A copy of C to add a product to, so that C may overlap an input and is whole after an error. Numbers of 16
/// bits are summed as float32.
Storage draft_of(const Operand& c, const Multiplier& beta) {
  Storage draft = detail::allocate(describe(computing_type(c.type), c.rank, 1, c.rows(), c.cols()), c.device);
  if (!beta.is(0)) detail::assign(draft.operand, leaf(c));
  return draft;
}

bool is_gram(const Operand& a, const Operand& b) {
  return a.data == b.data && b.rank == 2 && a.cols() == b.cols() && std::ranges::equal(a.strides, b.strides);
}

/// The ranks' sums of an element and of its mirror image may have been taken in different orders.
void copy_mirrored(const Operand& to, const Operand& from, bool conjugate) {
  const Term all = leaf(from);
  const Term below = apply(Op::less_equal, index_along(all, col_axis), index_along(all, row_axis));
  detail::assign(to, where(below, all, leaf(conjugate ? adjoint(from) : transposed(from))));
}

}  // namespace

void require_product(std::int64_t rows, std::int64_t cols, const Operand& whole_b, const Operand& whole_c) {
  if (row_count(whole_b) == cols && whole_b.rank == whole_c.rank && row_count(whole_c) == rows &&
      (whole_b.rank == 1 || whole_b.cols() == whole_c.cols())) {
    return;
  }
  fail<ShapeError>("{}: {}x{} times {} does not give {}", product_name(whole_b), rows, cols, shape_text(whole_b),
                   shape_text(whole_c));
}

void multiply(const Multiplier& alpha, const Dense& a, const Operand& b, const Multiplier& beta, const Dense& c) {
  Group& group = group_of(a.rows);
  group.together(product_name(b), [&] {
    require_product(a.rows.rows(), a.cols(), b, whole_shape(c));
    require_same_split(product_name(b), a.rows, c.rows);
    group.require_here(product_name(b), b);
    group.agree(kind_of_rows(c.local));
    multiply_here(alpha, a.local, b, beta, c.local);
  });
}

// A vector is gathered. A matrix passes by in blocks, so that no rank has more than two of them.
void multiply(const Multiplier& alpha, const Dense& a, const Dense& b, const Multiplier& beta, const Dense& c) {
  Group& group = group_of(a.rows);
  const char* name = product_name(b.local);
  group.together(name, [&] {
    require_product(a.rows.rows(), a.cols(), whole_shape(b), whole_shape(c));
    require_same_split(name, a.rows, c.rows);
    if (a.rows.communicator() != b.rows.communicator()) require_same_split(name, a.rows, b.rows);
    if (b.cols() == 1) {
      const Storage whole = fetch_rows(b, [&](int) { return RowRange{0, b.rows.rows()}; });
      return multiply_here(alpha, a.local, whole.operand, beta, c.local);
    }
    const Storage draft = draft_of(c.local, beta);
    for (int step = 0; step < group.size(); ++step) {
      const auto block_for = [&](int rank) { return range_of(b.rows, (rank + step) % group.size()); };
      const RowRange here = block_for(group.rank());
      gemm(alpha, slice(name, a.local, col_axis, here.first, here.count), fetch_rows(b, block_for).operand,
           step == 0 ? beta : Multiplier{1}, draft.operand);
    }
    detail::assign(c.local, leaf(draft.operand));
  });
}

void multiply(const Multiplier& alpha, const Transposed& a, const Dense& b, const Multiplier& beta, const Operand& c) {
  Group& group = group_of(b.rows);
  const char* name = product_name(b.local);
  group.together(name, [&] {
    const Operand& local = a.of.local;
    require_product(a.of.cols(), a.of.rows.rows(), whole_shape(b), c);
    require_same_split(name, a.of.rows, b.rows);
    group.require_here(name, c);
    const Multiplier own_beta = group.rank() == 0 ? beta : Multiplier{0};
    const Storage draft = draft_of(c, own_beta);
    multiply_here(alpha, transposed(local), b.local, own_beta, draft.operand);
    group.sum({&draft.operand, 1});
    // A rank with no rows cannot tell by itself whether A is B.
    const bool may_mirror =
        beta.is(0) && !alpha.term && alpha.imag == 0 && c.rank == 2 && c.rows() == c.cols() && c.size() > 1;
    if (may_mirror && !group.any(!local.empty() && !is_gram(local, b.local)))
      return copy_mirrored(c, draft.operand, local.conjugated);
    detail::assign(c, leaf(draft.operand));
  });
}

DenseStorage matmul(const Dense& a, const Operand& b) {
  DenseStorage c = allocate(a.rows, b, false);
  multiply({1}, a, b, {0}, c);
  return c;
}

DenseStorage matmul(const Dense& a, const Dense& b) {
  DenseStorage c = allocate(a.rows, b.local, false);
  multiply({1}, a, b, {0}, c);
  return c;
}

Storage matmul(const Transposed& a, const Dense& b) {
  return group_of(b.rows).together("matmul", [&] {
    Storage c = detail::allocate(with_rows(b.local, a.of.cols()), b.local.device);
    multiply({1}, a, b, {0}, c.operand);
    return c;
  });
}

}  // namespace gable::detail::split
