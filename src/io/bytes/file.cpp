#include "io/bytes/file.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace gable::detail::io {
namespace {

// The default limits. Deflate shrinks nothing by more than 1,032 times, and only what hardly varies by 200. The numbers
// of a table can take four times the bytes of its text.
constexpr double least_limit = 512 << 20;
constexpr double most_inflation = 200;
constexpr double most_memory_per_byte = 1000;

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

File::File(std::string_view name, bool lossy, MemoryLimit limit)
    : name_(escaped(name, false)), lossy_(lossy), limit_(limit) {}

File File::to_load(std::string_view name, const LoadOptions& options) {
  if (options.max_bytes) return File(name, options.lossy, {static_cast<double>(*options.max_bytes)});
  File file(name, options.lossy);
  file.stored_ = std::make_shared<std::atomic<std::int64_t>>(0);
  return file;
}

File File::part(std::string_view name) const {
  File inner = *this;
  inner.name_ += ": " + escaped(name, false);
  return inner;
}

File File::limited_to(MemoryLimit limit) const {
  File same = *this;
  same.set_limit(limit);
  return same;
}

File File::to_copy() const {
  File same = limited_to({});
  same.lossy_ = true;
  return same;
}

MemoryLimit File::limit() const { return stored_ ? default_limit(*stored_) : limit_; }

void File::set_limit(MemoryLimit limit) {
  limit_ = limit;
  stored_.reset();
}

void File::note_stored(std::int64_t bytes) const {
  if (stored_ && bytes > *stored_) *stored_ = bytes;
}

void File::refuse(std::string_view cause) const { throw FileError(fmt::format("{}: {}", name_, cause)); }

void File::fail_system(const char* action) const {
  const int code = errno;
  throw SystemFileError(fmt::format("{}: cannot {}: {}", name_, action, std::generic_category().message(code)), code);
}

void File::require_memory(double bytes, std::string_view what) const {
  const MemoryLimit most = limit();
  if (bytes <= std::min(most.bytes, machine_memory())) return;
  if (most.bytes > machine_memory()) {
    fail("{} would take {} of memory, and this machine has {}", what, amount(bytes), amount(machine_memory()));
  }
  fail("{} would take {} of memory, and the limit is {}{}; {} raises it", what, amount(bytes), amount(most.bytes),
       most.is_default ? " for a file of this size" : "", option("max_bytes"));
}

void File::require_inflation(double bytes, std::optional<std::int64_t> from) const {
  if (!stored_) return;
  const double most = std::max(least_limit, most_inflation * static_cast<double>(from.value_or(*stored_)));
  if (bytes <= most) return;
  fail("the data inflates to more than {}, which is the limit for a file of this size; {} raises it", amount(most),
       option("max_bytes"));
}

Storage File::allocate(const Operand& shape) const {
  const double bytes = element_count(shape) * shape.element_size;
  if (bytes > std::min(limit().bytes, machine_memory())) {
    require_memory(bytes, fmt::format("a {} {} array", dimensions(shape), name_of(shape.type)));
  }
  if (element_count(shape, 1) > 0x1p58) fail("a shape of {} is too large", dimensions(shape));
  return laid_over(shape, Buffer(static_cast<std::size_t>(bytes), Device::cpu()));
}

MemoryLimit default_limit(std::int64_t stored) {
  return {std::max(least_limit, most_memory_per_byte * static_cast<double>(stored)), true};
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
