#pragma once

#include <cstdint>
#include <string>

namespace gable::bench {

/// Registers statements and reductions on numbers of 16 bits and complex ones, under names that start with `prefix`.
/// Each array has `bytes` bytes, whatever its type.
struct NumberTypeCases {
  NumberTypeCases(const std::string& prefix, std::int64_t bytes);
};

}  // namespace gable::bench
