#include "common/arrays.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/files.hpp"

namespace gable::cli {

double value_of(const detail::Term& scalar) {
  double value = 0;
  read_scalar(cast(scalar, detail::DType::float64), &value);
  return value;
}

double reduced(detail::Reducer reducer, detail::Term a) {
  return value_of(reduce(reducer, std::move(a), detail::all_axes));
}

void fill_with_ones(const detail::Operand& a) { assign(a, cast(detail::constant(1.0), a.type)); }

bool is_positive(const detail::Operand& a) {
  using detail::Op;
  return reduced(detail::Reducer::all, apply(Op::less, detail::constant(0.0), apply(Op::real, leaf(a)))) != 0;
}

bool is_finite(const detail::Operand& a) {
  using detail::Op;
  const detail::Term largest = detail::constant(std::numeric_limits<double>::max());
  return reduced(detail::Reducer::all, apply(Op::less_equal, apply(Op::abs, leaf(a)), largest)) != 0;
}

detail::DType product_type(const Request& request, detail::DType a, detail::DType b) {
  using enum detail::DType;
  if (request.type) return *request.type;
  const detail::DType real = real_type(a) == float32 && real_type(b) == float32 ? float32 : float64;
  return is_complex(a) || is_complex(b) ? complex_type(real) : real;
}

detail::DType system_type(detail::DType a, detail::DType b) {
  return is_complex(a) || is_complex(b) ? detail::DType::complex128 : detail::DType::float64;
}

void DenseCopy::require_room() const {
  if (limit.bytes == detail::MemoryLimit().bytes) return;
  const double bytes = static_cast<double>(shape.rows()) * static_cast<double>(shape.cols()) * shape.element_size;
  require_memory(file, limit, bytes, "a dense copy of the " + shape_text(shape) + " matrix");
}

void require_finite(const std::string& argument, const detail::Contents& a, std::int64_t first_row) {
  const std::int64_t parts = is_complex(a.type()) ? 2 : 1;
  const auto* values = static_cast<const double*>(a.values.operand.data);
  const double* bad = std::find_if_not(values, values + parts * a.entries(), [](double x) { return std::isfinite(x); });
  const std::int64_t k = (bad - values) / parts;
  if (k == a.entries()) return;
  const bool sparse = a.structure == detail::Structure::sparse;
  const std::int64_t row = sparse ? a.row_of(k) : k / a.cols(), col = sparse ? a.col_of(k) : k % a.cols();
  const bool vector = a.shape.rank == 1;
  throw NumericalError(fmt::format("{}: row {}, column {}: {} is not finite", input_name(argument),
                                   1 + row + (vector ? 0 : first_row), 1 + col + (vector ? first_row : 0), *bad));
}

}  // namespace gable::cli
