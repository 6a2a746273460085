#pragma once

#include <gable/detail/storage.hpp>

#include <chrono>

#include "portable/fault.hpp"
#include "runtime/backend.hpp"

namespace gable::detail {

/// One operation on one device, from its front to its kernels. A front makes it once the arguments are checked. It
/// starts the reductions that the statement has put off, enters the device, and is what the profile counts. Calls may
/// nest; the profile then counts the outermost.
class GABLE_API Call {
 public:
  /// `operation` is a literal. `bytes` is the least that the operation must move.
  Call(const char* operation, Device device, std::int64_t bytes = 0);
  Call(const Call&) = delete;
  ~Call();

  const char* operation() const { return operation_; }
  Backend& backend() const { return entered_.backend(); }
  Device device() const { return backend().device(); }
  StreamHandle stream() const { return stream_; }

  /// Null if the back end lacks the family, as one with no vendor library may.
  template <class Family>
  const Family* find_routines() const {
    return static_cast<const Family*>(backend().routines()[routine_slot<Family>()]);
  }
  template <class Family>
  const Family& routines() const {
    const Family* found = find_routines<Family>();
    if (found == nullptr) fail_for_want_of(Family::name);
    return *found;
  }

  /// Uninitialized device memory for this call's own use.
  Buffer scratch(std::size_t bytes) const { return Buffer::scratch(bytes, device()); }
  void zero(void* data, std::size_t bytes) const { backend().set_bytes(data, 0, bytes, stream_); }
  /// Between the host and the device; both wait.
  void upload(void* to, const void* from, std::size_t bytes) const;
  void download(void* to, const void* from, std::size_t bytes) const;

  /// Waits for the stream, and throws any error that it met.
  void wait() const;
  /// Where a kernel reports a bad index, for the stream's next wait to throw.
  FaultReport fault_report() const;

 private:
  [[noreturn]] void fail_for_want_of(const char* family) const;

  const char* operation_;
  std::int64_t bytes_;
  EnteredDevice entered_;
  StreamHandle stream_;
  std::chrono::steady_clock::time_point start_;
};

}  // namespace gable::detail
