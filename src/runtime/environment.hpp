#pragma once

#include <cstdlib>
#include <string_view>

namespace gable::detail {

/// The variable's value; empty when it is not set.
inline std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// A switch: "0" is off, any other value is on.
inline bool environment_flag(const char* name, bool otherwise = false) {
  const std::string_view value = environment(name);
  return value.empty() ? otherwise : value != "0";
}

}  // namespace gable::detail
