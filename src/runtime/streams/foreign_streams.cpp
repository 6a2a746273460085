#include <gable/detail/foreign_streams.hpp>

#include <gable/error.hpp>

#include "runtime/call.hpp"
#include "runtime/devices/devices.hpp"

namespace gable::detail {

void order(const Stream& earlier, const Stream& later) {
  if (earlier != later) Call("order", later.device()).backend().order(earlier.native().handle, later.native().handle);
}

void order_after_all(Device device) {
  const Call call("order", device);
  call.backend().order_all(call.stream());
}

StreamSet home_stream_of(const Operand& a) {
  return a.block == nullptr || a.block->pool == nullptr ? 0 : StreamSet{1} << a.block->arena;
}

bool is_capturing(const Stream& stream) {
  if (stream.native().handle == nullptr) return false;
  const EnteredDevice entered(backend_of(stream.device()));
  return entered.backend().capture_id(stream.native().handle).has_value();
}

struct CallerScope::State {
  State(DeviceState& on, const Stream& stream, StreamSet with)
      : device(on), shared(with), running(stream), recorded(stream), outer(scope_on(stream.device())) {}
  State(const State&) = delete;
  ~State();

  void begin(bool repeatable);
  /// A solver's callback makes calls in the middle of another, whose event does not cover its work yet.
  bool has_left_outer_stream() const {
    return outer != nullptr && outer->recording == nullptr && outer->handle != entry->stream;
  }

  DeviceState& device;
  StreamSet shared;
  ActiveScope running, recorded;
  const ActiveScope* outer;
  std::optional<int> joined;
  std::optional<CallerStreams::Entry> entry;
};

void CallerScope::State::begin(bool repeatable) {
  Backend& backend = device.backend;
  CallerStreams& callers = device.streams.callers();
  const EnteredDevice entered(backend);
  const StreamHandle stream = running.stream.native().handle;
  const std::optional<std::uint64_t> capture = stream == nullptr ? std::nullopt : backend.capture_id(stream);
  if (capture) {
    joined = backend.join_capture(stream);
  } else {
    callers.release_destroyed_graphs();
  }
  entry = callers.enter(stream, shared, capture.has_value());
  if (has_left_outer_stream()) backend.order(outer->handle, entry->stream);
  if (entry->stream == nullptr && outer == nullptr) return;
  running.stream = Stream::wrap(running.handle = entry->stream, backend.device());
  running.arena = entry->slot;
  running.outer = std::exchange(innermost_scope, &running);
  if (!capture || !repeatable) return;
  recorded.recording = &callers.recording_for(stream, *capture);
  recorded.handle = stream;
  recorded.outer = std::exchange(innermost_scope, &recorded);
}

CallerScope::State::~State() {
  running.zeros = {};
  unlink_scope(recorded);
  unlink_scope(running);
  try {
    const EnteredDevice entered(device.backend);
    if (entry) {
      device.streams.pass_faults(recorded.stream.native().handle, nullptr);
      device.streams.callers().leave(*entry, shared);
      if (has_left_outer_stream()) device.backend.order(entry->stream, outer->handle);
    }
  } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): a device that has failed says so at its next use
  }
  if (joined) device.backend.leave_capture(recorded.stream.native().handle, *joined);
}

CallerScope::CallerScope(const Stream& stream, StreamSet shared, bool repeatable) {
  if (stream.device().is_cpu()) return;
  DeviceState& device = state_of(stream.device());
  if (stream.native().handle == nullptr && !device.streams.callers().concerns(shared) &&
      scope_on(stream.device()) == nullptr)
    return;
  auto state = std::make_unique<State>(device, stream, shared);
  state->begin(repeatable);
  slot_ = state->entry->slot;
  serial_ = state->entry->serial;
  state_ = state.release();
}

CallerScope::~CallerScope() { delete state_; }

}  // namespace gable::detail
