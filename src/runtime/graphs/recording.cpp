#include "runtime/graphs/recording.hpp"

#include <memory>

#include "runtime/call.hpp"
#include "runtime/devices/devices.hpp"
#include "runtime/fail.hpp"
#include "runtime/memory/checking.hpp"
#include "runtime/memory/memory.hpp"

namespace gable {
namespace detail {
namespace {

/// Moves the thread to the recording's stream. Unlike a StreamScope it is unknown to other threads, whose streams
/// would join the recording if they were ordered after it.
class RecordingScope : public ActiveScope {
 public:
  explicit RecordingScope(Recording& into) : ActiveScope(Stream::wrap(into.stream, into.device)) {
    handle = into.stream;
    recording = &into;
    outer = std::exchange(innermost_scope, this);
  }
  ~RecordingScope() { unlink_scope(*this); }
};

void capture(Recording& recording) {
  DeviceState& state = state_of(recording.device);
  Backend& backend = state.backend;
  const EnteredDevice entered(backend);
  state.streams.refuse_while_recording("Graph::record");
  recording.stream = backend.create_stream();
  backend.begin_recording(recording.stream);
  try {
    const RecordingScope scope(recording);
    recording.variables.observe(recording.work);
  } catch (...) {
    backend.abandon_recording(recording.stream);
    throw;
  }
  recording.graph = backend.end_recording(recording.stream);
  // The graph's blocks were made safe for this stream, and a replay may come on any other.
  backend.wait(state.streams.current().handle);
}

}  // namespace

Recording::~Recording() {
  work.destroy(work.callable);
  if (lost_to_fork(device)) return;
  if (graph != nullptr) backend_of(device).destroy_graph(graph);
  if (stream != nullptr) backend_of(device).destroy_stream(stream);
  for (Block* block : born_) drop_block(block);
  for (Block* block : inherited_) drop_block(block);
}

Block* Recording::take(Pool& pool, std::size_t bytes) {
  const auto fits = std::ranges::find_if(spare_, [&](const Block* block) {
    return block->pool == &pool && bytes <= block->bytes && block->bytes <= 2 * bytes + 256;
  });
  Block* block = nullptr;
  if (fits != spare_.end() && !checking()) {
    block = *fits;
    spare_.erase(fits);
  } else {
    block = *born_.insert(take_block(pool, bytes, false)).first;
  }
  ++block->holders;
  return block;
}

void Recording::keep(Block* block) {
  if (born_.contains(block)) {
    --block->holders;
    spare_.push_back(block);
  } else {
    block->scratch = false;
    inherited_.push_back(block);
  }
}

void* Recording::zeros(std::size_t bytes) {
  if (zeros_.data() == nullptr) {
    const Unrecorded now(device);
    zeros_ = Buffer(bytes, device);
    Call("Graph::record", device).zero(zeros_.data(), bytes);
  }
  return zeros_.data();
}

Unrecorded::Unrecorded(Device device) : scope_(recording_on(device) != nullptr ? scope_on(device) : nullptr) {
  if (scope_ == nullptr) return;
  scope_->suspended = true;
}

Unrecorded::~Unrecorded() {
  if (scope_ == nullptr) return;
  scope_->suspended = false;
}

}  // namespace detail

Graph::Graph(const detail::Work& work, Device device) {
  std::unique_ptr<void, void (*)(void*)> callable(work.callable, work.destroy);
  auto recording = std::make_unique<detail::Recording>(work, device);
  std::ignore = callable.release();  // which the recording now owns
  if (device.is_gpu()) detail::capture(*recording);
  recording_ = recording.release();
}

Graph::~Graph() { delete recording_; }

void Graph::replay() const {
  if (recording_ == nullptr) detail::fail<ArgumentError>("Graph::replay: the graph holds no recording");
  const detail::Recording& recorded = *recording_;
  // Inside another recording, the work becomes part of that one.
  if (recorded.device.is_cpu() || recorded.variables.have_changed() ||
      detail::recording_on(recorded.device) != nullptr) {
    return recorded.work.run(recorded.work.callable);
  }
  const detail::Call call("Graph::replay", recorded.device);
  call.backend().replay(recorded.graph, call.stream());
  detail::state_of(recorded.device).streams.pass_faults(recorded.stream, call.stream());
}

}  // namespace gable
