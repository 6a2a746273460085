#pragma once

#include <gable/detail/variables.hpp>

#include <atomic>
#include <map>
#include <memory>

namespace gable::detail {

/// The host's variables that a graph's function reads and writes. One launch stands for a call of that function as
/// long as each variable that it read has the value that it read, and each that it wrote has the value that it wrote.
class Variables {
 public:
  Variables() = default;
  Variables(const Variables&) = delete;
  ~Variables();

  /// Runs `work`, and notes what it does to the variables that outlive it. If it throws, or if it changes one that it
  /// has read, they all get their old values back.
  void observe(const Work& work);

  /// Whether one launch no longer stands for a call.
  bool have_changed() const { return changed_; }

 private:
  struct Use {
    bool read_first = false;
    std::unique_ptr<void, void (*)(void*)> old_value = {nullptr, nullptr};  ///< null unless it was written
    void (*restore)(void*) = nullptr;
  };

  friend void note_read(const void* variable);
  friend void note_recorded_write(const void* variable, Work undo);
  friend void note_write(const void* variable) noexcept;
  friend void note_end(const void* variable) noexcept;

  std::map<const void*, Use> uses_;
  std::atomic<bool> changed_ = false;
};

}  // namespace gable::detail
