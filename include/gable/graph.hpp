#pragma once

#include <gable/detail/variables.hpp>
#include <gable/device.hpp>

#include <utility>

namespace gable {

namespace detail {
struct Recording;
}

/// A sequence of Gable's operations and the user's own kernels, recorded once and replayed with one launch.
class GABLE_API Graph {
 public:
  Graph() = default;

  /// Records what `work()` queues on the device's current stream, and runs none of it. On a GPU, plain numbers and
  /// pointers are fixed here, and a wait for the device throws DeviceError. Each replay calls `work` on the CPU, and on
  /// a GPU where one launch would mean something else, as for `total += sum(a)` or a random draw. The graph keeps
  /// `work`, and all memory that was allocated or released in it.
  template <class Callable>
  static Graph record(Callable work, Device device = default_device()) {
    return Graph(detail::Work::from(std::move(work)), device);
  }

  Graph(Graph&& other) noexcept : recording_(std::exchange(other.recording_, nullptr)) {}
  Graph& operator=(Graph other) noexcept {
    std::swap(recording_, other.recording_);
    return *this;
  }
  ~Graph();

  /// Queues the work on the current stream. Throws ArgumentError if the graph holds no recording.
  void replay() const;

 private:
  Graph(const detail::Work& work, Device device);

  detail::Recording* recording_ = nullptr;
};

}  // namespace gable
