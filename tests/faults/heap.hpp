#pragma once

#include <cstdint>

namespace gable::test {

/// Like `detail::refuse_allocation`, for `operator new`, which this suite replaces.
std::int64_t refuse_new(std::int64_t nth) noexcept;

}  // namespace gable::test
