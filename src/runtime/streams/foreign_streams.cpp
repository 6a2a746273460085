#include <gable/detail/foreign_streams.hpp>

#include "runtime/call.hpp"

namespace gable::detail {

void order(const Stream& earlier, const Stream& later) {
  if (earlier != later) Call("order", later.device()).backend().order(earlier.native().handle, later.native().handle);
}

void order_after_all(Device device) {
  const Call call("order", device);
  call.backend().order_all(call.stream());
}

}  // namespace gable::detail
