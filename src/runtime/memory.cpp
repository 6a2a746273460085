#include <gable/detail/storage.hpp>
#include <gable/memory.hpp>

#include "runtime/devices.hpp"
#include "runtime/pending.hpp"

namespace gable {
namespace detail {

Buffer::Buffer(std::size_t bytes, Device device, Memory memory) {
  Pool& pool = state_of(device).pool(memory);
  if (bytes != 0) block_ = pool.take(bytes, false);
}

Buffer Buffer::scratch(std::size_t bytes, Device device) {
  Buffer buffer;
  if (bytes != 0) buffer.block_ = state_of(device).pool(Memory::device).take(bytes, true);
  return buffer;
}

void* Buffer::data() const { return block_ != nullptr ? block_->data : nullptr; }

void Buffer::release() noexcept {
  settle_quietly();  // a reduction that was put off may read this memory
  if (!lost_to_fork(block_->device)) block_->pool->give_back(block_);
}

}  // namespace detail

MemoryUsage memory_usage(Device device) { return detail::state_of(device).pool(Memory::device).usage(); }

void set_memory_limit(std::size_t bytes, Device device) {
  detail::state_of(device).pool(Memory::device).set_limit(bytes);
}

void trim_memory(Device device) {
  for (const Memory memory : {Memory::device, Memory::pinned}) detail::state_of(device).pool(memory).trim();
}

}  // namespace gable
