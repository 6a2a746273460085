#pragma once

#include <gable/memory.hpp>

#include <memory>
#include <mutex>
#include <set>

#include "runtime/streams/streams.hpp"

namespace gable::detail {

class Pool;
struct Block;

struct BestFit {
  bool operator()(const Block* a, const Block* b) const;
};
using FreeBlocks = std::set<Block*, BestFit>;

/// A piece of a segment, which is one allocation from the device.
struct Block {
  Pool* pool;
  Device device;
  char* data;
  std::size_t bytes;
  bool small;     ///< small blocks have segments of their own, so that one never pins a large segment
  int arena = 0;  ///< of the streams that may use its segment
  bool free = false;
  bool scratch = false;
  int holders = 0;                                      ///< its Buffers as one, and the graph that it was allocated in
  int shares = 0;                                       ///< its Buffers
  void (*give_back)(void*, Device) noexcept = nullptr;  ///< in place of a pool, for `Buffer::borrowed`
  LastUse last_use = {};
  Block* before = nullptr;  ///< neighbours in the segment
  Block* after = nullptr;
  FreeBlocks::node_type entry = {};  ///< held while it is not free, so that returning it needs no memory
};

inline bool BestFit::operator()(const Block* a, const Block* b) const {
  return std::tie(a->arena, a->small, a->bytes, a->data) < std::tie(b->arena, b->small, b->bytes, b->data);
}

/// One kind of memory on one device. It takes segments as they are needed, hands out the best fit, and joins free
/// neighbours. Taking and returning a block makes no call to the device.
class Pool {
 public:
  /// Without `caching`, each block is an exact allocation that goes straight back.
  Pool(Backend& backend, Streams& streams, Memory memory, bool caching)
      : backend_(backend), streams_(streams), memory_(memory), caching_(caching) {}

  /// A block that the current stream may use at once. Throws MemoryError.
  Block* take(std::size_t bytes, bool scratch);
  void put_back(Block* block) noexcept;

  MemoryUsage usage();
  void set_limit(std::size_t bytes);
  void trim();

  /// Held across `fork`, so that the child finds the pool whole.
  std::mutex& mutex() { return mutex_; }

 private:
  Block* obtain(std::size_t bytes, int arena);
  Block* find_free(std::size_t bytes, bool small, int arena, std::size_t largest);
  Block* grow(std::size_t bytes, bool small, int arena);
  std::unique_ptr<Block> new_block(std::size_t bytes, bool small, int arena);
  void list_as_free(Block* block) noexcept;
  void split(Block* block, std::size_t bytes);
  void absorb_next(Block* block);
  void release(Block* segment) noexcept;
  void release_free_segments();

  Backend& backend_;
  Streams& streams_;
  Memory memory_;
  bool caching_;
  std::mutex mutex_;
  FreeBlocks free_;
  Block* spares_ = nullptr;  ///< that were joined to a neighbour, and are kept for the next split. `after` links them
  MemoryUsage usage_ = {0, 0, 0, no_memory_limit};
};

}  // namespace gable::detail
