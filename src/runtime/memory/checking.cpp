#include "runtime/memory/checking.hpp"

#include <gable/detail/storage.hpp>

#include <cstring>
#include <map>

#include "runtime/devices/devices.hpp"
#include "runtime/fail.hpp"

namespace gable {
namespace detail {
namespace {

/// `lines` runs of guard bytes.
struct Guard {
  char* start = nullptr;
  std::size_t length = 0;
  std::size_t lines = 1;
  std::size_t pitch = 0;
};

struct GuardedBuffer {
  std::uint64_t number;
  Device device;
  char* data;
  std::size_t bytes;
  Operand array = {};  ///< has no data if the buffer is an operation's scratch
  StoredLines lines = {};

  Guard before() const { return {data - guard_bytes, guard_bytes}; }
  Guard after() const { return {data + bytes, guard_bytes}; }
  Guard padding() const { return {data + lines.length, lines.pitch - lines.length, lines.count, lines.pitch}; }
};

struct GuardRegister {
  std::mutex mutex;
  std::uint64_t buffers_made = 0;
  std::map<const void*, GuardedBuffer> live;
  std::vector<std::pair<Device, std::string>> released;  ///< reports that no `check_memory` has thrown yet
};

GuardRegister& guard_register() {
  static auto* instance = new GuardRegister;
  return *instance;
}

/// Signalling NaNs: reading one spoils a result, and even `+= 0` changes its bits.
std::vector<char> guard_pattern(const GuardedBuffer& buffer, const Guard& guard) {
  const std::uint64_t word =
      buffer.array.element_size % 8 == 0 && buffer.array.data != nullptr ? 0x7FF5A5A5A5A5A5A5 : 0x7FA5A5A57FA5A5A5;
  std::vector<char> pattern(guard.length * guard.lines);
  for (std::size_t at = 0; at < pattern.size(); at += sizeof word) {
    std::memcpy(&pattern[at], &word, std::min(sizeof word, pattern.size() - at));
  }
  return pattern;
}

/// Copies after all of the device's queued work, and outside any recording.
void copy_now(Device device, const ByteCopy& copy) {
  if (copy.bytes * copy.lines == 0) return;
  DeviceState& state = state_of(device);
  const EnteredDevice entered(state.backend);
  StreamUser& user = state.streams.current();
  state.streams.before_reuse(user, {.by_any = state.streams.tick()});
  state.backend.copy(copy, user.handle);
  state.backend.wait(user.handle);
}

void arm(const GuardedBuffer& buffer) {
  for (const Guard& guard : {buffer.before(), buffer.after(), buffer.padding()}) {
    const std::vector<char> pattern = guard_pattern(buffer, guard);
    copy_now(buffer.device, {guard.start, pattern.data(), guard.length, guard.lines, guard.pitch, guard.length});
  }
}

/// The positions of the guard's bytes that have changed.
std::vector<std::size_t> changes_in(const GuardedBuffer& buffer, const Guard& guard) {
  const std::vector<char> pattern = guard_pattern(buffer, guard);
  std::vector<char> found(pattern.size());
  copy_now(buffer.device, {found.data(), guard.start, guard.length, guard.lines, guard.length, guard.pitch});
  std::vector<std::size_t> changes;
  if (found == pattern) return changes;
  for (std::size_t at = 0; at < found.size(); ++at) {
    if (found[at] != pattern[at]) changes.push_back(at);
  }
  return changes;
}

/// A line for each guard that was overwritten.
std::string damage_to(const GuardedBuffer& buffer) {
  std::string report;
  const auto add = [&](const std::string& where) {
    const Operand& a = buffer.array;
    const std::string what = a.data != nullptr ? fmt::format("a {} array of {}", shape_text(a), name_of(a.type))
                                               : fmt::format("{} bytes of scratch", buffer.bytes);
    report += fmt::format("\n  buffer {} ({} on {}, at {}) was overwritten {}", buffer.number, what,
                          buffer.device.name(), static_cast<void*>(buffer.data), where);
  };
  if (const auto changes = changes_in(buffer, buffer.before()); !changes.empty()) {
    add(fmt::format("before its start, from byte -{}", guard_bytes - changes.front()));
  }
  if (const auto changes = changes_in(buffer, buffer.padding()); !changes.empty()) {
    add(fmt::format("in the padding after {} {}", buffer.lines.name, changes.front() / buffer.padding().length));
  }
  if (const auto changes = changes_in(buffer, buffer.after()); !changes.empty()) {
    add(fmt::format("after its end, from byte {} of a buffer of {}", buffer.bytes + changes.front(), buffer.bytes));
  }
  return report;
}

}  // namespace

void add_guards(const Block& block, std::size_t bytes) {
  GuardedBuffer buffer{0, block.device, block.data + guard_bytes, bytes};
  DeviceState& state = state_of(block.device);
  const EnteredDevice entered(state.backend);
  state.backend.set_bytes(buffer.data, 0xFF, bytes, state.streams.current().handle);
  arm(buffer);
  const std::lock_guard lock(guard_register().mutex);
  buffer.number = ++guard_register().buffers_made;
  guard_register().live.emplace(buffer.data, buffer);
}

void guard_array(const Operand& array, const StoredLines& lines) {
  const std::lock_guard lock(guard_register().mutex);
  GuardedBuffer& buffer = guard_register().live.at(array.data);
  buffer.array = array;
  buffer.lines = lines;
  arm(buffer);
}

void remove_guards(const Block& block) noexcept {
  const std::lock_guard lock(guard_register().mutex);
  const auto entry = guard_register().live.extract(block.data + guard_bytes);
  try {
    const std::string report = damage_to(entry.mapped());
    if (report.empty()) return;
    std::fprintf(stderr, "Gable found damage on releasing memory:%s\n", report.c_str());
    guard_register().released.emplace_back(block.device, report + ", and has been released");
  } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): a device that has failed says so at its next use
  }
}

void watch_for_element_loops(std::string_view operation, Device device) {
  constexpr int long_run = 100;
  static std::atomic<bool> warned = false;
  thread_local int reads = 0;
  if (operation == "element write" || warned) return;
  reads = operation == "element read" ? reads + 1 : 0;
  if (reads < long_run || warned.exchange(true)) return;
  std::fprintf(stderr,
               "Gable: %d elements in a row were read from %s one at a time, and each waited for the device. Copy them "
               "at once with to_vector() or to().\n",
               long_run, device.name().c_str());
}

}  // namespace detail

bool checking_mode() { return detail::checking(); }

void check_memory(Device device) {
  if (!detail::checking()) return;
  detail::state_of(device).streams.refuse_while_recording("check_memory");
  detail::GuardRegister& guards = detail::guard_register();
  const std::lock_guard lock(guards.mutex);
  std::string report;
  for (const auto& [on, text] : guards.released) report += on == device ? text : "";
  std::erase_if(guards.released, [&](const auto& entry) { return entry.first == device; });
  for (const auto& [data, buffer] : guards.live) {
    const std::string damage = buffer.device == device ? damage_to(buffer) : "";
    if (!damage.empty()) arm(buffer);  // so that each fault is reported once
    report += damage;
  }
  if (!report.empty()) detail::fail<MemoryError>("check_memory: guards are damaged:{}", report);
}

}  // namespace gable
