#include "runtime/profile.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <utility>

#include "runtime/environment.hpp"
#include "runtime/fail.hpp"

namespace gable::detail {
namespace {

struct Totals {
  std::int64_t calls = 0;
  double bytes = 0;
  double seconds = 0;
};

struct Profile {
  using Key = std::pair<std::string, std::string>;  // operation, device

  std::mutex mutex;
  std::map<Key, Totals> operations;
  double compile_seconds = 0;
};

std::atomic<std::int64_t> event_counts[4];
thread_local double seconds_left_out = 0;
thread_local bool worked_on_host = false;

Profile& profile() {
  static auto* instance = new Profile;
  return *instance;
}

void print_profile() {
  const std::lock_guard lock(profile().mutex);
  std::vector<std::pair<Profile::Key, Totals>> rows(profile().operations.begin(), profile().operations.end());
  std::ranges::sort(rows, std::greater{}, [](const auto& row) { return row.second.seconds; });
  std::string text = fmt::format("Gable profile\n{:<24}{:<8}{:>10}{:>12}{:>12}{:>10}\n", "operation", "device", "calls",
                                 "total ms", "each us", "GB/s");
  for (const auto& [key, totals] : rows) {
    text += fmt::format("{:<24}{:<8}{:>10}{:>12.3f}{:>12.1f}{:>10.1f}\n", key.first, key.second, totals.calls,
                        totals.seconds * 1e3, totals.seconds * 1e6 / totals.calls, totals.bytes / totals.seconds / 1e9);
  }
  text += fmt::format("compilations: {} ({:.0f} ms), loaded from the cache: {}, host waits: {}\n",
                      event_count(Event::compilation), profile().compile_seconds * 1e3, event_count(Event::cache_load),
                      event_count(Event::host_wait));
  std::fputs(text.c_str(), stderr);
}

}  // namespace

bool profiling() {
  static const bool on = environment_flag("GABLE_PROFILE") && std::atexit(print_profile) == 0;
  return on;
}

std::int64_t event_count(Event event) { return event_counts[static_cast<int>(event)].load(); }

void record_event(Event event, double seconds) {
  event_counts[static_cast<int>(event)].fetch_add(1, std::memory_order_relaxed);
  if (seconds == 0 || !profiling()) return;
  seconds_left_out += seconds;
  const std::lock_guard lock(profile().mutex);
  if (event == Event::compilation) profile().compile_seconds += seconds;
}

void note_work_on_host() { worked_on_host = true; }

void record_call(const char* operation, Device device, std::int64_t bytes, double seconds) {
  const std::lock_guard lock(profile().mutex);
  const std::string name = fmt::format("{}{}", operation, std::exchange(worked_on_host, false) ? " (on host)" : "");
  Totals& totals = profile().operations[{name, device.name()}];
  totals.calls += 1;
  totals.bytes += static_cast<double>(bytes);
  totals.seconds += seconds - std::exchange(seconds_left_out, 0);
}

}  // namespace gable::detail
