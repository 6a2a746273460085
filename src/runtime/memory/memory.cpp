#include "runtime/memory/memory.hpp"

#include <gable/detail/storage.hpp>
#include <gable/error.hpp>

#include "runtime/devices/devices.hpp"
#include "runtime/graphs/recording.hpp"
#include "runtime/memory/checking.hpp"

namespace gable {
namespace detail {
namespace {

Block* block_for_buffer(std::size_t bytes, Device device, Memory memory, bool scratch) {
  Pool& pool = state_of(device).pool(memory);
  if (bytes == 0) return nullptr;
  Recording* recording = recording_on(device);
  Block* block = recording != nullptr ? recording->take(pool, bytes) : take_block(pool, bytes, scratch);
  block->shares = 1;
  return block;
}

}  // namespace

Block* take_block(Pool& pool, std::size_t bytes, bool scratch) {
  if (!checking()) return pool.take(bytes, scratch);
  Block* block = pool.take(std::min(bytes, no_memory_limit / 2) + 2 * guard_bytes, false);
  try {
    add_guards(*block, bytes);
  } catch (...) {
    pool.put_back(block);
    throw;
  }
  return block;
}

void drop_block(Block* block) noexcept {
  if (--std::atomic_ref(block->holders) != 0) return;
  if (checking()) remove_guards(*block);
  block->pool->put_back(block);
}

Buffer::Buffer(std::size_t bytes, Device device, Memory memory) {
  try {
    block_ = block_for_buffer(bytes, device, memory, false);
  } catch (const MemoryError&) {
    if (memory != Memory::managed) throw;
    // Managed memory must fit on the card, whose room the other pool may be sitting on.
    state_of(device).pool(Memory::device).trim();
    block_ = block_for_buffer(bytes, device, memory, false);
  }
}

Buffer Buffer::scratch(std::size_t bytes, Device device, Memory memory) {
  Buffer buffer;
  buffer.block_ = block_for_buffer(bytes, device, memory, true);
  return buffer;
}

Buffer Buffer::under(const Operand& a) noexcept {
  Buffer buffer;
  buffer.block_ = a.block;
  if (a.block != nullptr) std::atomic_ref(a.block->shares).fetch_add(1, std::memory_order_relaxed);
  return buffer;
}

Buffer Buffer::borrowed(void* owner, Device device, void (*give_back)(void*, Device) noexcept) {
  Buffer buffer;
  buffer.block_ = new Block{.device = device, .data = static_cast<char*>(owner), .shares = 1, .give_back = give_back};
  return buffer;
}

void* Buffer::data() const { return block_ == nullptr ? nullptr : block_->data + (checking() ? guard_bytes : 0); }

void Buffer::release() noexcept {
  if (const std::atomic_ref shares(block_->shares);
      shares.load(std::memory_order_acquire) != 1 && shares.fetch_sub(1) != 1)
    return;
  if (block_->give_back != nullptr) {
    block_->give_back(block_->data, block_->device);
    delete block_;
    return;
  }
  if (lost_to_fork(block_->device)) return;
  Recording* recording = recording_on(block_->device);
  recording != nullptr ? recording->keep(block_) : drop_block(block_);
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
