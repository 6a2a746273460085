#pragma once

#include <gable/detail/dtype.hpp>

#include <complex>

namespace gable::detail::io {

/// Calls `visit` with a null pointer to the type.
template <class Visit>
void with_type(DType type, const Visit& visit) {
  switch (type) {
    case DType::boolean:
      return visit(static_cast<bool*>(nullptr));
    case DType::int32:
      return visit(static_cast<std::int32_t*>(nullptr));
    case DType::int64:
      return visit(static_cast<std::int64_t*>(nullptr));
    case DType::float32:
      return visit(static_cast<float*>(nullptr));
    case DType::float64:
      return visit(static_cast<double*>(nullptr));
    case DType::float16:
      return visit(static_cast<half*>(nullptr));
    case DType::bfloat16:
      return visit(static_cast<bfloat16*>(nullptr));
    case DType::complex64:
      return visit(static_cast<std::complex<float>*>(nullptr));
    default:
      return visit(static_cast<std::complex<double>*>(nullptr));
  }
}

/// The widest type of the same kind, which holds every value of `type`.
constexpr DType widest(DType type) {
  if (is_complex(type)) return DType::complex128;
  return is_inexact(type) ? DType::float64 : DType::int64;
}

}  // namespace gable::detail::io
