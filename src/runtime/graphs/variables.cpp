#include "runtime/graphs/variables.hpp"

#include <algorithm>
#include <mutex>

namespace gable::detail {
namespace {

thread_local Variables* observer = nullptr;

/// For each variable, the graphs that used it when they were recorded.
struct Watchers {
  std::mutex mutex;
  std::multimap<const void*, Variables*> of_variable;
};

/// Never destroyed, since static Scalars and Graphs may end after it would.
Watchers& watchers() {
  static auto& all = *new Watchers;
  return all;
}

/// Whether there are any, so that a program with no such graph takes no lock.
std::atomic<bool> any_watchers = false;

template <class Change>
void change_watchers(const Change& change) {
  const std::lock_guard lock(watchers().mutex);
  change(watchers().of_variable);
  any_watchers = !watchers().of_variable.empty();
}

}  // namespace

Variables::~Variables() {
  if (!any_watchers) return;
  change_watchers(
      [this](auto& all) { std::erase_if(all, [this](const auto& entry) { return entry.second == this; }); });
}

void Variables::observe(const Work& work) {
  Variables* const outer = std::exchange(observer, this);
  const auto restore_all = [&] {
    for (const auto& [variable, use] : uses_) {
      if (use.old_value) use.restore(use.old_value.get());
    }
  };
  try {
    work.run(work.callable);
  } catch (...) {
    observer = outer;
    restore_all();
    throw;
  }
  observer = outer;
  changed_ =
      std::ranges::any_of(uses_, [](const auto& entry) { return entry.second.read_first && entry.second.old_value; });
  if (changed_) {
    restore_all();
  } else {
    change_watchers([this](auto& all) {
      for (const auto& [variable, use] : uses_) all.emplace(variable, this);
    });
  }
  uses_.clear();
}

bool is_recording() noexcept { return observer != nullptr; }

void note_read(const void* variable) {
  if (observer != nullptr) observer->uses_.try_emplace(variable, Variables::Use{.read_first = true});
}

void note_recorded_write(const void* variable, Work undo) {
  std::unique_ptr<void, void (*)(void*)> old_value(undo.callable, undo.destroy);
  Variables::Use& use = observer->uses_[variable];
  if (use.old_value) return;
  use.old_value = std::move(old_value);
  use.restore = undo.run;
}

void note_write(const void* variable) noexcept {
  if (!any_watchers) return;
  change_watchers([variable](auto& all) {
    for (auto [entry, end] = all.equal_range(variable); entry != end; ++entry) entry->second->changed_ = true;
    all.erase(variable);
  });
}

void note_end(const void* variable) noexcept {
  // The old value goes only after the map is whole again, since it may be a variable too.
  if (observer != nullptr) std::ignore = observer->uses_.extract(variable);
  if (any_watchers) change_watchers([variable](auto& all) { all.erase(variable); });
}

}  // namespace gable::detail
