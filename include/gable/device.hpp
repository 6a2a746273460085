#pragma once

#include <gable/detail/export.hpp>

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace gable {

struct Placement;

/// Where an array lives and its operations run: the CPU, or one GPU. A default-constructed Device is the CPU.
class GABLE_API Device {
 public:
  enum class Kind : std::uint8_t { cpu, cuda, hip };

  constexpr Device() = default;
  static constexpr Device cpu() { return {}; }
  /// "cpu", "cuda", "cuda:1" or "hip:0". Throws ArgumentError for other text, and DeviceError, saying why, for a
  /// device that is not there.
  static Device parse(std::string_view name);

  constexpr Kind kind() const { return kind_; }
  constexpr int index() const { return index_; }
  constexpr bool is_cpu() const { return kind_ == Kind::cpu; }
  constexpr bool is_gpu() const { return !is_cpu(); }
  /// The text that `parse` takes, such as "cuda:0".
  std::string name() const;
  /// What the hardware calls itself, such as "NVIDIA H100 80GB HBM3".
  std::string description() const;
  /// The device's memory, in bytes.
  std::size_t total_memory() const;

  operator Placement() const;
  friend constexpr bool operator==(Device, Device) = default;

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, Device device) {
    return out << device.name();
  }

 private:
  friend struct DeviceAccess;
  Kind kind_ = Kind::cpu;
  std::uint8_t index_ = 0;
};

/// Every usable device: the GPUs, then the CPU.
GABLE_API std::vector<Device> devices();

/// Where arrays go when no device is named: `set_default_device`, else GABLE_DEVICE, else the first of `devices()`.
GABLE_API Device default_device();
/// Holds for all threads.
GABLE_API void set_default_device(Device device);

/// What a back end found on this machine.
struct BackendStatus {
  std::string name;  ///< "cuda", "hip" or "cpu"
  std::vector<Device> devices;
  std::string problem;  ///< why there are no devices, or why some cards were passed over; otherwise empty
};

/// Each back end that Gable knows, usable or not.
GABLE_API std::vector<BackendStatus> backends();

/// Threads that CPU operations use: `set_cpu_threads`, else GABLE_THREADS, else OPENBLAS_NUM_THREADS or
/// OMP_NUM_THREADS, else one for each core that the process may use.
GABLE_API int cpu_threads();
GABLE_API void set_cpu_threads(int count);

/// The kind of memory that holds an array.
enum class Memory : std::uint8_t {
  device,   ///< the device's own
  managed,  ///< moves between the host and the GPU on demand
  pinned    ///< host memory that a GPU reaches directly
};

/// Whether each row, or each column, is contiguous.
enum class Layout : std::uint8_t { row_major, col_major };

/// Where and how an owner stores its elements.
struct Placement {
  Device device = default_device();
  Memory memory = Memory::device;
  Layout layout = Layout::row_major;
  /// Elements from one row to the next (one column, for `col_major`; one element, for a Vector). 0 is no padding.
  std::int64_t stride = 0;
};

inline Device::operator Placement() const { return {.device = *this}; }

}  // namespace gable
