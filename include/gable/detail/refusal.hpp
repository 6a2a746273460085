#pragma once

#include <gable/detail/export.hpp>

#include <cstdint>

namespace gable::detail {

/// For tests: the `nth` request from now, of any pool, finds no room. 0 refuses none. Returns what was left of the
/// count before, which is positive unless that refusal has happened.
GABLE_API std::int64_t refuse_allocation(std::int64_t nth) noexcept;

}  // namespace gable::detail
