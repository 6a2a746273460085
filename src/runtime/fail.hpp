#pragma once

#include <gable/error.hpp>

#include <fmt/core.h>

namespace gable::detail {

/// Throws `E` with a formatted message, which starts with the operation's name.
template <class E, class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(fmt::format_string<const Args&...> message, const Args&... args) {
  throw E(fmt::vformat(message, fmt::make_format_args(args...)));
}

[[noreturn]] inline void fail_to_fit(const char* what, const char* type) {
  fail<ArgumentError>("a {} does not fit {}: cast the array to a wider type", what, type);
}

}  // namespace gable::detail
