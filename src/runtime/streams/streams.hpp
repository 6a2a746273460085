#pragma once

#include <gable/detail/storage.hpp>
#include <gable/stream.hpp>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "portable/fault.hpp"
#include "runtime/streams/caller_streams.hpp"

namespace gable::detail {

class Call;
struct Recording;

/// When a free block was last in use, in ticks of its device's release clock.
struct LastUse {
  std::uint64_t by_any = 0;  ///< by work on any stream
  std::uint64_t by_one = 0;  ///< by work of `user` alone
  std::uint64_t user = 0;

  /// For two blocks that become one.
  void merge(LastUse other) {
    if (other.by_one > by_one) std::swap(*this, other);
    by_any = std::max({by_any, other.by_any, other.user != user ? other.by_one : 0});
  }
};

/// A scope, or the legacy stream, as a user of memory.
struct StreamUser {
  StreamHandle handle = nullptr;
  std::uint64_t id = 0;
  int arena = 0;  ///< in the pool: a caller's stream has its own, and all others share the first
  std::atomic<std::uint64_t> caught_up = 0;  ///< the stream is ordered after all work on blocks released by this tick
};

/// The streams in use on one device: which is current, how they are ordered, and the faults that they owe a wait.
class Streams {
 public:
  explicit Streams(Backend& backend) : backend_(backend), callers_(backend) {}

  CallerStreams& callers() { return callers_; }

  /// The calling thread's, or during a recording the one that it came from.
  StreamUser& current();

  void begin_scope(StreamUser& scope, StreamHandle outer);
  void end_scope(StreamUser& scope, StreamHandle outer);

  std::uint64_t tick() { return ++clock_; }
  /// Orders `user` after whatever may still touch a block. That is free while there is only the legacy stream.
  void before_reuse(StreamUser& user, const LastUse& last);

  /// Throws DeviceError if the thread is recording a graph on this device.
  void refuse_while_recording(const char* operation) const;

  /// Waits, unless the caller has `seen` the work end, and throws any fault that the stream's work reported.
  void wait(const char* operation, StreamHandle stream, bool seen = false);
  void throw_faults(StreamHandle stream);
  Fault* fault_of(StreamHandle stream);
  /// From now on a wait for `to` throws the faults of `from`.
  void pass_faults(StreamHandle from, StreamHandle to);

 private:
  struct FaultSlot {
    Fault* fault;
    StreamKey origin;
    StreamKey heir;  ///< the stream that carried on when the origin's scope ended
  };

  Backend& backend_;
  CallerStreams callers_;
  StreamUser legacy_;
  std::atomic<std::uint64_t> clock_ = 0;
  std::atomic<bool> has_scopes_ = false;
  std::atomic<bool> has_faults_ = false;
  std::mutex mutex_;
  std::vector<StreamUser*> scopes_;
  std::vector<FaultSlot> faults_;
};

/// A StreamScope's state. A thread's scopes, on all devices, form a chain.
struct ActiveScope : StreamUser {
  explicit ActiveScope(const Stream& entered) : stream(entered) {}

  Stream stream;
  ActiveScope* outer = nullptr;
  Recording* recording = nullptr;  ///< what the stream's work goes into, if it does not run
  bool suspended = false, looks_ahead = false;
  Buffer zeros;  ///< of `stream_zeros`
};

/// Zeros for the kernels of the call's stream, which run one after another and must leave them so. `bytes` is the same
/// at each call. A scope's come from the pool and end with it; the legacy stream has one array for good.
GABLE_API void* stream_zeros(const Call& call, std::size_t bytes);

inline thread_local ActiveScope* innermost_scope = nullptr;

/// The thread's innermost scope on the device, from `scope` outwards, or null.
inline ActiveScope* scope_on(Device device, ActiveScope* scope = innermost_scope) {
  while (scope != nullptr && (scope->stream.device() != device || scope->suspended)) scope = scope->outer;
  return scope;
}

/// The graph that the thread is recording on the device, or null.
inline Recording* recording_on(Device device) {
  const ActiveScope* scope = scope_on(device);
  return scope != nullptr ? scope->recording : nullptr;
}

/// Scopes held in optionals or on the heap may end in any order.
inline void unlink_scope(const ActiveScope& scope) {
  ActiveScope** link = &innermost_scope;
  while (*link != nullptr && *link != &scope) link = &(*link)->outer;
  if (*link != nullptr) *link = scope.outer;
}

}  // namespace gable::detail
