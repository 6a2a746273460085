#include "families/copy.hpp"

#include <cstring>

#include "gpu/kernel.hpp"
#include "gpu/kernels/element_copy.hpp"

namespace gable::detail::gpu {
namespace {

void launch_element_copy(const Call& call, const Operand& to, const Operand* from, ElementCopyArguments& args) {
  args.to = to.data;
  args.from = from != nullptr ? from->data : nullptr;
  const std::uintptr_t bits =
      16 | to.element_size | reinterpret_cast<std::uintptr_t>(args.to) | reinterpret_cast<std::uintptr_t>(args.from);
  const auto word_bytes = static_cast<std::int64_t>(bits & -bits);
  args.words = to.element_size / word_bytes;
  for (int axis = 0; axis < 3; ++axis) {
    args.shape[axis] = to.shape[axis];
    args.to_strides[axis] = to.strides[axis] * args.words;
    args.from_strides[axis] = from != nullptr ? from->strides[axis] * args.words : 0;
  }
  Kernel(call, "element_copy.cu", "element_copy", {{"word_bytes", word_bytes}})
      .launch({smaller(ceil_div(to.size() * args.words, 256), max_blocks), 256}, args);
}

struct GpuCopy final : CopyRoutines {
  void copy(const Call& call, const Operand& to, const Operand& from) const override {
    ElementCopyArguments args{};
    launch_element_copy(call, to, &from, args);
  }

  void fill(const Call& call, const Operand& to, const void* element) const override {
    ElementCopyArguments args{};
    if (to.element_size > sizeof args.element) {
      const Buffer staged = call.scratch(to.element_size);
      call.upload(staged.data(), element, to.element_size);
      return copy(call, to, wrap(to, staged.data(), 0, 0, 0, to.device));
    }
    std::memcpy(args.element, element, to.element_size);
    launch_element_copy(call, to, nullptr, args);
  }
};

const Provide<CopyRoutines, GpuCopy> provide_copy;

}  // namespace
}  // namespace gable::detail::gpu
