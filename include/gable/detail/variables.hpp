#pragma once

#include <gable/detail/export.hpp>

#include <utility>

// A GPU's graph repeats work on the device, but not what its function did to variables on the host: to a Scalar, a
// Generator, or the storage that an owner holds. These types report that, so that a graph can tell when one launch
// would not mean what a call of its function means.
namespace gable::detail {

/// A callable that Gable owns. Unlike one in a std::function, it need not be copyable.
struct Work {
  void* callable;
  void (*run)(void*);
  void (*destroy)(void*);

  template <class Callable>
  static Work from(Callable work) {
    return {new Callable(std::move(work)), [](void* callable) { (*static_cast<Callable*>(callable))(); },
            [](void* callable) { delete static_cast<Callable*>(callable); }};
  }
};

/// Whether this thread is in the function of a graph that a GPU records.
GABLE_API bool is_recording() noexcept;

GABLE_API void note_read(const void* variable);
/// While recording, before `variable` changes. It takes over `undo`, which restores the present value.
GABLE_API void note_recorded_write(const void* variable, Work undo);
/// At any time, before a Scalar changes.
GABLE_API void note_write(const void* variable) noexcept;
GABLE_API void note_end(const void* variable) noexcept;

/// While recording, before `variable` gets a value that depends on its old one.
template <class Undo>
void note_recorded_update(const void* variable, Undo undo) {
  note_read(variable);
  note_recorded_write(variable, Work::from(std::move(undo)));
}

}  // namespace gable::detail
