#pragma once

#include <gable/detail/export.hpp>

#include <cstdint>
#include <string_view>

// For tests and benchmarks' sweeps. No other thread may be computing while they run.
namespace gable::detail {

/// Sets a field of every card's tuning table, named by its path, such as "sparse.staged.threads". Throws ArgumentError
/// if there is none of that name.
GABLE_API void override_tuning(std::string_view name, std::int64_t value);
GABLE_API void reset_tuning();

}  // namespace gable::detail
