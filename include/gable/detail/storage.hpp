#pragma once

#include <gable/detail/operand.hpp>

#include <utility>

namespace gable::detail {

/// A share of some memory from a device's pool. The last share returns it, in stream order.
class GABLE_API Buffer {
 public:
  Buffer() = default;
  Buffer(std::size_t bytes, Device device, Memory memory = Memory::device);
  /// Memory that only the current stream ever touches, so that stream can take it again with no ordering.
  static Buffer scratch(std::size_t bytes, Device device, Memory memory = Memory::device);
  /// Another share of the memory under `a`, or an empty Buffer for wrapped memory.
  static Buffer under(const Operand& a) noexcept;
  /// Stands for memory that is not Gable's. The last share calls `give_back(owner, device)`.
  static Buffer borrowed(void* owner, Device device, void (*give_back)(void*, Device) noexcept);

  Buffer(Buffer&& other) noexcept : block_(std::exchange(other.block_, nullptr)) {}
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer old(std::move(*this));
    block_ = std::exchange(other.block_, nullptr);
    return *this;
  }
  ~Buffer() {
    if (block_ != nullptr) release();
  }

  void* data() const;
  Block* block() const { return block_; }

 private:
  void release() noexcept;
  Block* block_ = nullptr;
};

/// An operand and the memory under it.
struct Storage {
  Operand operand;
  Buffer buffer;
  Layout layout = Layout::row_major;  ///< as asked for; the strides of an empty or 1×1 array do not tell
};

/// Uninitialized storage for the type and shape of `shape`.
GABLE_API Storage allocate(const Operand& shape, const Placement& where);
GABLE_API Storage allocate_zeros(const Operand& shape, const Placement& where);
/// Storage that holds `count` elements from the host, given row by row.
GABLE_API Storage allocate_from(const Operand& shape, const Placement& where, const void* elements, std::size_t count);
GABLE_API Storage allocate_copy(const Operand& source, const Placement& where);
/// Storage of a new shape that keeps the elements which both shapes have; the others are zero.
GABLE_API Storage allocate_resized(const Operand& old, const Operand& shape, const Placement& where);
/// Contiguous `Buffer::scratch` storage for the type and shape of `shape`.
GABLE_API Storage allocate_scratch(const Operand& shape, Device device, Layout layout = Layout::row_major);

/// The device, memory and layout of `a`, with no padding.
GABLE_API Placement placement_of(const Operand& a);

/// Copies between arrays of one type and shape, on any two devices.
GABLE_API void transfer(const char* operation, const Operand& to, const Operand& from);
/// Copies `a`, row by row, to the host.
GABLE_API void download(const Operand& a, void* elements);
/// Sets each element of `a`, of any type, to the bytes at `element`, with no wait.
GABLE_API void fill(const Operand& a, const void* element);

/// Makes `a` ready for access from the host or a kernel: throws DeviceError if its memory is out of reach from
/// there, and for the host waits for any GPU work on it.
GABLE_API void open_span(const Operand& a, bool on_host);

/// Waits for the current stream, for a destructor. An error stays for the next wait that can throw.
GABLE_API void wait_quietly(Device device) noexcept;

/// Starts to move managed memory to `target`; other memory stays.
GABLE_API void prefetch(const Operand& a, Device target);

/// The text that `<<` prints. Large arrays show their corners.
GABLE_API std::string to_text(const Operand& a, int precision);

}  // namespace gable::detail
