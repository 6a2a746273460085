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

/// With at least two dimensions: a vector is a row on the left, and a column on the right.
Extents as_matrices(Extents shape, bool on_right) {
  if (shape.size() == 1) shape.insert(on_right ? shape.end() : shape.begin(), 1);
  return shape;
}

Extents leading_of(const Extents& shape) { return {shape.begin(), shape.end() - 2}; }

Extents result_extents(const Matrix& a, const Matrix& b) {
  const Extents left = as_matrices(a.extents(), false), right = as_matrices(b.extents(), true);
  const bool dense = std::holds_alternative<Array>(a) && std::holds_alternative<Array>(b);
  const auto refuse = [&] { throw ShapeError("matmul: cannot multiply " + a.shape_text() + " by " + b.shape_text()); };
  if (a.ndim() == 0 || b.ndim() == 0 || left.back() != right.end()[-2] || (!dense && std::max(a.ndim(), b.ndim()) > 2))
    refuse();
  Extents extents;
  try {
    extents = broadcast(product, leading_of(left), leading_of(right));
  } catch (const ShapeError&) {
    refuse();
  }
  if (a.ndim() > 1) extents.push_back(left.end()[-2]);
  if (b.ndim() > 1) extents.push_back(right.back());
  return extents;
}

/// `a` with an axis of one element that has `after` others after it.
Strided with_new_axis(Strided a, int after) {
  a.shape.insert(a.shape.end() - after, 1);
  a.strides.insert(a.strides.end() - after, 0);
  return a;
}

/// The items of `a` in this pass over the leading axes. One that serves them all is a plain matrix.
Operand items_of(const Strided& a, const Folding& leading) {
  const Strided firsts = a.without_last(2);
  const Operand items = leading.operand_of(firsts);
  Strided batch = Strided::of(items, 1);
  if (items.cols() == 1 || element_count(firsts.shape) == 1) batch = {items};
  batch.shape.insert(batch.shape.end(), a.shape.end() - 2, a.shape.end());
  batch.strides.insert(batch.strides.end(), a.strides.end() - 2, a.strides.end());
  return batch.operand();
}

void multiply_dense(const Multiplier& alpha, const Strided& a, const Strided& b, const Multiplier& beta,
                    const Strided& c) {
  const Strided firsts = c.without_last(2);
  Folding leading(firsts.shape, {a.without_last(2), b.without_last(2), firsts}, firsts.memory_order(), {}, 1);
  // An early pass must not write what a later one reads.
  const auto apart = [&](const Strided& x) -> std::pair<Strided, Buffer> {
    if (!AddressRange::of(x.operand()).overlaps(AddressRange::of(c.operand()))) return {x, Buffer()};
    return Unfolded::of(x).evaluate(x.first, x.memory_order());
  };
  if (!leading.is_one_pass()) {
    const auto left = apart(a), right = apart(b);
    if (left.first.first.data != a.first.data || right.first.first.data != b.first.data)
      return multiply_dense(alpha, left.first, right.first, beta, c);
  }
  if (element_count(c.shape) == 0) return;
  do {
    const Operand left = items_of(a, leading), right = items_of(b, leading), out = items_of(c, leading);
    is_inexact(out.type) ? gemm(alpha, left, right, beta, out) : multiply_integers(left, right, out);
  } while (leading.advance());
}

void multiply(const Multiplier& alpha, const Matrix& a, const Matrix& b, const Multiplier& beta, const Array& out) {
  std::vector<Array> arrays{out};
  a.list_arrays(arrays);
  b.list_arrays(arrays);
  const bool is_sparse = std::holds_alternative<Sparse>(a) || std::holds_alternative<Sparse>(b);
  const Work scope(is_sparse ? with_objects(out.device(), arrays) : Touched{out.device(), arrays});
  Strided c = out.strided();
  if (b.ndim() == 1) c = with_new_axis(c, 0);
  if (a.ndim() == 1) c = with_new_axis(c, 1);
  const auto dense = [](const Matrix& x, bool on_right) {
    const Strided elements = std::get<Array>(x).strided();
    return x.ndim() == 1 ? with_new_axis(elements, on_right ? 0 : 1) : elements;
  };
  const auto on_left = [&](const auto& left) {
    gemm(alpha, left.operand(), dense(b, true).operand(), beta, c.operand());
  };
  const auto on_right = [&](const auto& right) {
    gemm(alpha, dense(a, false).operand(), right.operand(), beta, c.operand());
  };
  if (const auto* sparse = std::get_if<Sparse>(&a)) return on_left(*sparse);
  if (const auto* packed = std::get_if<Packed>(&a)) return on_left(*packed);
  if (const auto* sparse = std::get_if<Sparse>(&b)) return on_right(*sparse);
  if (const auto* packed = std::get_if<Packed>(&b)) return on_right(*packed);
  multiply_dense(alpha, dense(a, false), dense(b, true), beta, c);
}

nb::object multiply_sparse(const Matrix& a, const Matrix& b, nb::handle out) {
  std::vector<Array> arrays;
  a.list_arrays(arrays);
  b.list_arrays(arrays);
  const SparseOperand left = std::get<Sparse>(a).operand(), right = std::get<Sparse>(b).operand();
  if (out.is_none())
    return nb::cast(Sparse::owning(work(with_objects(left.device(), arrays), [&] { return matmul(left, right); })));
  if (!nb::isinstance<Sparse>(out)) fail_type(product, "a product of two sparse matrices takes a CsrMatrix as out");
  const auto& c = nb::cast<const Sparse&>(out);
  require_alike(product, a.shape(), Matrix(c).shape());
  open_for_writing(product, c, arrays);
  work(with_objects(left.device(), arrays),
       [&] { c.transposed ? matmul(transposed(right), transposed(left), *c.csr) : matmul(left, right, *c.csr); });
  return nb::borrow(out);
}

void require_fit(const Array& out, Operand like, const Extents& shape) {
  if (is_half(like.type) && out.type() == DType::float32) like.type = out.type();
  require_alike(product, like, out.operand());
  if (out.extents() != shape) {
    throw ShapeError("matmul: the product is " + tuple_text(shape) + ", but out is " + out.shape_text());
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
    if (alpha != 1.0 || beta != 0.0) fail_type(product, "a product of two sparse matrices takes no alpha or beta");
    return multiply_sparse(a, b, out);
  }

  const Multiplier scale = multiplier_of(alpha, first.type), keep = multiplier_of(beta, first.type);
  if (out.is_none()) {
    if (beta != 0.0) throw ArgumentError("matmul: beta needs an out to scale");
    const Array c = Array::allocated(extents, first.type, first.device);
    multiply(scale, a, b, keep, c);
    return nb::cast(c);
  }
  const Array c = as_output(product, out);
  require_fit(c, first, extents);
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
    if (!out.is_none()) fail_type(product, "a product of two sparse matrices of integers takes no out");
    return nb::cast(*sparse);
  }
  if (out.is_none()) return nb::cast(std::get<Array>(c));
  const Array target = as_output(product, out);
  require_fit(target, c.shape(), c.extents());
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
