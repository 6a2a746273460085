#include <gable/detail/tuning.hpp>

#include <atomic>
#include <map>
#include <mutex>
#include <string>

namespace gable::detail {
namespace {

std::mutex tuning_mutex;
std::atomic<std::map<std::string, std::int64_t, std::less<>>*> overrides = nullptr;

}  // namespace

std::int64_t tuned(std::string_view name, std::int64_t chosen) {
  if (overrides.load(std::memory_order_relaxed) == nullptr) return chosen;
  const std::lock_guard lock(tuning_mutex);
  const auto* values = overrides.load();
  if (values == nullptr) return chosen;
  const auto found = values->find(name);
  return found != values->end() ? found->second : chosen;
}

void override_tuning(std::string_view name, std::int64_t value) {
  const std::lock_guard lock(tuning_mutex);
  if (overrides == nullptr) overrides = new std::map<std::string, std::int64_t, std::less<>>;
  (*overrides)[std::string(name)] = value;
}

void reset_tuning() {
  const std::lock_guard lock(tuning_mutex);
  delete overrides.exchange(nullptr);
}

}  // namespace gable::detail
