#pragma once

#include <gable/detail/io.hpp>
#include <gable/error.hpp>

#include <fmt/core.h>

#include <atomic>
#include <bit>
#include <memory>

namespace gable::detail::io {

static_assert(std::endian::native == std::endian::little, "the binary formats are written for little-endian hosts");

/// The file that is being read or written: its name for messages, and what is allowed on its behalf.
class File {
 public:
  explicit File(std::string_view name, bool lossy = false, MemoryLimit limit = {});
  /// With the limit of `options.max_bytes`, or else the default one, which grows with `note_stored`.
  static File to_load(std::string_view name, const LoadOptions& options);

  /// A member or an entry of this file.
  File part(std::string_view name) const;

  /// The same file, under another limit.
  File limited_to(MemoryLimit limit) const;
  /// The same file, to be gone through while its bytes are copied: no limit holds, and no number is out of range.
  File to_copy() const;

  bool lossy() const { return lossy_; }
  MemoryLimit limit() const;
  void set_limit(MemoryLimit limit);
  /// Records that the file has at least so many bytes as it is stored, before any inflating.
  void note_stored(std::int64_t bytes) const;

  template <class... Args>
  [[noreturn, gnu::cold]] void fail(fmt::format_string<const Args&...> cause, const Args&... args) const {
    refuse(fmt::vformat(cause, fmt::make_format_args(args...)));
  }
  /// Fails with the cause that `errno` holds.
  [[noreturn]] void fail_system(const char* action) const;

  /// Fails if `bytes`, a double so that a header's product cannot overflow, is past the limit or the machine's memory.
  void require_memory(double bytes, std::string_view what) const;
  /// Fails if the default limit holds, and the file is too small to inflate to so many bytes.
  /// With `from`, they have come of only so many of its bytes.
  void require_inflation(double bytes, std::optional<std::int64_t> from = {}) const;
  /// Uninitialized, contiguous host memory.
  Storage allocate(const Operand& shape) const;
  Storage allocate_list(DType type, std::int64_t count) const { return allocate(describe(type, 1, 1, 1, count)); }

 private:
  [[noreturn]] void refuse(std::string_view cause) const;

  std::string name_;
  bool lossy_;
  MemoryLimit limit_;
  /// Under the default limit, the bytes that are known to be stored. All parts of a file share them.
  std::shared_ptr<std::atomic<std::int64_t>> stored_;
};

/// For a file of so many bytes.
MemoryLimit default_limit(std::int64_t stored);

/// The elements of `shape`, with no overflow. An empty axis counts as `least`.
double element_count(const Operand& shape, std::int64_t least = 0);
/// "3x4", or "5" for a vector.
std::string dimensions(const Operand& shape);
/// `shape` laid over a host buffer, row by row.
Storage laid_over(Operand shape, Buffer buffer);
Contents dense_contents(Storage values);

/// An option as the caller's language spells it, for a message.
std::string option(std::string_view name, std::string_view value = {});

/// Text from a file, quoted, shortened, and safe for a terminal.
std::string shown(std::string_view text);

template <class T>
T* data_of(const Storage& storage) {
  return static_cast<T*>(storage.operand.data);
}

/// Where a view lies in its text, which need not end in a NUL.
constexpr const char* start_of(std::string_view text) { return text.data(); }

inline std::string_view bytes_of(const Storage& storage) {
  return {data_of<const char>(storage), static_cast<std::size_t>(storage.operand.bytes())};
}

}  // namespace gable::detail::io
