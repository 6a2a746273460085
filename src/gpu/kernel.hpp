#pragma once

#include <bit>
#include <functional>
#include <initializer_list>
#include <string_view>

#include "gpu/backend.hpp"
#include "gpu/kernel_key.hpp"

namespace gable::detail::gpu {

/// What a kernel is specialised for. It becomes `using name = type;` or `constexpr int name = value;`.
struct Parameter {
  Parameter(const char* name, DType type) : name(name), value(static_cast<int>(type)), is_type(true) {}
  Parameter(const char* name, std::int64_t value) : name(name), value(static_cast<int>(value)) {}

  const char* name;
  int value;
  bool is_type = false;
};

inline std::int64_t power_of_two_from(std::int64_t least) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(least)));
}

/// The type's name in kernel source.
const char* kernel_type(DType type);

struct LoadedFunction {
  Function handle;
  bool may_start_early;
};

/// A compiled kernel on one device. Finding one that has been used before takes about 100 ns. In a
/// `Rehearsal` that runs dry, it launches nothing.
class Kernel {
 public:
  /// The function `entry` of `file`, a path under src/gpu/kernels. One compilation serves all of a file's functions.
  Kernel(const Call& call, const char* file, const char* entry, std::initializer_list<Parameter> parameters = {});
  /// The function `entry` of generated source, which may include kernel files and rounds each operation by itself.
  /// `key`, which it adds to, stands for the source, so `generate` is called only the first time.
  Kernel(const Call& call, KernelKey& key, const char* entry, const std::function<std::string()>& generate);

  template <class Arguments>
  void launch(const Grid& grid, const Arguments& arguments) const {
    static_assert(std::is_trivially_copyable_v<Arguments> && sizeof(Arguments) <= 4096);
    launch_bytes(grid, std::as_bytes(std::span(&arguments, 1)));
  }
  void launch_bytes(Grid grid, std::span<const std::byte> arguments) const;

  /// Blocks that the whole card holds at once.
  std::int64_t resident_blocks(int threads, std::size_t shared_bytes = 0) const;

 private:
  const Call& call_;
  LoadedFunction function_;
};

inline constexpr int max_counters = 4096;

/// `count` counters for kernels on the call's stream. They are 0, and a kernel must leave them so.
unsigned* zeroed_counters(const Call& call, int count);

}  // namespace gable::detail::gpu
