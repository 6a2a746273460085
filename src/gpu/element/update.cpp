#include "families/element.hpp"
#include "gpu/kernel.hpp"

namespace gable::detail::gpu {
namespace {

struct GpuElement final : ElementRoutines {
  void update(const Call& call, const ElementUpdate& update) const override {
    const auto [sort, size] = update.target_type;
    const bool plain =
        update.op == '=' && update.value == nullptr && update.value_type.sort == sort && update.value_type.size == size;
    if (plain && !call.is_recorded() && backend(call).write_word(update.target, update.bytes, size, call.stream())) {
      return;
    }
    Kernel(call, "element.cu", "update_element").launch({1, 1}, update);
  }

  void report_overflow(const Call& call, const bool* lost, const char* type) const override {
    Kernel(call, "element.cu", "report_overflow").launch({1, 1}, OverflowCheck{lost, type, call.fault_report()});
  }
};

const Provide<ElementRoutines, GpuElement> provide_element;

}  // namespace
}  // namespace gable::detail::gpu
