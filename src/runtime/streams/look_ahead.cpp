#include "runtime/streams/look_ahead.hpp"

#include "runtime/streams/streams.hpp"

namespace gable::detail {

void look_ahead(const Call& call, const std::function<void(const Call&)>& urgent,
                const std::function<void(const Call&)>& bulk) {
  const ActiveScope* outer = scope_on(call.device());
  if (call.is_recorded() || (outer != nullptr && outer->arena != 0)) return urgent(call), bulk(call);
  const StreamScope beside(Stream::wrap(call.backend().priority_stream(), call.device()));
  ActiveScope& scope = *innermost_scope;
  scope.looks_ahead = true;
  urgent(Call(call.operation(), call.device()));
  scope.suspended = true;
  bulk(call);
}

bool is_looking_ahead() {
  return innermost_scope != nullptr && innermost_scope->looks_ahead && !innermost_scope->suspended;
}

}  // namespace gable::detail
