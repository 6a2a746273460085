#include "runtime/devices/routines.hpp"

#include <cstring>
#include <mutex>

#include "runtime/fail.hpp"

namespace gable::detail {

std::size_t routine_slot(const char* family) {
  static std::mutex mutex;
  static std::array<const char*, std::tuple_size_v<RoutineTable>> names{};
  const std::lock_guard lock(mutex);
  for (std::size_t slot = 0; slot < names.size(); ++slot) {
    if (names[slot] == nullptr) names[slot] = family;
    if (std::strcmp(names[slot], family) == 0) return slot;
  }
  fail<Error>("RoutineTable has no room for the family {}", family);
}

}  // namespace gable::detail
