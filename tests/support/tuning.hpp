#pragma once

#include <gable/detail/tuning.hpp>

#include <initializer_list>
#include <utility>

namespace gable::test {

/// The values of `nearest.method`.
enum NearestMethod : std::uint8_t { rough_scores, by_threads, by_warps, fine_scores };

/// Overrides fields of the tuning table while it lives. Its end resets all of them.
class Tuning {
 public:
  Tuning(std::string_view name, std::int64_t value) { detail::override_tuning(name, value); }
  Tuning(std::initializer_list<std::pair<const char*, std::int64_t>> values) {
    for (const auto& [name, value] : values) detail::override_tuning(name, value);
  }
  Tuning(const Tuning&) = delete;
  ~Tuning() { detail::reset_tuning(); }
};

}  // namespace gable::test
