#pragma once

namespace gable::detail {

/// Work that the thread's current statement has put off. `settle()` runs it.
struct Pending {
  /// Keeps any error for `finish`.
  virtual void start() noexcept = 0;
  /// Starts the work, and throws any error that doing so has met.
  virtual void finish() = 0;

 protected:
  ~Pending() = default;
};

inline thread_local Pending* pending = nullptr;

/// `settle()` for where nothing may be thrown. The statement's end throws instead.
inline void settle_quietly() noexcept {
  if (pending != nullptr) pending->start();
}

}  // namespace gable::detail
