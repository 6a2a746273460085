#include "io/file.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace gable::detail::io {
namespace {

double machine_memory() {
  static const double bytes = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  return bytes;
}

/// With `ascii`, other bytes are escaped too, since a file's encoding is unknown.
std::string escaped(std::string_view text, bool ascii) {
  std::string result;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20 || byte == 0x7f || (ascii && byte > 0x7f)) {
      result += fmt::format("\\x{:02x}", byte);
    } else {
      result += c;
    }
  }
  return result;
}

std::string amount(double bytes) {
  constexpr double mebibyte = 1 << 20;
  constexpr double gibibyte = 1 << 30;
  if (bytes < mebibyte) return fmt::format("{} bytes", bytes);
  return bytes < gibibyte ? fmt::format("{:.4g} MiB", bytes / mebibyte) : fmt::format("{:.4g} GiB", bytes / gibibyte);
}

}  // namespace

File::File(std::string_view name, bool lossy, std::optional<std::size_t> max_bytes)
    : name_(escaped(name, false)),
      lossy_(lossy),
      max_bytes_(max_bytes ? std::min(static_cast<double>(*max_bytes), machine_memory()) : machine_memory()) {}

File File::part(std::string_view name) const {
  File inner(name, lossy_, static_cast<std::size_t>(max_bytes_));
  inner.name_ = name_ + ": " + inner.name_;
  return inner;
}

void File::refuse(std::string_view cause) const { throw FileError(fmt::format("{}: {}", name_, cause)); }

void File::fail_system(const char* action) const {
  fail("cannot {}: {}", action, std::generic_category().message(errno));
}

void File::require_memory(double bytes, std::string_view what) const {
  if (bytes <= max_bytes_) return;
  fail("{} would take {} of memory, and the limit is {}", what, amount(bytes), amount(max_bytes_));
}

Storage File::allocate(const Operand& shape) const {
  const double bytes = element_count(shape) * shape.element_size;
  if (bytes > max_bytes_) require_memory(bytes, fmt::format("a {} {} array", dimensions(shape), name_of(shape.type)));
  if (element_count(shape, 1) > 0x1p58) fail("a shape of {} is too large", dimensions(shape));
  return laid_over(shape, Buffer(static_cast<std::size_t>(bytes), Device::cpu()));
}

double element_count(const Operand& shape, std::int64_t least) {
  double count = 1;
  for (const std::int64_t size : shape.shape) count *= static_cast<double>(std::max(size, least));
  return count;
}

std::string dimensions(const Operand& shape) {
  if (shape.rank < 2) return fmt::format("{}", shape.cols());
  if (shape.rank == 2) return fmt::format("{}x{}", shape.rows(), shape.cols());
  return fmt::format("{}x{}x{}", shape.count(), shape.rows(), shape.cols());
}

Storage laid_over(Operand shape, Buffer buffer) {
  shape.data = buffer.data();
  shape.strides[col_axis] = 1;
  shape.strides[row_axis] = shape.cols();
  shape.strides[item_axis] = shape.rows() * shape.cols();
  return {shape, std::move(buffer)};
}

Contents dense_contents(Storage values) {
  const Operand& a = values.operand;
  return {.shape = describe(a.type, a.rank, a.count(), a.rows(), a.cols()), .values = std::move(values)};
}

std::string shown(std::string_view text) {
  constexpr std::size_t longest = 72;
  return fmt::format("'{}{}'", escaped(text.substr(0, longest), true), text.size() > longest ? "..." : "");
}

}  // namespace gable::detail::io
