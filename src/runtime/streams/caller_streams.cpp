#include "runtime/streams/caller_streams.hpp"

#include <bit>

#include "runtime/fail.hpp"
#include "runtime/graphs/recording.hpp"

namespace gable::detail {
namespace {

/// Past this many streams, a new one takes over the slot that has been idle longest, and its memory.
constexpr int most_idle_slots = 16;

constexpr StreamSet bit_of(int slot) { return StreamSet{1} << slot; }

}  // namespace

int CallerStreams::slot_for(StreamHandle stream) {
  const std::pair identity(StreamKey(backend_, stream), backend_.stream_id(stream));
  int fresh = 1, idle = 0;
  for (; fresh < capture && (used_ & bit_of(fresh)) != 0; ++fresh) {
    const Slot& slot = slots_[fresh];
    if (slot.identity == identity) return fresh;
    if (slot.scopes == 0 && (idle == 0 || slot.last_entered < slots_[idle].last_entered)) idle = fresh;
  }
  const int chosen = fresh > most_idle_slots && idle != 0 ? idle : fresh;
  if (chosen == capture)
    fail<DeviceError>("{}: at most {} streams can be in calls at once", backend_.device().name(), capture - 1);
  // The old stream's owner may have queued more on that memory than the event covers.
  if (chosen == idle) backend_.order_all(stream);
  slots_[chosen].identity = identity;
  slots_[chosen].serial = ++clock_;
  return chosen;
}

void CallerStreams::await(StreamSet slots, StreamHandle stream) {
  for (; slots != 0; slots &= slots - 1) {
    if (const EventHandle event = slots_[std::countr_zero(slots)].event) backend_.await(event, stream);
  }
}

CallerStreams::Entry CallerStreams::enter(StreamHandle stream, StreamSet shared, bool is_captured) {
  const std::lock_guard lock(mutex_);
  if (is_captured && beside_capture_ == nullptr) beside_capture_ = backend_.create_stream();
  if (is_captured) stream = beside_capture_;
  const int index = is_captured ? capture : stream == nullptr ? legacy : slot_for(stream);
  Slot& slot = slots_[index];
  if (index != legacy) {
    used_ |= bit_of(index);
    if ((shared & legacy_stream_bit) != 0) backend_.order(nullptr, stream);
  }
  await(((shared & used_) | slot.behind.exchange(0)) & ~bit_of(index), stream);
  ++slot.scopes;
  slot.last_entered = ++clock_;
  return {index, stream, slot.serial};
}

void CallerStreams::leave(const Entry& entry, StreamSet shared) {
  std::unique_lock lock(mutex_);
  Slot& slot = slots_[entry.slot];
  --slot.scopes;
  if (entry.slot == capture) {
    // A replay may come on any stream.
    lock.unlock();
    return backend_.wait(entry.stream);
  }
  backend_.record(slot.event, entry.stream);
  if (entry.slot != legacy && (shared & legacy_stream_bit) != 0) backend_.await(slot.event, nullptr);
  for (StreamSet others = shared & ~legacy_stream_bit & ~bit_of(entry.slot); others != 0; others &= others - 1)
    slots_[std::countr_zero(others)].behind |= bit_of(entry.slot);
}

void CallerStreams::catch_up(int slot, StreamHandle stream) {
  if (slots_[slot].behind == 0) return;
  const EnteredDevice entered(backend_);
  const std::lock_guard lock(mutex_);
  await(slots_[slot].behind.exchange(0), stream);
}

Recording& CallerStreams::recording_for(StreamHandle stream, std::uint64_t capture_id) {
  const std::lock_guard lock(mutex_);
  Graph& graph = graphs_[capture_id];
  if (!graph.recording) {
    auto recording = std::make_shared<Recording>(Work::from([] {}), backend_.device());
    backend_.watch_capture(stream, graph.gone);
    graph.recording = std::move(recording);
    has_graphs_ = true;
  }
  return *graph.recording;
}

void CallerStreams::release_destroyed_graphs() {
  if (!has_graphs_) return;
  const std::lock_guard lock(mutex_);
  std::erase_if(graphs_, [](const auto& each) { return each.second.gone.load(); });
  has_graphs_ = !graphs_.empty();
}

}  // namespace gable::detail
