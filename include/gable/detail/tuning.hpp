#pragma once

#include <gable/detail/export.hpp>

#include <cstdint>
#include <string_view>

namespace gable::detail {

/// A tuning constant: `chosen`, unless a benchmark's sweep or a test has overridden `name`.
GABLE_API std::int64_t tuned(std::string_view name, std::int64_t chosen);

GABLE_API void override_tuning(std::string_view name, std::int64_t value);
GABLE_API void reset_tuning();

}  // namespace gable::detail
