#pragma once

#include <gable/detail/storage.hpp>

#include <chrono>

#include "portable/fault.hpp"
#include "runtime/devices/backend.hpp"

namespace gable::detail {

struct ActiveScope;
struct Recording;

/// One operation on one device, from its front to its kernels. A front makes it once the arguments are checked. It
/// enters the device, and is what the profile counts. Calls may nest; the profile then counts the outermost.
class GABLE_API Call {
 public:
  /// `operation` is a literal. `bytes` is the least that the operation must move.
  Call(const char* operation, Device device, std::int64_t bytes = 0);
  Call(const Call&) = delete;
  /// Throws only in checking mode, which waits here for what the operation queued.
  ~Call() noexcept(false);

  const char* operation() const { return operation_; }
  Backend& backend() const { return entered_.backend(); }
  Device device() const { return backend().device(); }
  StreamHandle stream() const { return stream_; }
  const TuningTable& tuning() const { return backend().tuning(); }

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
  void wait() const { wait_unless(false); }
  /// The same, but with no need to wait if the caller has `seen` the work's last write arrive.
  void wait_unless(bool seen) const;
  /// Throws where `wait` would for a recording: for before work that only makes sense with a wait after it.
  void require_waitable() const;
  /// In checking mode, waits and blames this operation for any error.
  void check_queued_work() const;

  /// Whether the work goes into a graph, and runs only when that is replayed.
  bool is_recorded() const { return recording_ != nullptr; }
  /// Zeros that belong to that graph, the same at each call. Kernels must leave them so.
  void* recorded_zeros(std::size_t bytes) const;

  /// Where a kernel reports a bad index, for the stream's next wait to throw.
  FaultReport fault_report() const;

 private:
  [[noreturn]] void fail_for_want_of(const char* family) const;

  void wait_and_blame(const char* when) const;

  const char* operation_;
  std::int64_t bytes_;
  EnteredDevice entered_;
  StreamHandle stream_ = nullptr;
  Recording* recording_ = nullptr;
  int exceptions_ = 0;  ///< in flight at the start, if the call is checked
  std::chrono::steady_clock::time_point start_;
};

/// While it lives, the thread's new Calls on the device run at once and may wait, even in the middle of a recording.
/// It is for set-up that is done on first use and kept, such as a sparse matrix's analysis.
class GABLE_API Unrecorded {
 public:
  explicit Unrecorded(Device device);
  Unrecorded(const Unrecorded&) = delete;
  ~Unrecorded();

 private:
  ActiveScope* scope_;
};

}  // namespace gable::detail
