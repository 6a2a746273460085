#include "runtime/memory/pool.hpp"

#include <gable/detail/refusal.hpp>

#include "runtime/fail.hpp"
#include "runtime/profile.hpp"

namespace gable::detail {
namespace {

constexpr std::size_t block_alignment = 256;
constexpr std::size_t mebibyte = std::size_t{1} << 20;
constexpr std::size_t segment_unit = 2 * mebibyte;  // a GPU page, and a huge page
constexpr std::size_t slack = 64 * mebibyte;        // waste that is not worth a call to the device

std::string size_text(std::size_t bytes) {
  if (bytes < mebibyte) return fmt::format("{} bytes", bytes);
  return fmt::format("{:.1f} MiB", static_cast<double>(bytes) / mebibyte);
}

std::atomic<std::int64_t> requests_until_refusal = 0;

bool is_refused() { return requests_until_refusal > 0 && requests_until_refusal.fetch_sub(1) == 1; }

}  // namespace

std::int64_t refuse_allocation(std::int64_t nth) noexcept { return requests_until_refusal.exchange(nth); }

Block* Pool::take(std::size_t bytes, bool scratch) {
  StreamUser& user = streams_.current();
  Block* block = obtain(bytes, user.arena);
  try {
    streams_.before_reuse(user, block->last_use);
    // The host may write pinned memory at once, and no stream orders that after a copy that still reads it.
    if (memory_ == Memory::pinned && !scratch && block->last_use.by_any + block->last_use.by_one != 0) {
      const EnteredDevice entered(backend_);
      backend_.wait(user.handle);
      record_event(Event::host_wait);
    }
  } catch (...) {
    put_back(block);
    throw;
  }
  block->scratch = scratch;
  block->holders = 1;
  block->last_use = {.user = user.id};
  return block;
}

Block* Pool::obtain(std::size_t bytes, int arena) {
  const std::lock_guard lock(mutex_);
  const bool small = bytes < mebibyte;
  Block* block = nullptr;
  if (!is_refused() && bytes <= no_memory_limit / 4 && usage_.used + bytes <= usage_.limit) {
    const std::size_t size = caching_ ? round_up(bytes, block_alignment) : bytes;
    block = find_free(size, small, arena, 2 * size + slack);
    if (block == nullptr) {
      // Shapes that keep changing leave segments that fit nothing. Those go once they outweigh the peak. Callers'
      // streams share none, so they get more room.
      const std::size_t spare = slack + (arena == 0 ? 0 : backend_.total_memory() / 8);
      if (usage_.reserved + size > 2 * std::max(usage_.peak, usage_.used + size) + spare) release_free_segments();
      block = grow(caching_ ? round_up(size, segment_unit) : size, small, arena);
    }
    if (block == nullptr) block = find_free(size, small, arena, no_memory_limit);
    if (block == nullptr) block = find_free(size, !small, arena, no_memory_limit);
    if (block == nullptr) {
      release_free_segments();
      block = grow(size, small, arena);
    }
    if (block != nullptr) split(block, size);
  }
  if (block == nullptr) {
    const bool capped = usage_.limit != no_memory_limit;
    const char* kind = memory_ == Memory::device ? "" : memory_ == Memory::managed ? " managed" : " pinned";
    fail<MemoryError>("allocate: no room for {} on {}, where Gable's{} arrays take {} of {} {}", size_text(bytes),
                      backend_.device().name(), kind, size_text(usage_.used), capped ? "the pool's limit of" : "its",
                      size_text(capped ? usage_.limit : backend_.total_memory()));
  }
  block->free = false;
  usage_.used += block->bytes;
  usage_.peak = std::max(usage_.peak, usage_.used);
  return block;
}

Block* Pool::find_free(std::size_t bytes, bool small, int arena, std::size_t largest) {
  Block wanted{.data = nullptr, .bytes = bytes, .small = small, .arena = arena};
  const auto found = free_.lower_bound(&wanted);
  if (found == free_.end() || (*found)->arena != arena || (*found)->small != small || (*found)->bytes > largest)
    return nullptr;
  Block* block = *found;
  block->entry = free_.extract(found);
  return block;
}

std::unique_ptr<Block> Pool::new_block(std::size_t bytes, bool small, int arena) {
  if (spares_ != nullptr) {
    std::unique_ptr<Block> spare(std::exchange(spares_, spares_->after));
    *spare = {.pool = this,
              .device = spare->device,
              .data = nullptr,
              .bytes = bytes,
              .small = small,
              .arena = arena,
              .entry = std::move(spare->entry)};
    return spare;
  }
  std::unique_ptr<Block> block(new Block{this, backend_.device(), nullptr, bytes, small, arena});
  FreeBlocks alone{block.get()};
  block->entry = alone.extract(alone.begin());
  return block;
}

void Pool::list_as_free(Block* block) noexcept {
  block->free = true;
  free_.insert(std::move(block->entry));
}

Block* Pool::grow(std::size_t bytes, bool small, int arena) {
  if (usage_.reserved + bytes > usage_.limit) return nullptr;
  const EnteredDevice entered(backend_);
  auto segment = new_block(bytes, small, arena);
  segment->data = static_cast<char*>(backend_.allocate(bytes, memory_));
  if (segment->data == nullptr) return nullptr;
  usage_.reserved += bytes;
  return segment.release();
}

void Pool::split(Block* block, std::size_t bytes) {
  if (block->bytes == bytes) return;
  Block* rest = nullptr;
  try {
    rest = new_block(block->bytes - bytes, block->small, block->arena).release();
  } catch (...) {
    list_as_free(block);
    throw;
  }
  rest->data = block->data + bytes;
  rest->last_use = block->last_use;
  rest->after = block->after;
  rest->before = block;
  if (rest->after != nullptr) rest->after->before = rest;
  block->after = rest;
  block->bytes = bytes;
  list_as_free(rest);
}

void Pool::absorb_next(Block* block) {
  Block* next = block->after;
  block->bytes += next->bytes;
  block->last_use.merge(next->last_use);
  block->after = next->after;
  if (block->after != nullptr) block->after->before = block;
  next->after = std::exchange(spares_, next);
}

void Pool::put_back(Block* block) noexcept {
  const std::lock_guard lock(mutex_);
  usage_.used -= block->bytes;
  if (!caching_) return release(block);
  (block->scratch ? block->last_use.by_one : block->last_use.by_any) = streams_.tick();
  if (block->after != nullptr && block->after->free) {
    block->after->entry = free_.extract(block->after);
    absorb_next(block);
  }
  if (block->before != nullptr && block->before->free) {
    block = block->before;
    block->entry = free_.extract(block);
    absorb_next(block);
  }
  list_as_free(block);
}

void Pool::release(Block* segment) noexcept {
  backend_.deallocate(segment->data, memory_);
  usage_.reserved -= segment->bytes;
  delete segment;
}

void Pool::release_free_segments() {
  for (auto next = free_.begin(); next != free_.end();) {
    const auto at = next++;
    if ((*at)->before == nullptr && (*at)->after == nullptr) release(free_.extract(at).value());
  }
}

MemoryUsage Pool::usage() {
  const std::lock_guard lock(mutex_);
  return usage_;
}

void Pool::set_limit(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  usage_.limit = bytes;
  if (usage_.reserved > bytes) release_free_segments();
}

void Pool::trim() {
  const std::lock_guard lock(mutex_);
  release_free_segments();
}

}  // namespace gable::detail
