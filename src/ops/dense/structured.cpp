// Products and solves with a triangular or symmetric matrix. Each is written for that matrix on the left; the other
// side is the same work transposed.
#include "ops/dense/triangular_solve.hpp"
#include "runtime/fail.hpp"

namespace gable::detail {
namespace {

/// Solves the half that needs no other, takes it out of the rest by gemm, and solves the rest. That leaves Gable's own
/// kernel the triangles of up to `leaf` rows.
void solve_by_halves(const Call& call, std::int64_t leaf, Coefficient alpha, const TriangularOperand& a,
                     const Operand& b) {
  if (b.rows() <= leaf) return call.routines<DenseKernels>().solve(call, alpha, a, b);
  struct Range {
    std::int64_t first, count;
  };
  const std::int64_t cut = round_up(b.rows() / 2, leaf);
  Range early{0, cut}, late{cut, b.rows() - cut};
  if (a.triangle == Triangle::upper) std::swap(early, late);

  const auto rows = [](const Operand& x, Range range) { return range_of(x, row_axis, range.first, range.count); };
  const auto piece = [&](Range i, Range j) { return range_of(rows(a.matrix, i), col_axis, j.first, j.count); };
  solve_by_halves(call, leaf, alpha, {piece(early, early), a.triangle, a.unit}, rows(b, early));
  multiply(call, {{-1}, piece(late, early), rows(b, early), alpha, rows(b, late)});
  solve_by_halves(call, leaf, {1}, {piece(late, late), a.triangle, a.unit}, rows(b, late));
}

/// A matrix with structure, times columns that the vendor takes.
class StructuredVendor : public BlasAdapter {
 public:
  using BlasAdapter::BlasAdapter;

  /// c = alpha a b + beta c.
  void multiply_symmetric(Coefficient alpha, const SymmetricOperand& a, const Operand& b, Coefficient beta,
                          const Operand& c) const {
    const bool by_symv = c.cols() == 1 && a.hermitian == is_complex(c.type);
    const Side side = by_symv ? Side::left : side_for(c);
    Operand stored = a.matrix;
    stored.conjugated = false;
    BlasTriangle square = triangle(stored, a.triangle);
    square.hermitian = a.hermitian;

    // Transposing a Hermitian matrix conjugates it. Where memory holds the conjugate, so must all else.
    const bool flips = a.matrix.conjugated != (a.hermitian && square.transposed != (side == Side::right));
    if (flips) {
      if (!beta.is(0)) conjugate(call(), c);
      alpha = conjugated(alpha);
      beta = conjugated(beta);
    }
    const Operand input = flips ? conjugated(b) : b;
    if (by_symv) {
      blas().symv(call(), alpha, square, vector(fitted_vector(input).operand), beta, vector(c));
    } else {
      const Storage like_c = fitted(input, side == Side::left ? Reading::plain : Reading::transposed);
      blas().symm(call(), side, alpha, square, columns(like_c.operand, side), beta, columns(c, side));
    }
    if (flips) conjugate(call(), c);
  }

  /// b = alpha a b.
  void multiply_triangular(Coefficient alpha, const TriangularOperand& a, const Operand& b) const {
    apply_in_place(&Blas::trmv, &Blas::trmm, alpha, a, b);
  }

  /// b = alpha a⁻¹ b, whatever the diagonal holds.
  void solve(Coefficient alpha, const TriangularOperand& a, const Operand& b) const {
    const auto& kernels = call().routines<DenseKernels>();
    const std::int64_t leaf = a.unit ? 0 : kernels.largest_solve(call(), b.type);
    if (leaf == 0) return solve_moderate(alpha, a, b);
    if (!kernels.try_solve(call(), alpha, a, b)) solve_by_halves(call(), leaf, alpha, a, b);
  }

  /// The same where a GPU's vendor may multiply by the reciprocals of the diagonal.
  void solve_moderate(Coefficient alpha, const TriangularOperand& a, const Operand& b) const {
    const auto& kernels = call().routines<DenseKernels>();
    if (kernels.try_solve(call(), alpha, a, b)) return;
    const bool by_vendor = b.cols() == 1 || (b.type == DType::complex128 && b.rows() >= limits().smallest_fast_ztrsm);
    const std::int64_t leaf = by_vendor ? 0 : kernels.largest_solve(call(), b.type);
    if (leaf > 0) return solve_by_halves(call(), leaf, alpha, a, b);
    apply_in_place(&Blas::trsv, &Blas::trsm, alpha, a, b);
  }

 private:
  Side side_for(const Operand& output) const { return takes_by_columns(output) ? Side::left : Side::right; }
  BlasMatrix columns(const Operand& b, Side side) const { return matrix(side == Side::left ? b : transposed(b)); }

  void apply_in_place(decltype(&Blas::trmv) to_vector, decltype(&Blas::trmm) to_matrix, Coefficient alpha,
                      const TriangularOperand& a, const Operand& b) const {
    const Side side = b.cols() == 1 ? Side::left : side_for(b);
    const TriangularOperand turned = side == Side::left ? a : transposed(a);
    // BLAS conjugates only what it transposes, so otherwise b is conjugated in the triangle's stead.
    const bool flips = !takes(turned.matrix);
    const BlasTriangle stored =
        triangle(flips ? conjugated(turned.matrix) : turned.matrix, turned.triangle, turned.unit);
    if (b.cols() == 1) scale_part(call(), alpha, b);
    if (flips) conjugate(call(), b);
    b.cols() == 1 ? (blas().*to_vector)(call(), stored, vector(b))
                  : (blas().*to_matrix)(call(), side, flips ? conjugated(alpha) : alpha, stored, columns(b, side));
    if (flips) conjugate(call(), b);
  }
};

void copy_elements(const Operand& to, const Operand& from) {
  if (!identical(to, from)) assign(to, leaf(from));
}

/// Calls `work(vendor, matrix, b, c)` for as many columns of `b` and `c` at a time as the vendor takes. `matrix` is
/// `a`, apart from `c` and with strides that the vendor takes.
template <class Work>
void for_each_slab(const Call& call, const Operand& a, const Operand& b, const Operand& c, const Work& work) {
  const StructuredVendor vendor(call);
  const Storage apart = apart_from(a, c);
  const Storage matrix = vendor.takes_by_columns(apart.operand) ? Storage{apart.operand} : vendor.fitted(apart.operand);
  const Storage input = identical(b, c) ? Storage{b} : apart_from(b, c);
  for_each_range(c.cols(), vendor.limits().largest_index, [&](std::int64_t first, std::int64_t count) {
    work(vendor, matrix.operand, range_of(input.operand, col_axis, first, count), range_of(c, col_axis, first, count));
  });
}

/// c = alpha f(b) + beta c, where `in_place(vendor, alpha, a, x)` sets x = alpha f(x).
template <class InPlace>
void apply_triangle(const char* operation, const Multiplier& alpha, const TriangularOperand& a, const Operand& b,
                    const Multiplier& beta, const Operand& c, InPlace in_place) {
  const Checked checked(operation, alpha, a.matrix, b, beta, c);
  if (c.empty()) return;
  const Call call(operation, checked.device, a.matrix.bytes() / 2 + b.bytes() + c.bytes());
  if (checked.alpha.is(0)) return scale_part(call, checked.beta, c);

  for_each_slab(call, a.matrix, b, c, [&](const auto& vendor, const auto& matrix, const auto& in, const auto& out) {
    const TriangularOperand triangle{matrix, a.triangle, a.unit};
    if (checked.beta.is(0) && vendor.takes(out)) {
      const bool known = checked.alpha.pointer == nullptr;
      copy_elements(out, in);
      (vendor.*in_place)(known ? Coefficient(checked.alpha) : Coefficient{1}, triangle, out);
      if (!known) scale_part(call, checked.alpha, out);
      return;
    }
    const Storage result = scratch_like(out, out.type);
    copy_elements(result.operand, in);
    (vendor.*in_place)({1}, triangle, result.operand);
    update(call, checked.alpha, result.operand, checked.beta, out);
  });
}

void apply_symmetric(const char* operation, const Multiplier& alpha, const SymmetricOperand& a, const Operand& b,
                     const Multiplier& beta, const Operand& c) {
  const Checked checked(operation, alpha, a.matrix, b, beta, c);
  if (c.empty()) return;
  const Call call(operation, checked.device, a.matrix.bytes() / 2 + b.bytes() + c.bytes());
  if (checked.alpha.is(0)) return scale_part(call, checked.beta, c);

  for_each_slab(call, a.matrix, b, c, [&](const auto& vendor, const auto& matrix, const auto& in, const auto& out) {
    const SymmetricOperand square{matrix, a.triangle, a.hermitian && is_complex(c.type)};
    if (on_host(checked.alpha, checked.beta) && vendor.takes(out) && !identical(in, out)) {
      return vendor.multiply_symmetric(checked.alpha, square, in, checked.beta, out);
    }
    const Storage result = scratch_like(out, out.type);
    vendor.multiply_symmetric({1}, square, in, {0}, result.operand);
    update(call, checked.alpha, result.operand, checked.beta, out);
  });
}

/// Checks the shapes of a product, of which `square` is one factor, and gives the operation's name.
const char* checked_name(const Operand& square, const Operand& a, const Operand& b, const Operand& c) {
  const char* operation = c.rank == 1 ? "gemv" : "gemm";
  require_square(operation, square);
  if (!conforms(a, as_matrix(b), as_matrix(c))) fail_product(operation, a, b, c);
  return operation;
}

void solve_checked(const Multiplier& alpha, const TriangularOperand& a, const Operand& columns, const Operand& shown) {
  require_square("trsm", a.matrix);
  if (a.matrix.rows() != columns.rows()) {
    fail<ShapeError>("trsm: a triangle of {} does not fit a right-hand side of {}", shape_text(a.matrix),
                     shape_text(shown));
  }
  const auto work = [&] { apply_triangle("trsm", alpha, a, columns, {0}, columns, &StructuredVendor::solve); };
  // A real solve with nothing to scale is one step on the CPU, for one column, and for a small triangle.
  const bool plain = alpha.is(1) && is_real(columns.type);
  if (plain && (columns.device.is_cpu() || columns.cols() == 1)) return work();
  require_distinct_elements("trsm", columns);
  const Call call("trsm", columns.device, a.matrix.bytes() / 2 + 2 * columns.bytes());
  if (plain && columns.rows() <= call.routines<DenseKernels>().largest_solve(call, columns.type)) return work();
  restoring_on_failure(columns, work);
}

}  // namespace

void solve_triangle(const Call& call, const TriangularOperand& a, const Operand& b, bool equilibrated) {
  const auto solve = equilibrated ? &StructuredVendor::solve_moderate : &StructuredVendor::solve;
  apply_triangle(call.operation(), {1}, a, b, {0}, b, solve);
}

SymmetricOperand symmetric(const TriangularOperand& a, bool hermitian) {
  if (a.unit)
    fail<ArgumentError>("{}: the triangle cannot have a unit diagonal", hermitian ? "hermitian" : "symmetric");
  return {a.matrix, a.triangle, hermitian};
}

void gemm(const Multiplier& alpha, const TriangularOperand& a, const Operand& b, const Multiplier& beta,
          const Operand& c) {
  apply_triangle(checked_name(a.matrix, a.matrix, b, c), alpha, a, as_matrix(b), beta, as_matrix(c),
                 &StructuredVendor::multiply_triangular);
}

void gemm(const Multiplier& alpha, const Operand& a, const TriangularOperand& b, const Multiplier& beta,
          const Operand& c) {
  apply_triangle(checked_name(b.matrix, a, b.matrix, c), alpha, transposed(b), transposed(a), beta, transposed(c),
                 &StructuredVendor::multiply_triangular);
}

void gemm(const Multiplier& alpha, const SymmetricOperand& a, const Operand& b, const Multiplier& beta,
          const Operand& c) {
  apply_symmetric(checked_name(a.matrix, a.matrix, b, c), alpha, a, as_matrix(b), beta, as_matrix(c));
}

void gemm(const Multiplier& alpha, const Operand& a, const SymmetricOperand& b, const Multiplier& beta,
          const Operand& c) {
  apply_symmetric(checked_name(b.matrix, a, b.matrix, c), alpha, transposed(b), transposed(a), beta, transposed(c));
}

void trsm(const Multiplier& alpha, const TriangularOperand& a, const Operand& b) {
  solve_checked(alpha, a, as_matrix(b), b);
}

void trsm(const Multiplier& alpha, const Operand& b, const TriangularOperand& a) {
  solve_checked(alpha, transposed(a), transposed(b), b);
}

}  // namespace gable::detail
