#pragma once

#include <gable/detail/foreign_streams.hpp>

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "runtime/devices/backend.hpp"

namespace gable::detail {

struct Recording;

/// A stream, told apart from the per-thread streams of other threads.
struct StreamKey {
  StreamHandle handle = nullptr;
  std::thread::id thread;

  StreamKey() = default;
  StreamKey(const Backend& backend, StreamHandle stream)
      : handle(stream),
        thread(stream == backend.per_thread_stream() ? std::this_thread::get_id() : std::thread::id()) {}
  friend auto operator<=>(const StreamKey&, const StreamKey&) = default;
};

/// Other libraries' streams on one device. Each has a slot, which is its bit in a StreamSet and its arena in the pool.
/// A stream may be destroyed between calls, so only its slot's event stands for its work then.
class CallerStreams {
 public:
  static constexpr int legacy = 0, capture = 63;

  explicit CallerStreams(Backend& backend) : backend_(backend) {}

  /// Whether work on the legacy stream has anything to be ordered with.
  bool concerns(StreamSet shared) const { return (shared & used_) != 0 || has_graphs_; }

  struct Entry {
    int slot;
    StreamHandle stream;  ///< for a capture, a stream of Gable's own for the work that runs at once
    std::uint64_t serial;
  };
  Entry enter(StreamHandle stream, StreamSet shared, bool is_captured);
  void leave(const Entry& entry, StreamSet shared);
  /// Orders the stream after the work that other threads have since done on its memory.
  void catch_up(int slot, StreamHandle stream);

  /// What keeps the memory of the graph that is being captured.
  Recording& recording_for(StreamHandle stream, std::uint64_t capture_id);
  void release_destroyed_graphs();

 private:
  struct Slot {
    std::pair<StreamKey, std::uint64_t> identity = {};
    std::uint64_t serial = 0, last_entered = 0;
    int scopes = 0;
    EventHandle event = nullptr;
    std::atomic<StreamSet> behind = 0;  ///< those that have worked on its memory since it last waited for them
  };
  struct Graph {
    std::shared_ptr<Recording> recording;
    std::atomic<bool> gone = false;
  };

  int slot_for(StreamHandle stream);
  void await(StreamSet slots, StreamHandle stream);

  Backend& backend_;
  std::mutex mutex_;
  std::array<Slot, 64> slots_;
  std::uint64_t clock_ = 0;
  std::atomic<StreamSet> used_ = 0;  ///< but for the legacy stream
  StreamHandle beside_capture_ = nullptr;
  std::map<std::uint64_t, Graph> graphs_;
  std::atomic<bool> has_graphs_ = false;
};

}  // namespace gable::detail
