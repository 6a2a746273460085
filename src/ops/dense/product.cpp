#include "ops/dense/product.hpp"

#include "expr/node.hpp"
#include "runtime/fail.hpp"

namespace gable::detail {
namespace {

Multiplier as_factor(Coefficient coefficient, const Operand& c) {
  if (coefficient.pointer == nullptr) return {.value = coefficient.value, .imag = coefficient.imag};
  Operand one = describe(computing_type(c.type), 1, 1, 1, 1);
  one.data = const_cast<void*>(coefficient.pointer);
  one.device = c.device;
  return {.term = leaf(one)};
}

Operand imaginary_parts(Operand a) {
  a.type = real_type(a.type);
  a.element_size /= 2;
  a.data = static_cast<std::byte*>(a.data) + a.element_size;
  for (std::int64_t& stride : a.strides) stride *= 2;
  return a;
}

bool same_elements(const Operand& a, Operand b) {
  b.conjugated = a.conjugated;
  return identical(a, b);
}

/// `a` with `count` items, which are all the same unless it is a batch.
Operand spread(Operand a, std::int64_t count) {
  if (a.rank < 3 || count == 1) a.strides[item_axis] = 0;
  a.shape[item_axis] = count;
  return with_rank(a, count == 1 ? 2 : 3);
}

bool stacks(const Operand& a) { return a.rows() == 1 || a.item_stride() == a.rows() * a.row_stride(); }

/// The rows of all items as one matrix.
Operand stacked(Operand a) {
  if (a.rows() == 1) a.strides[row_axis] = a.item_stride();
  a.shape[row_axis] *= a.count();
  return spread(a, 1);
}

/// A batch that shares one operand is a single tall product, if the items of the other two follow each other.
Product flattened(const Product& product) {
  if (product.count() == 1) return product;
  for (const Product& p : {product, transposed(product)}) {
    if (p.b.item_stride() == 0 && stacks(p.a) && stacks(p.c)) {
      return {p.alpha, stacked(p.a), spread(p.b, 1), p.beta, stacked(p.c)};
    }
  }
  return product;
}

}  // namespace

bool conforms(const Operand& a, const Operand& b, const Operand& c) {
  const auto serves = [&](const Operand& x) { return x.rank < 3 || (c.rank == 3 && x.count() == c.count()); };
  return a.cols() == b.rows() && a.rows() == c.rows() && b.cols() == c.cols() && serves(a) && serves(b);
}

void fail_product(const char* operation, const Operand& a, const Operand& b, const Operand& c) {
  fail<ShapeError>("{}: cannot multiply {} by {} into {}", operation, shape_text(a), shape_text(b), shape_text(c));
}

void require_square(const char* operation, const Operand& a) {
  if (a.rows() == a.cols()) return;
  fail<ShapeError>("{}: the matrix must be square, not {}", operation, shape_text(a));
}

Checked::Checked(const char* operation, const Multiplier& alpha, const Operand& a, const Operand& b,
                 const Multiplier& beta, const Operand& c)
    : device(common_device(operation, {a.device, b.device, c.device})),
      alpha(ready(operation, alpha, device)),
      beta(ready(operation, beta, device)) {
  require_distinct_elements(operation, c);
}

Storage scratch_like(const Operand& like, DType type) {
  return allocate_scratch(describe(type, like.rank, like.count(), like.rows(), like.cols()), like.device,
                          lies_by_columns(like) ? Layout::col_major : Layout::row_major);
}

void update(const Call& call, Coefficient alpha, const Operand& x, Coefficient beta, const Operand& c, Part part) {
  if (part == Part::all) return combine(as_factor(alpha, c), x, as_factor(beta, c), c);
  call.routines<DenseKernels>().update_part(call, alpha, x, beta, c, part);
}

void scale_part(const Call& call, Coefficient beta, const Operand& c, Part part) {
  if (beta.is(1)) return;
  if (part == Part::all) return scale_output(as_factor(beta, c), c);
  const Buffer zero = call.scratch(c.element_size);
  call.zero(zero.data(), c.element_size);
  Operand zeros = c;
  zeros.data = zero.data();
  zeros.strides[row_axis] = zeros.strides[col_axis] = 0;
  update(call, {1}, zeros, beta, c, part);
}

void conjugate(const Call& call, const Operand& c, Part part) {
  if (part == Part::all) return assign(c, leaf(conjugated(c)));
  update(call, {-1}, imaginary_parts(c), {0}, imaginary_parts(c), part);
}

void make_diagonal_real(const Operand& c) {
  if (is_complex(c.type)) assign(imaginary_parts(diagonal(c)), number(real_type(c.type), 0));
}

void mirror_lower(const Call& call, const Operand& c, bool hermitian) {
  if (c.rows() > 1) update(call, {1}, mirrored(c, hermitian), {0}, c, Part::above);
  if (hermitian) make_diagonal_real(c);
}

void multiply_operands(const char* operation, const Multiplier& alpha, const Operand& a, const Operand& b,
                       const Multiplier& beta, const Operand& c, Part part) {
  const Checked checked(operation, alpha, a, b, beta, c);
  if (c.empty()) return;
  const std::int64_t count = c.count();
  const bool gram = count == 1 && same_elements(spread(a, 1), spread(transposed(b), 1));
  const Call call(operation, checked.device, a.bytes() + (gram ? 0 : b.bytes()) + c.bytes() * (2 - checked.beta.is(0)));
  if (a.cols() == 0 || checked.alpha.is(0)) return scale_part(call, checked.beta, c, part);

  const Storage left = apart_from(a, c);
  const Storage right = gram ? Storage{mirrored(left.operand, a.conjugated != b.conjugated)} : apart_from(b, c);
  multiply(call, flattened({checked.alpha, spread(left.operand, count), spread(right.operand, count), checked.beta,
                            spread(c, count), gram, part}));
}

}  // namespace gable::detail
