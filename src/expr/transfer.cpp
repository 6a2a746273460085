#include <algorithm>
#include <cstring>
#include <optional>

#include "expr/evaluate.hpp"
#include "runtime/devices/interconnect.hpp"
#include "runtime/fail.hpp"
#include "runtime/operands/overlap.hpp"
#include "runtime/operands/shape.hpp"

// Copies between any two arrays of one shape, which is how data crosses devices.
namespace gable::detail {
namespace {

/// A copy engine takes about as long for a short line as for one of this many bytes.
constexpr std::size_t shortest_worthwhile_line = 512;
constexpr std::int64_t max_pitch = INT32_MAX;

/// The copy as one run of bytes, or as evenly spaced long ones, if it is that.
std::optional<ByteCopy> as_byte_copy(const Operand& to, const Operand& from) {
  ByteCopy copy{to.data, from.data, to.element_size};
  if (to.size() == 1) return copy;
  Pass pass;
  std::ranges::copy(to.shape, pass.shape);
  pass.stores.add({{to.data, {to.item_stride(), to.row_stride(), to.col_stride()}}, 0, to.type});
  pass.inputs.add({from.data, {from.item_stride(), from.row_stride(), from.col_stride()}});
  arrange_axes(pass);
  const std::int64_t* out = pass.stores[0].to.strides;
  const std::int64_t* in = pass.inputs[0].strides;
  if (pass.shape[0] != 1 || out[2] != 1 || in[2] != 1) return {};
  copy.bytes *= pass.shape[2];
  if (pass.shape[1] == 1) return copy;
  if (to.device == from.device || copy.bytes < shortest_worthwhile_line || std::min(out[1], in[1]) < pass.shape[2] ||
      std::max(out[1], in[1]) * to.element_size > max_pitch) {
    return {};
  }
  copy.lines = pass.shape[1];
  copy.to_pitch = out[1] * to.element_size;
  copy.from_pitch = in[1] * to.element_size;
  return copy;
}

void copy_bytes(const char* operation, const ByteCopy& copy, Device to, Device from) {
  const bool between_gpus = to != from && to.is_gpu() && from.is_gpu();
  if (between_gpus) Call(operation, from).wait();
  const Call call(operation, to.is_gpu() ? to : from, static_cast<std::int64_t>(copy.bytes * copy.lines));
  if (to.is_cpu() && from.is_gpu() && copy.lines == 1) return call.download(copy.to, copy.from, copy.bytes);
  if (to != from) call.require_waitable();
  if (const auto* link = between_gpus ? call.find_routines<Interconnect>() : nullptr) link->connect(call, from);
  call.backend().copy(copy, call.stream());
  if (to != from) call.wait();
}

bool is_packed(const Operand& a) { return is_contiguous(a) || is_contiguous(transposed(a)); }

void copy_elements(const char* operation, const Operand& to, const Operand& from) {
  const bool crossing = to.device != from.device;
  if (from.conjugated) {
    if (!crossing) return assign(operation, to, leaf(from));
    return copy_elements(operation, to, evaluate(leaf(from), from.rank).operand);
  }
  if (to.device.is_gpu() && from.device.is_gpu() && to.device.kind() != from.device.kind()) {
    return copy_elements(operation, to, allocate_copy(from, Device::cpu()).operand);
  }
  if (const auto copy = as_byte_copy(to, from); copy && (crossing || !overlaps(to, from))) {
    return copy_bytes(operation, *copy, to.device, from.device);
  }
  if (!crossing) return assign(operation, to, leaf(from));
  // One side is staged in the other's layout: the GPU's if that will do, as it rearranges faster.
  const Operand& host = to.device.is_cpu() ? to : from;
  const Operand& other = to.device.is_cpu() ? from : to;
  const Layout layout = is_contiguous(host) || !is_packed(host) ? Layout::row_major : Layout::col_major;
  const Storage staged = allocate_scratch(to, is_packed(host) ? other.device : host.device, layout);
  copy_elements(operation, staged.operand, from);
  copy_elements(operation, to, staged.operand);
}

}  // namespace

void transfer(const char* operation, const Operand& to, const Operand& from) {
  if (!same_shape(to, from)) {
    fail<ShapeError>("{}: the shapes {} and {} differ", operation, shape_text(to), shape_text(from));
  }
  if (to.type != from.type || to.element_size != from.element_size) {
    fail<ArgumentError>("{}: the types {} and {} differ", operation, name_of(to.type), name_of(from.type));
  }
  require_distinct_elements(operation, to);
  if (!to.empty()) copy_elements(operation, to, from);
}

void download(const Operand& a, void* elements) {
  if (a.size() == 1 && a.device.is_cpu() && !a.conjugated) {
    std::memcpy(elements, a.data, a.element_size);
  } else if (!a.empty()) {
    copy_elements("download", wrap(a, elements, Device::cpu()), a);
  }
}

}  // namespace gable::detail
