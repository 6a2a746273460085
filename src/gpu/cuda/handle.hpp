#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <mutex>
#include <vector>

#include "gpu/libraries.hpp"
#include "runtime/call.hpp"
#include "runtime/fail.hpp"

namespace gable::detail::gpu {

/// The handles of one vendor library, one for each thread, device and `Set`. A thread that ends leaves its handles to
/// later threads. None is ever destroyed: that would wait for the device, and at exit the runtime may be gone already.
template <class Handle, int Set = 0>
class ThreadHandles {
 public:
  /// The calling thread's handle for the call's device. `create()` makes one if none is spare.
  template <class Create>
  static Handle get(const Call& call, const Create& create) {
    if (!vendor_libraries_allowed())
      fail<Error>("{}: a vendor library is called against GABLE_VENDOR_LIBRARIES=0", call.operation());
    const int device = call.device().index();
    Handle& handle = held_[device];
    if (handle == nullptr) {
      thread_local const Leaver leaver;
      handle = take_spare(device);
      if (handle == nullptr) {
        handle = create();
        leave_vendor_libraries_at_exit();
      }
    }
    return handle;
  }

 private:
  static constexpr int most_devices = std::numeric_limits<std::uint8_t>::max() + 1;

  struct Spares {
    std::mutex mutex;
    std::array<std::vector<Handle>, most_devices> of_device;
  };

  struct Leaver {
    ~Leaver() {
      const std::lock_guard lock(spares().mutex);
      for (int device = 0; device < most_devices; ++device) {
        if (held_[device] != nullptr) spares().of_device[device].push_back(std::exchange(held_[device], nullptr));
      }
    }
  };

  static Spares& spares() {
    static auto* const all = new Spares;
    return *all;
  }

  static Handle take_spare(int device) {
    const std::lock_guard lock(spares().mutex);
    std::vector<Handle>& handles = spares().of_device[device];
    if (handles.empty()) return nullptr;
    const Handle handle = handles.back();
    handles.pop_back();
    return handle;
  }

  // Has no destructor, so it can still be used by destructors that run after the thread's Leaver.
  static inline thread_local Handle held_[most_devices] = {};
};

}  // namespace gable::detail::gpu
