// Products and solves with a triangular or symmetric matrix. Each is written for that matrix on the left; the other
// side is the same work transposed.
#include "ops/dense/product.hpp"
#include "runtime/fail.hpp"

namespace gable::detail {
namespace {

/// Solves the half that needs no other, takes it out of the rest by gemm, and solves the rest. That leaves Gable's own
/// kernel the triangles of up to `leaf` rows.
void solve_by_halves(const Call& call, std::int64_t leaf, double alpha, const TriangularOperand& a, const Operand& b) {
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
  multiply(call, {{-1}, piece(late, early), rows(b, early), {alpha}, rows(b, late)});
  solve_by_halves(call, leaf, 1, {piece(late, late), a.triangle, a.unit}, rows(b, late));
}

/// A matrix with structure, times columns that the vendor takes.
class StructuredVendor : public VendorDoor {
 public:
  using VendorDoor::VendorDoor;

  /// c = alpha a b + beta c.
  void multiply_symmetric(double alpha, const SymmetricOperand& a, const Operand& b, double beta,
                          const Operand& c) const {
    const BlasTriangle stored = triangle(a.matrix, a.triangle);
    if (c.cols() == 1) return blas().symv(call(), alpha, stored, vector(fitted(b).operand), beta, vector(c));
    const Side side = side_for(c);
    blas().symm(call(), side, alpha, stored, columns(fitted_like(b, c).operand, side), beta, columns(c, side));
  }

  /// b = alpha a b.
  void multiply_triangular(double alpha, const TriangularOperand& a, const Operand& b) const {
    const Side side = side_for(b);
    if (b.cols() > 1) return blas().trmm(call(), side, alpha, oriented(a, side), columns(b, side));
    blas().trmv(call(), oriented(a, Side::left), vector(b));
    scale_part(call(), {alpha}, b);
  }

  /// b = alpha a⁻¹ b.
  void solve(double alpha, const TriangularOperand& a, const Operand& b) const {
    if (b.cols() == 1) {
      scale_part(call(), {alpha}, b);
      return blas().trsv(call(), oriented(a, Side::left), vector(b));
    }
    const std::int64_t leaf = call().routines<DenseKernels>().largest_solve(call(), b.type);
    if (leaf > 0) return solve_by_halves(call(), leaf, alpha, a, b);
    const Side side = side_for(b);
    blas().trsm(call(), side, alpha, oriented(a, side), columns(b, side));
  }

 private:
  Side side_for(const Operand& output) const { return takes_by_columns(output) ? Side::left : Side::right; }
  BlasMatrix columns(const Operand& b, Side side) const { return matrix(side == Side::left ? b : transposed(b)); }
  BlasTriangle oriented(const TriangularOperand& a, Side side) const {
    const TriangularOperand turned = side == Side::left ? a : transposed(a);
    return triangle(turned.matrix, turned.triangle, turned.unit);
  }
};

void copy_elements(const Operand& to, const Operand& from) {
  if (!identical(to, from)) assign(to, leaf(from));
}

/// Calls `work(vendor, matrix, b, c)` for as many columns of `b` and `c` at a time as the vendor takes. `matrix` is
/// `a`, made fit for the vendor and apart from `c`.
template <class Work>
void for_each_slab(const Call& call, const Operand& a, const Operand& b, const Operand& c, const Work& work) {
  const StructuredVendor vendor(call);
  const Storage apart = apart_from(a, c), matrix = vendor.fitted(apart.operand);
  const Storage input = identical(b, c) ? Storage{b} : apart_from(b, c);
  for_each_range(c.cols(), vendor.limits().largest_index, [&](std::int64_t first, std::int64_t count) {
    work(vendor, matrix.operand, range_of(input.operand, col_axis, first, count), range_of(c, col_axis, first, count));
  });
}

/// c = alpha f(b) + beta c, where `in_place(vendor, alpha, a, x)` sets x = alpha f(x).
template <class InPlace>
void apply_triangle(const char* operation, const Factor& alpha, const TriangularOperand& a, const Operand& b,
                    const Factor& beta, const Operand& c, InPlace in_place) {
  const Checked checked(operation, alpha, a.matrix, b, beta, c);
  if (c.empty()) return;
  const Call call(operation, checked.device, a.matrix.bytes() / 2 + b.bytes() + c.bytes());
  if (checked.alpha.is(0)) return scale_part(call, checked.beta, c);

  for_each_slab(call, a.matrix, b, c, [&](const auto& vendor, const auto& matrix, const auto& in, const auto& out) {
    const TriangularOperand triangle{matrix, a.triangle, a.unit};
    if (checked.beta.is(0) && vendor.takes(out)) {
      const bool known = checked.alpha.pointer == nullptr;
      copy_elements(out, in);
      (vendor.*in_place)(known ? checked.alpha.value : 1, triangle, out);
      if (!known) scale_part(call, checked.alpha, out);
      return;
    }
    const Storage result = scratch_like(out, out.type);
    copy_elements(result.operand, in);
    (vendor.*in_place)(1, triangle, result.operand);
    update(call, checked.alpha, result.operand, checked.beta, out);
  });
}

void apply_symmetric(const char* operation, const Factor& alpha, const SymmetricOperand& a, const Operand& b,
                     const Factor& beta, const Operand& c) {
  const Checked checked(operation, alpha, a.matrix, b, beta, c);
  if (c.empty()) return;
  const Call call(operation, checked.device, a.matrix.bytes() / 2 + b.bytes() + c.bytes());
  if (checked.alpha.is(0)) return scale_part(call, checked.beta, c);

  for_each_slab(call, a.matrix, b, c, [&](const auto& vendor, const auto& matrix, const auto& in, const auto& out) {
    if (on_host(checked.alpha, checked.beta) && vendor.takes(out) && !identical(in, out)) {
      return vendor.multiply_symmetric(checked.alpha.value, {matrix, a.triangle}, in, checked.beta.value, out);
    }
    const Storage result = scratch_like(out, out.type);
    vendor.multiply_symmetric(1, {matrix, a.triangle}, in, 0, result.operand);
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

void solve_checked(const Factor& alpha, const TriangularOperand& a, const Operand& columns, const Operand& shown) {
  require_square("trsm", a.matrix);
  if (a.matrix.rows() != columns.rows()) {
    fail<ShapeError>("trsm: a triangle of {} does not fit a right-hand side of {}", shape_text(a.matrix),
                     shape_text(shown));
  }
  apply_triangle("trsm", alpha, a, columns, {0}, columns, &StructuredVendor::solve);
}

}  // namespace

SymmetricOperand symmetric(const TriangularOperand& a) {
  if (a.unit) fail<ArgumentError>("symmetric: the triangle cannot have a unit diagonal");
  return {a.matrix, a.triangle};
}

void gemm(const Factor& alpha, const TriangularOperand& a, const Operand& b, const Factor& beta, const Operand& c) {
  apply_triangle(checked_name(a.matrix, a.matrix, b, c), alpha, a, as_matrix(b), beta, as_matrix(c),
                 &StructuredVendor::multiply_triangular);
}

void gemm(const Factor& alpha, const Operand& a, const TriangularOperand& b, const Factor& beta, const Operand& c) {
  apply_triangle(checked_name(b.matrix, a, b.matrix, c), alpha, transposed(b), transposed(a), beta, transposed(c),
                 &StructuredVendor::multiply_triangular);
}

void gemm(const Factor& alpha, const SymmetricOperand& a, const Operand& b, const Factor& beta, const Operand& c) {
  apply_symmetric(checked_name(a.matrix, a.matrix, b, c), alpha, a, as_matrix(b), beta, as_matrix(c));
}

void gemm(const Factor& alpha, const Operand& a, const SymmetricOperand& b, const Factor& beta, const Operand& c) {
  apply_symmetric(checked_name(b.matrix, a, b.matrix, c), alpha, b, transposed(a), beta, transposed(c));
}

void trsm(const Factor& alpha, const TriangularOperand& a, const Operand& b) {
  solve_checked(alpha, a, as_matrix(b), b);
}

void trsm(const Factor& alpha, const Operand& b, const TriangularOperand& a) {
  solve_checked(alpha, transposed(a), transposed(b), b);
}

}  // namespace gable::detail
