#include "gpu/kernel.hpp"
#include "runtime/fail.hpp"
#include "runtime/streams/streams.hpp"

namespace gable::detail::gpu {

unsigned* zeroed_counters(const Call& call, int count) {
  if (count > max_counters) fail<Error>("{}: {} counters are more than a stream has", call.operation(), count);
  constexpr std::size_t bytes = max_counters * sizeof(unsigned);
  return static_cast<unsigned*>(call.is_recorded() ? call.recorded_zeros(bytes) : stream_zeros(call, bytes));
}

}  // namespace gable::detail::gpu
