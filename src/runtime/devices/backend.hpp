#pragma once

#include <gable/device.hpp>

#include <atomic>
#include <optional>

#include "runtime/devices/routines.hpp"

namespace gable {

/// Makes the Device values that users can only parse or be given.
struct DeviceAccess {
  static constexpr Device make(Device::Kind kind, int index) {
    Device device;
    device.kind_ = kind;
    device.index_ = static_cast<std::uint8_t>(index);
    return device;
  }
};

}  // namespace gable

namespace gable::detail {

struct TuningTable;

/// The runtime's own handle for a stream. Null is the legacy stream.
using StreamHandle = void*;
/// The runtime's own handle for a graph that is ready to run.
using GraphHandle = void*;
/// The runtime's own handle for a place in a stream.
using EventHandle = void*;

/// `lines` runs of `bytes` each, between any two memories that a back end reaches.
struct ByteCopy {
  void* to;
  const void* from;
  std::size_t bytes;
  std::size_t lines = 1;
  std::size_t to_pitch = 0;
  std::size_t from_pitch = 0;
};

/// One device, as its runtime offers it. What it computes is in `routines()`. The defaults suit a device that has no
/// streams. Failures throw DeviceError. Calls expect the device to be entered, but for those that cannot throw.
class GABLE_API Backend {
 public:
  Backend(Device device, const RoutineTable& routines, const TuningTable& tuning)
      : device_(device), routines_(routines), tuning_(tuning) {}
  Backend(const Backend&) = delete;
  virtual ~Backend() = default;

  Device device() const { return device_; }
  const RoutineTable& routines() const { return routines_; }
  const TuningTable& tuning() const { return tuning_; }

  virtual std::string description() const = 0;
  virtual std::size_t total_memory() const = 0;

  /// Makes the device the calling thread's current one, and returns what `leave` needs to undo that.
  virtual int enter() { return 0; }
  virtual void leave(int /*entered*/) noexcept {}

  /// Aligned to 256 bytes. Null if there is no room.
  virtual void* allocate(std::size_t bytes, Memory memory) = 0;
  /// Waits for any work that still uses the memory.
  virtual void deallocate(void* data, Memory memory) noexcept = 0;

  virtual void copy(const ByteCopy& copy, StreamHandle stream) = 0;
  virtual void set_bytes(void* data, int value, std::size_t bytes, StreamHandle stream) = 0;
  /// Starts to move managed memory to `target`, which is the CPU or a device of this kind.
  virtual void prefetch(const void* /*data*/, std::size_t /*bytes*/, Device /*target*/, StreamHandle /*stream*/) {}

  virtual StreamHandle create_stream() { return nullptr; }
  virtual void destroy_stream(StreamHandle /*stream*/) noexcept {}
  /// The device's one stream whose blocks start before those that other streams have waiting.
  virtual StreamHandle priority_stream() { return nullptr; }
  /// One handle that means a different stream to each thread. The legacy stream is ordered with all of them.
  virtual StreamHandle per_thread_stream() const { return nullptr; }
  /// What is queued on `later` from now on waits for what has been queued on `earlier`.
  virtual void order(StreamHandle /*earlier*/, StreamHandle /*later*/) {}
  /// Likewise, for what has been queued on any stream of the device.
  virtual void order_all(StreamHandle /*later*/) {}
  virtual void wait(StreamHandle /*stream*/) {}
  /// Moves the event, which is made if it is null, to the end of what has been queued.
  virtual void record(EventHandle& /*event*/, StreamHandle /*stream*/) {}
  virtual void await(EventHandle /*event*/, StreamHandle /*later*/) {}
  /// Differs between two streams that got one handle, if the first may still have been running.
  virtual std::uint64_t stream_id(StreamHandle /*stream*/) { return 0; }

  /// Names the capture that another library has begun on the stream, if any.
  virtual std::optional<std::uint64_t> capture_id(StreamHandle /*stream*/) { return {}; }
  /// Sets `gone` once that graph, and all that was made from it, is destroyed and has finished running.
  virtual void watch_capture(StreamHandle /*stream*/, std::atomic<bool>& /*gone*/) {}
  /// Between these the thread may do what it may in a recording of Gable's own.
  virtual int join_capture(StreamHandle /*stream*/) { return 0; }
  virtual void leave_capture(StreamHandle /*stream*/, int /*joined*/) noexcept {}

  /// Until the recording ends or is abandoned, what is queued on a created stream is kept and not run. Meanwhile
  /// memory may be allocated, kernels loaded, and other streams used and waited for.
  virtual void begin_recording(StreamHandle /*stream*/) {}
  virtual GraphHandle end_recording(StreamHandle /*stream*/) { return nullptr; }
  virtual void abandon_recording(StreamHandle /*stream*/) noexcept {}
  virtual void replay(GraphHandle /*graph*/, StreamHandle /*stream*/) {}
  /// Replays that are queued still run.
  virtual void destroy_graph(GraphHandle /*graph*/) noexcept {}

  /// Marks an operation for the vendor's profiler.
  virtual void begin_range(const char* /*name*/) noexcept {}
  virtual void end_range() noexcept {}

 private:
  Device device_;
  const RoutineTable& routines_;
  const TuningTable& tuning_;
};

/// Throws DeviceError for a GPU in a process forked from one that had used it.
GABLE_API Backend& backend_of(Device device);

/// Holds a device as the thread's current one.
class EnteredDevice {
 public:
  explicit EnteredDevice(Backend& backend) : backend_(backend), entered_(backend.enter()) {}
  EnteredDevice(const EnteredDevice&) = delete;
  ~EnteredDevice() { backend_.leave(entered_); }

  Backend& backend() const { return backend_; }

 private:
  Backend& backend_;
  int entered_;
};

struct OpenedDevices {
  std::vector<Backend*> backends;  ///< by index, with null for a card that is passed over. They are never destroyed
  std::string problem;             ///< why some are
};

/// What a plug-in exports, as `extern "C" const Plugin gable_plugin`.
struct Plugin {
  const char* version;  ///< must be the library's own
  /// Throws DeviceError, saying why, if there is no device.
  OpenedDevices (*open)();
};

}  // namespace gable::detail
