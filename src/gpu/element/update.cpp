#include "gpu/kernel.hpp"
#include "ops/element/routines.hpp"

namespace gable::detail::gpu {
namespace {

struct GpuElement final : ElementRoutines {
  void update(const Call& call, const ElementUpdate& update) const override {
    Kernel(call, "element.cu", "update_element").launch({1, 1}, update);
  }
};

const Provide<ElementRoutines, GpuElement> provide_element;

}  // namespace
}  // namespace gable::detail::gpu
