#pragma once

#include <gable/error.hpp>

#include <optional>
#include <string>
#include <utility>

namespace gable::detail {

/// The results that a factor object owns. A move leaves none behind, so that it cannot lend memory which has gone.
template <class State>
class Held {
 public:
  Held() = default;
  explicit Held(State&& state) : state_(std::move(state)) {}
  Held(Held&& other) noexcept : state_(std::exchange(other.state_, std::nullopt)) {}
  Held& operator=(Held&& other) noexcept {
    state_ = std::exchange(other.state_, std::nullopt);
    return *this;
  }

  /// Throws ArgumentError, naming `operation`, if there are none.
  const State& get(const char* operation) const {
    if (state_) return *state_;
    throw ArgumentError(std::string(operation) + ": the object holds no factors: it is new, or was moved from");
  }

 private:
  std::optional<State> state_;
};

}  // namespace gable::detail
