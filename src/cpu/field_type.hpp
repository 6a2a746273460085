#pragma once

#include <gable/detail/dtype.hpp>

#include "portable/numbers.hpp"

namespace gable::detail {

/// Calls `work(T())` for the C++ type of `type`.
template <class Work>
void with_field_type(DType type, const Work& work) {
  if (is_complex(type)) return type == DType::complex64 ? work(complex64{}) : work(complex128{});
  type == DType::float32 ? work(0.0F) : work(0.0);
}

/// The same for float32, float64, int32 and int64.
template <class Work>
void with_ordered_type(DType type, const Work& work) {
  if (is_integer(type)) return type == DType::int32 ? work(int32_t{}) : work(int64_t{});
  type == DType::float32 ? work(0.0F) : work(0.0);
}

/// Calls `work(T(), Index())`, for int32 or int64 indices.
template <class Work>
void with_field_and_index_types(DType type, DType index_type, const Work& work) {
  with_field_type(type, [&](auto zero) { index_type == DType::int32 ? work(zero, int32_t{}) : work(zero, int64_t{}); });
}

}  // namespace gable::detail
