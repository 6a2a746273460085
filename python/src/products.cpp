// Matrix products of dense, sparse and packed operands, under NumPy's rules for shapes.
#include <nanobind/stl/complex.h>

#include <algorithm>

#include "bind.hpp"
#include "formula.hpp"
#include "integer_product.hpp"

namespace gable::python {
namespace {

constexpr const char* product = "matmul";

Multiplier multiplier_of(std::complex<double> number, DType type) {
  if (number.imag() != 0 && !is_complex(type)) fail_type(product, "alpha and beta must be real for real arrays");
  return {.value = number.real(), .imag = number.imag()};
}

/// A vector is a row on the left and a column on the right, and a batch of one serves every item.
Operand as_factor_of(Operand a, bool on_right) {
  if (a.rank == 1 && on_right) return transposed(a);
  return a.count() == 1 ? with_rank(a, 2) : a;
}

Extents result_extents(const Matrix& a, const Matrix& b) {
  const Operand left = as_factor_of(a.shape(), false), right = as_factor_of(b.shape(), true);
  const bool dense = std::holds_alternative<Array>(a) && std::holds_alternative<Array>(b);
  const bool batched = a.ndim() == 3 || b.ndim() == 3;
  if (a.ndim() == 0 || b.ndim() == 0 || left.cols() != right.rows() || (batched && !dense) ||
      (left.rank == 3 && right.rank == 3 && left.count() != right.count())) {
    throw ShapeError("matmul: cannot multiply " + a.shape_text() + " by " + b.shape_text());
  }
  Extents extents;
  if (batched) extents.add(left.rank == 3 ? left.count() : right.count());
  if (a.ndim() > 1) extents.add(left.rows());
  if (b.ndim() > 1) extents.add(right.cols());
  return extents;
}

/// The result with the axes back that a vector operand took away.
Operand as_product(Operand c, const Matrix& a, const Matrix& b) {
  const auto insert = [&c](int axis) {
    std::rotate(c.shape, c.shape + 1, c.shape + axis + 1);
    std::rotate(c.strides, c.strides + 1, c.strides + axis + 1);
  };
  if (b.ndim() == 1) insert(col_axis);
  if (a.ndim() == 1) insert(row_axis);
  return with_rank(c, c.count() == 1 ? 2 : 3);
}

void multiply(const Multiplier& alpha, const Matrix& a, const Matrix& b, const Multiplier& beta, const Array& out) {
  std::vector<Array> arrays{out};
  a.list_arrays(arrays);
  b.list_arrays(arrays);
  const Work scope(arrays);
  const Operand c = as_product(out.operand(), a, b);
  const Operand left = as_factor_of(a.shape(), false), right = as_factor_of(b.shape(), true);
  if (!is_inexact(c.type)) return multiply_integers(left, right, c);
  if (const auto* sparse = std::get_if<Sparse>(&a)) return gemm(alpha, sparse->operand(), right, beta, c);
  if (const auto* packed = std::get_if<Packed>(&a)) return gemm(alpha, packed->operand(), right, beta, c);
  if (const auto* sparse = std::get_if<Sparse>(&b)) return gemm(alpha, left, sparse->operand(), beta, c);
  if (const auto* packed = std::get_if<Packed>(&b)) return gemm(alpha, left, packed->operand(), beta, c);
  gemm(alpha, left, right, beta, c);
}

Sparse multiply_sparse(const Matrix& a, const Matrix& b) {
  std::vector<Array> arrays;
  a.list_arrays(arrays);
  b.list_arrays(arrays);
  const Work scope(arrays);
  return {std::make_shared<Csr>(matmul(std::get<Sparse>(a).operand(), std::get<Sparse>(b).operand()))};
}

void require_fit(const Array& out, const Operand& result, int ndim) {
  Operand like = result;
  if (is_half(like.type) && out.type() == DType::float32) like.type = out.type();
  require_alike(product, like, out.operand());
  if (out.ndim() != ndim || !std::ranges::equal(out.operand().shape, result.shape)) {
    throw ShapeError("matmul: the product is " + Array(result, ndim, nullptr).shape_text() + ", but out is " +
                     out.shape_text());
  }
}

/// The operands have one type, which the library takes for their kinds.
nb::object product_of_alike(const Matrix& a, const Matrix& b, nb::handle out, std::complex<double> alpha,
                            std::complex<double> beta) {
  const Operand first = a.shape();
  const Extents extents = result_extents(a, b);
  if (!std::holds_alternative<Array>(a) && !std::holds_alternative<Array>(b)) {
    if (std::holds_alternative<Packed>(a) || std::holds_alternative<Packed>(b)) {
      fail_type(product, "beside a packed matrix, the other must be dense");
    }
    if (!out.is_none() || alpha != 1.0 || beta != 0.0) {
      fail_type(product, "a product of two sparse matrices takes no out, alpha or beta");
    }
    return nb::cast(multiply_sparse(a, b));
  }

  const Multiplier scale = multiplier_of(alpha, first.type), keep = multiplier_of(beta, first.type);
  Operand shape = shape_from(first.type, extents);
  shape.device = first.device;
  if (out.is_none()) {
    if (beta != 0.0) throw ArgumentError("matmul: beta needs an out to scale");
    const Array c(allocate(shape, first.device), extents.count);
    multiply(scale, a, b, keep, c);
    return nb::cast(c);
  }
  const Array c = as_output(product, out);
  require_fit(c, shape, extents.count);
  c.open_for_writing(product);
  multiply(scale, a, b, keep, c);
  return nb::borrow(out);
}

/// The library's sparse products take no integers, so they are done in float64, where that is exact.
nb::object product_of_sparse_integers(const Matrix& a, const Matrix& b, nb::handle out, DType type) {
  require_exact_in_float64(a, b);
  const nb::object wide =
      product_of_alike(converted(product, a, DType::float64), converted(product, b, DType::float64), nb::none(), 1, 0);
  const Matrix c = converted(product, converted(product, as_matrix(product, wide), DType::int64), type);
  if (const auto* sparse = std::get_if<Sparse>(&c)) {
    if (!out.is_none()) fail_type(product, "a product of two sparse matrices takes no out");
    return nb::cast(*sparse);
  }
  if (out.is_none()) return nb::cast(std::get<Array>(c));
  const Array target = as_output(product, out);
  require_fit(target, c.shape(), c.ndim());
  store(target, Input::of(std::get<Array>(c)));
  return nb::borrow(out);
}

nb::object product_of(const Matrix& a, const Matrix& b, nb::handle out, std::complex<double> alpha,
                      std::complex<double> beta) {
  const Operand first = a.shape(), second = b.shape();
  require_one_device(product, first, second);
  const bool dense = std::holds_alternative<Array>(a) && std::holds_alternative<Array>(b);
  DType type = promoted(first.type, second.type);
  if (!dense) type = computing_type(type);
  if (!is_inexact(type)) {
    if (alpha != 1.0 || beta != 0.0) fail_type(product, "a product of integers takes no alpha or beta; use astype");
    if (!dense) return product_of_sparse_integers(a, b, out, type);
  }
  if (first.type == type && second.type == type) return product_of_alike(a, b, out, alpha, beta);
  return product_of_alike(converted(product, a, type), converted(product, b, type), out, alpha, beta);
}

nb::object product_operator(nb::handle a, nb::handle b) {
  const std::optional<Matrix> left = find_matrix(a), right = find_matrix(b);
  return left && right ? product_of(*left, *right, nb::none(), 1, 0) : nb::not_implemented();
}

}  // namespace

void bind_products(nb::module_& module, nb::class_<Array>& array) {
  module.def(
      "matmul",
      [](nb::handle a, nb::handle b, nb::handle out, std::complex<double> alpha, std::complex<double> beta) {
        return product_of(as_matrix(product, a), as_matrix(product, b), out, alpha, beta);
      },
      any("a"), any("b"), any("out"), nb::arg("alpha"), nb::arg("beta"));
  array.def("__matmul__", product_operator, any("other"));
  array.def(
      "__rmatmul__", [](nb::handle self, nb::handle other) { return product_operator(other, self); }, any("other"));
}

}  // namespace gable::python
