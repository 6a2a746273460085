#include "system.hpp"

#include <gable/blas.hpp>
#include <gable/expression.hpp>
#include <gable/functions.hpp>
#include <gable/reductions.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "files.hpp"

namespace gable::cli {
namespace {

detail::Contents read_finite(const Request& request, const std::string& argument) {
  detail::Contents a = unpacked(request, argument, Source(request, argument).read({detail::DType::float64}));
  const auto* values = static_cast<const double*>(a.values.operand.data);
  const std::int64_t k =
      std::find_if_not(values, values + a.entries(), [](double x) { return std::isfinite(x); }) - values;
  if (k == a.entries()) return a;
  const bool sparse = a.structure == detail::Structure::sparse;
  throw NumericalError(fmt::format("{}: row {}, column {}: {} is not finite", input_name(argument),
                                   1 + (sparse ? a.row_of(k) : k / a.cols()), 1 + (sparse ? a.col_of(k) : k % a.cols()),
                                   values[k]));
}

Matrix<double> placed_matrix(const std::string& argument, detail::Contents a) {
  return Matrix<double>(
      place(conform(std::move(a), {{}, detail::Structure::dense, 2}, input_name(argument), false), {}));
}

}  // namespace

System::System(const Request& request) {
  read_matrix(request);
  if (request.inputs.size() > 1) {
    read_right_side(request);
  } else {
    b_ = with_matrix([&](const auto& a) { return matmul(a, Matrix<double>::full(cols(), 1, 1)); });
    if (!all(abs(b_) <= std::numeric_limits<double>::max()).value()) {
      throw NumericalError("solve: A times ones overflows, so it cannot be the right-hand side: give B");
    }
  }
}

void System::read_matrix(const Request& request) {
  const std::string& argument = request.inputs[0];
  if (const std::optional<std::int64_t> n = poisson_size(argument)) {
    sparse_ = poisson<double>(*n);
    return;
  }
  detail::Contents a = read_finite(request, argument);
  is_sparse_ = a.structure == detail::Structure::sparse;
  if (is_sparse_) {
    sparse_ = CsrMatrix<double>(place_sparse(conform(std::move(a), {.rank = 2}, input_name(argument), false), {}));
  } else {
    dense_ = placed_matrix(argument, std::move(a));
  }
}

void System::read_right_side(const Request& request) {
  const std::string& argument = request.inputs[1];
  detail::Contents contents = read_finite(request, argument);
  has_vector_ = contents.shape.rank < 2;
  const std::string shape = has_vector_ ? std::to_string(contents.cols()) : shape_text(contents.shape);
  b_ = placed_matrix(argument, std::move(contents));
  // A table of one row is a vector too.
  if (b_.rows() == 1 && (has_vector_ || rows() != 1)) b_ = b_.t().to({});
  if (b_.rows() != rows()) {
    throw ShapeError(
        fmt::format("solve: A is {}x{} and B is {}, but they need the same number of rows", rows(), cols(), shape));
  }
}

bool System::may_be_definite() const {
  if (rows() != cols()) return false;
  if (is_sparse_) return is_symmetric(sparse_) && all(sparse_.diagonal() > 0).value();
  if (!all(dense_.diagonal() > 0).value()) return false;
  const double rounding = 64 * std::numeric_limits<double>::epsilon();
  const Vector<double> scale = sqrt(dense_.diagonal());
  return all(abs(dense_ - dense_.t()) <= rounding * scale * scale.as_column()).value();
}

Matrix<double> System::remainder(const Matrix<double>& x) const {
  Matrix<double> r = b_.clone();
  with_matrix([&](const auto& a) { gemm(-1, a, x, 1, r); });
  return r;
}

double System::residual(const Matrix<double>& x) const {
  const Matrix<double> r = remainder(x);
  double largest = 0;
  for (std::int64_t j = 0; j < r.cols(); ++j) {
    const double size = nrm2(b_.col(j));
    const double relative = nrm2(r.col(j)).value() / (size == 0 ? 1 : size);
    if (std::isnan(relative)) return relative;
    largest = std::max(largest, relative);
  }
  return largest;
}

}  // namespace gable::cli
