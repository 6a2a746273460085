#include <map>

#include "gpu/kernel.hpp"
#include "runtime/fail.hpp"
#include "runtime/streams.hpp"

namespace gable::detail::gpu {

// One array for each stream, since a stream's kernels run one after another.
unsigned* zeroed_counters(const Call& call, int count) {
  if (count > max_counters) fail<Error>("{}: {} counters are more than a stream has", call.operation(), count);
  constexpr std::size_t bytes = max_counters * sizeof(unsigned);
  if (call.is_recorded()) return static_cast<unsigned*>(call.recorded_zeros(bytes));
  static std::mutex mutex;
  static auto& arrays = *new std::map<std::pair<int, StreamKey>, unsigned*>;
  const std::lock_guard lock(mutex);
  unsigned*& array = arrays[{call.device().index(), StreamKey(call.backend(), call.stream())}];
  if (array == nullptr) {
    void* fresh = call.backend().allocate(bytes, Memory::device);
    if (fresh == nullptr) fail<MemoryError>("{}: {} has no memory left", call.operation(), call.device().name());
    call.zero(fresh, bytes);
    array = static_cast<unsigned*>(fresh);
  }
  return array;
}

}  // namespace gable::detail::gpu
