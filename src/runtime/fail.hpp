#pragma once

#include <gable/error.hpp>

#include <fmt/core.h>

namespace gable::detail {

/// Throws `E` with a formatted message, which starts with the operation's name.
template <class E, class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(fmt::format_string<const Args&...> message, const Args&... args) {
  throw E(fmt::vformat(message, fmt::make_format_args(args...)));
}

struct Fault;

/// Throws the error that a fault stands for.
[[noreturn]] void fail(const Fault& fault);

}  // namespace gable::detail
