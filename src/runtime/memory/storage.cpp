#include <gable/detail/storage.hpp>

#include "runtime/call.hpp"
#include "runtime/fail.hpp"
#include "runtime/memory/checking.hpp"
#include "runtime/operands/shape.hpp"

namespace gable::detail {
namespace {

std::size_t bytes_under(const Operand& owner) {
  return owner.empty() ? 0 : owner.count() * owner.item_stride() * owner.element_size;
}

StoredLines stored_lines(const Operand& owner, Layout layout) {
  const auto lines = [&](std::int64_t length, std::int64_t stride, const char* name) {
    const std::size_t width = owner.element_size;
    return StoredLines{static_cast<std::size_t>(owner.size() / length), length * width, stride * width, name};
  };
  if (owner.rank == 1) return lines(1, owner.col_stride(), "element");
  return layout == Layout::row_major ? lines(owner.cols(), owner.row_stride(), "row")
                                     : lines(owner.rows(), owner.col_stride(), "column");
}

void require_valid_stride(const Operand& shape, const Placement& where) {
  const bool by_columns = where.layout == Layout::col_major;
  const std::int64_t least = shape.rank == 1 ? 1 : by_columns ? shape.rows() : shape.cols();
  if (where.stride < least) {
    fail<ArgumentError>("allocate: a stride of {} is too small for shape {}, which needs {}", where.stride,
                        shape_text(shape), least);
  }
  const std::int64_t lines = shape.rank == 1 || by_columns ? shape.cols() : shape.rows();
  if (static_cast<double>(where.stride) * lines * shape.count() * shape.element_size > max_array_bytes) {
    fail<MemoryError>("allocate: shape {} with a stride of {} is larger than any memory", shape_text(shape),
                      where.stride);
  }
}

}  // namespace

Storage allocate(const Operand& shape, const Placement& where) {
  require_valid_shape("allocate", shape);
  if (where.stride != 0) require_valid_stride(shape, where);
  Storage storage{laid_out(shape, where.layout, where.stride), {}, where.layout};
  storage.buffer = Buffer(bytes_under(storage.operand), where.device, where.memory);
  storage.operand.data = storage.buffer.data();
  storage.operand.device = where.device;
  storage.operand.memory = where.memory;
  storage.operand.block = storage.buffer.block();
  storage.operand.conjugated = false;
  if (checking() && !shape.empty()) guard_array(storage.operand, stored_lines(storage.operand, where.layout));
  return storage;
}

Storage allocate_zeros(const Operand& shape, const Placement& where) {
  Storage storage = allocate(shape, where);
  const std::size_t bytes = bytes_under(storage.operand);
  if (bytes == 0) return storage;
  const Call call("zeros", where.device, static_cast<std::int64_t>(bytes));
  if (checking() && where.stride != 0) {  // the padding is a guard
    const StoredLines lines = stored_lines(storage.operand, where.layout);
    const Buffer zeros = call.scratch(shape.bytes());
    call.zero(zeros.data(), shape.bytes());
    call.backend().copy({storage.operand.data, zeros.data(), lines.length, lines.count, lines.pitch, lines.length},
                        call.stream());
  } else {
    call.zero(storage.operand.data, bytes);
  }
  return storage;
}

Storage allocate_scratch(const Operand& shape, Device device, Layout layout) {
  require_valid_shape("allocate", shape);
  Buffer buffer = Buffer::scratch(shape.bytes(), device);
  Operand operand = laid_out(wrap(shape, buffer.data(), device), layout);
  operand.block = buffer.block();
  return {operand, std::move(buffer)};
}

Placement placement_of(const Operand& a) {
  // An owner of one column has strides (1, 1) by rows and (1, rows) by columns, and one of one row likewise.
  const std::int64_t down = std::abs(a.row_stride());
  const std::int64_t across = std::abs(a.col_stride());
  const bool by_columns = a.rank > 1 && down != 0 && down < across;
  return {.device = a.device, .memory = a.memory, .layout = by_columns ? Layout::col_major : Layout::row_major};
}

void prefetch(const Operand& a, Device target) {
  if (a.memory != Memory::managed || a.device.is_cpu() || a.empty()) return;
  if (target.is_gpu() && target.kind() != a.device.kind()) {
    fail<DeviceError>("prefetch: memory of {} cannot move to {}", a.device.name(), target.name());
  }
  std::int64_t low = 0, high = 0;
  for (int axis = 0; axis < 3; ++axis) (a.strides[axis] < 0 ? low : high) += (a.shape[axis] - 1) * a.strides[axis];
  const Call call("prefetch", a.device, a.bytes());
  if (call.is_recorded()) return;  // a graph has no place for the hint
  call.backend().prefetch(static_cast<char*>(a.data) + low * a.element_size, (high - low + 1) * a.element_size, target,
                          call.stream());
}

void open_span(const Operand& a, bool on_host) {
  if (a.data == nullptr) return;
  const bool reachable = a.device.is_cpu() ? on_host : !on_host || a.memory != Memory::device;
  if (!reachable) {
    fail<DeviceError>("span: this array is on {}, out of reach of {}; copy it with to()", a.device.name(),
                      on_host ? "the host" : "a GPU kernel");
  }
  if (on_host && a.device.is_gpu()) Call("span", a.device).wait();
}

}  // namespace gable::detail
