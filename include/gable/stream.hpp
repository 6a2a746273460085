#pragma once

#include <gable/device.hpp>

namespace gable {

namespace detail {
struct StreamOwner;
struct ActiveScope;
}  // namespace detail

/// Converts to the runtime's own stream type (cudaStream_t, hipStream_t), with no vendor header here.
struct NativeStream {
  void* handle;

  template <class Handle>
  operator Handle*() const {
    return static_cast<Handle*>(handle);
  }
  friend bool operator==(NativeStream, NativeStream) = default;
  friend bool operator==(NativeStream stream, const void* other) { return stream.handle == other; }
};

/// A queue of work on a device. Copies name the same queue. On the CPU, where work is done at once, all are alike.
class GABLE_API Stream {
 public:
  /// A new stream that runs beside the legacy one, and lives as long as a copy of it or a scope on it does.
  static Stream create(Device device = default_device());
  /// The runtime's stream for the calling thread.
  static Stream per_thread(Device device = default_device());
  /// The user's own stream, which must outlive every scope on it.
  static Stream wrap(void* native, Device device = default_device()) { return {device, native, nullptr}; }

  Stream(const Stream& other) noexcept;
  Stream& operator=(Stream other) noexcept;
  ~Stream();

  Device device() const { return device_; }
  NativeStream native() const { return {native_}; }
  /// Waits for the queued work, and throws any error that it met.
  void synchronize() const;

  friend bool operator==(const Stream& a, const Stream& b) { return a.device_ == b.device_ && a.native_ == b.native_; }

 private:
  Stream(Device device, void* native, detail::StreamOwner* owner) : device_(device), native_(native), owner_(owner) {}

  Device device_;
  void* native_;
  detail::StreamOwner* owner_;
};

/// Moves the calling thread's work on one device to another stream for as long as it lives. The new stream first
/// waits for the old one, and at the end the old one waits for the new; the host waits for neither.
class GABLE_API StreamScope {
 public:
  /// Moves to the thread's per-thread stream.
  [[nodiscard]] explicit StreamScope(Device device = default_device()) : StreamScope(Stream::per_thread(device)) {}
  [[nodiscard]] explicit StreamScope(const Stream& stream);
  StreamScope(const StreamScope&) = delete;
  StreamScope& operator=(const StreamScope&) = delete;
  ~StreamScope();

 private:
  detail::ActiveScope* scope_;
};

/// The stream of the thread's innermost scope on the device, else the runtime's legacy stream.
GABLE_API Stream current_stream(Device device = default_device());

/// Waits for the work on the current stream, and throws any error that it met.
GABLE_API void synchronize(Device device = default_device());

}  // namespace gable
