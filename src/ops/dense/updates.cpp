// Updates of rank 1, k and 2k.
#include "ops/dense/product.hpp"
#include "runtime/fail.hpp"

namespace gable::detail {
namespace {

void add_outer_product(const char* operation, const Multiplier& alpha, const Operand& x, const Operand& y,
                       const Operand& a) {
  const Checked checked(operation, alpha, x, y, {1}, a);
  if (a.empty() || checked.alpha.is(0)) return;
  const Call call(operation, checked.device, x.bytes() + y.bytes() + 2 * a.bytes());
  Term outer = apply(Op::multiply, leaf(transposed(x)), leaf(y));
  assign(a, apply(Op::add, leaf(a), apply(Op::multiply, term_of(alpha, a.type), std::move(outer))));
}

/// `a` is a matrix or a vector.
void require_symmetric_output(const char* operation, const Operand& a, const Operand& c) {
  const std::int64_t n = as_matrix(a).rows();
  if (c.rows() == n && c.cols() == n) return;
  fail<ShapeError>("{}: an input of {} needs an output of {}x{}, not {}", operation, shape_text(a), n, n,
                   shape_text(c));
}

Part output_part(const char* operation, const TriangularOperand& c) {
  if (c.unit) fail<ArgumentError>("{}: an output cannot have a unit diagonal", operation);
  return part_of(c.triangle);
}

/// The real factor of a Hermitian update, in the type of its output.
Multiplier factor_for(const Operand& c, const Multiplier& factor) {
  return factor.term ? Multiplier{.term = cast(factor.term, c.type)} : factor;
}

bool changes_output(const Multiplier& alpha, const Operand& a, const Multiplier& beta) {
  return !(a.empty() || alpha.is(0)) || !beta.is(1);
}

/// As in BLAS, a Hermitian update leaves the diagonal real unless it has nothing to do.
void finish_hermitian(const Multiplier& alpha, const Operand& a, const Multiplier& beta, const Operand& c) {
  if (changes_output(alpha, a, beta)) make_diagonal_real(c);
}

/// Nor does it read the diagonal's imaginary parts. A complex product with beta would carry a NaN there into the real
/// parts, so they are cleared first.
bool clears_first(bool hermitian, const Multiplier& alpha, const Operand& a, const Multiplier& beta, const Operand& c) {
  return hermitian && is_complex(c.type) && !beta.is(0) && changes_output(alpha, a, beta);
}

void update_rank_k(const char* operation, const Multiplier& alpha, const Operand& a, const Multiplier& beta,
                   const Operand& c, Part part, bool hermitian) {
  require_symmetric_output(operation, a, c);
  Storage input{as_matrix(a)};
  if (clears_first(hermitian, alpha, a, beta, c)) {
    const Checked checked(operation, alpha, a, a, beta, c);
    input = apart_from(input.operand, c);
    make_diagonal_real(c);
  }
  multiply_operands(operation, factor_for(c, alpha), input.operand, mirrored(input.operand, hermitian),
                    factor_for(c, beta), c, part);
  if (hermitian) finish_hermitian(alpha, a, beta, c);
}

void syr2k_by_vendor(const BlasAdapter& adapter, Coefficient alpha, const Operand& a, const Operand& b,
                     Coefficient beta, const BlasTriangle& c) {
  if (a.cols() == 1 && beta.is(1) && c.hermitian == is_complex(c.type)) {
    const Storage x = adapter.fitted_vector(a), y = adapter.fitted_vector(b);
    return adapter.blas().syr2(adapter.call(), alpha, BlasAdapter::vector(x.operand), BlasAdapter::vector(y.operand),
                               c);
  }
  const Reading reading = adapter.reading_for_update(a, c.hermitian);
  const Storage left = adapter.fitted(a, reading), right = adapter.fitted(b, reading);
  adapter.blas().syr2k(adapter.call(), alpha, BlasAdapter::matrix(left.operand, reading),
                       BlasAdapter::matrix(right.operand, reading), beta, c);
}

/// `a` and `b` are apart from `c`.
void add_both_products(const Call& call, const Checked& checked, const Operand& a, const Operand& b, const Operand& c,
                       Part part, bool hermitian) {
  const Coefficient alpha = checked.alpha, one{1};
  const BlasAdapter adapter(call);
  if (part != Part::all && on_host(alpha, checked.beta) && adapter.takes(c) &&
      a.cols() <= adapter.limits().longest_sum && !adapter.prefers_gemm_to_syrk(a)) {
    BlasTriangle output = adapter.triangle(c, part == Part::lower ? Triangle::lower : Triangle::upper);
    output.hermitian = hermitian;
    // To the vendor, a Hermitian output by rows is its conjugate.
    const auto seen = [&](const auto& x) { return hermitian && output.transposed ? conjugated(x) : x; };
    return syr2k_by_vendor(adapter, seen(alpha), seen(a), seen(b), checked.beta, output);
  }
  // One general product is as much work as a triangle of two.
  const Storage product = scratch_like(c, c.type), sum = scratch_like(c, c.type);
  multiply(call, {hermitian ? alpha : one, a, mirrored(b, hermitian), {0}, product.operand});
  assign(sum.operand, apply(Op::add, leaf(product.operand), leaf(mirrored(product.operand, hermitian))));
  update(call, hermitian ? one : alpha, sum.operand, checked.beta, c, part);
}

void update_rank_2k(const char* operation, const Multiplier& alpha, const Operand& a, const Operand& b,
                    const Multiplier& beta, const Operand& c, Part part, bool hermitian) {
  if (a.rows() != b.rows() || a.cols() != b.cols()) {
    fail<ShapeError>("{}: the inputs' shapes differ: {} and {}", operation, shape_text(a), shape_text(b));
  }
  require_symmetric_output(operation, a, c);
  const Checked checked(operation, alpha, a, b, factor_for(c, beta), c);
  if (c.empty()) return;
  const Call call(operation, checked.device, a.bytes() + b.bytes() + c.bytes());
  const Storage left = apart_from(a, c), right = apart_from(b, c);
  if (clears_first(hermitian, alpha, a, beta, c)) make_diagonal_real(c);
  a.empty() || checked.alpha.is(0)
      ? scale_part(call, checked.beta, c, part)
      : add_both_products(call, checked, left.operand, right.operand, c, part, hermitian && is_complex(c.type));
  if (hermitian) finish_hermitian(alpha, a, beta, c);
}

}  // namespace

void ger(const Multiplier& alpha, const Operand& x, const Operand& y, const Operand& a, bool conjugates) {
  const char* operation = conjugates ? "ger" : "geru";
  if (a.rows() != x.size() || a.cols() != y.size()) {
    fail<ShapeError>("{}: vectors of {} and {} do not fit a matrix of {}", operation, x.size(), y.size(),
                     shape_text(a));
  }
  add_outer_product(operation, alpha, x, conjugates ? conjugated(y) : y, a);
}

void syr(const Multiplier& alpha, const Operand& x, const Operand& c, bool hermitian) {
  const char* operation = hermitian ? "her" : "syr";
  require_symmetric_output(operation, x, c);
  add_outer_product(operation, alpha, x, hermitian ? conjugated(x) : x, c);
  if (hermitian) finish_hermitian(alpha, x, {1}, c);
}

void syr(const Multiplier& alpha, const Operand& x, const TriangularOperand& c, bool hermitian) {
  const char* operation = hermitian ? "her" : "syr";
  update_rank_k(operation, alpha, x, {1}, c.matrix, output_part(operation, c), hermitian);
}

void syrk(const Multiplier& alpha, const Operand& a, const Multiplier& beta, const Operand& c, bool hermitian) {
  update_rank_k(hermitian ? "herk" : "syrk", alpha, a, beta, c, Part::all, hermitian);
}

void syrk(const Multiplier& alpha, const Operand& a, const Multiplier& beta, const TriangularOperand& c,
          bool hermitian) {
  const char* operation = hermitian ? "herk" : "syrk";
  update_rank_k(operation, alpha, a, beta, c.matrix, output_part(operation, c), hermitian);
}

void syr2k(const Multiplier& alpha, const Operand& a, const Operand& b, const Multiplier& beta, const Operand& c,
           bool hermitian) {
  update_rank_2k(hermitian ? "her2k" : "syr2k", alpha, a, b, beta, c, Part::all, hermitian);
}

void syr2k(const Multiplier& alpha, const Operand& a, const Operand& b, const Multiplier& beta,
           const TriangularOperand& c, bool hermitian) {
  const char* operation = hermitian ? "her2k" : "syr2k";
  update_rank_2k(operation, alpha, a, b, beta, c.matrix, output_part(operation, c), hermitian);
}

}  // namespace gable::detail
