#include "gpu/kernel.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>

#include "gpu/disk_cache.hpp"
#include "gpu/source.hpp"
#include "runtime/fail.hpp"

namespace gable::detail::gpu {
namespace {

struct LoadedModule {
  std::mutex mutex;  ///< held while it compiles, so that other kernels need not wait
  Module module = nullptr;
  bool may_start_early = false;
};

/// What the process has loaded. A module's key starts with its device, and a function's adds its name to that.
class LoadedKernels {
 public:
  template <class Generate>
  LoadedFunction find(const Call& call, fmt::memory_buffer& key, const char* entry, const Generate& generate) {
    const std::size_t module_key = key.size();
    key.push_back('\0');
    key.append(std::string_view(entry));
    const std::string_view function_key(key.data(), key.size());
    {
      const std::shared_lock lock(mutex_);
      if (const auto found = functions_.find(function_key); found != functions_.end()) return found->second;
    }
    LoadedModule& loaded = module(function_key.substr(0, module_key));
    const std::lock_guard compiling(loaded.mutex);
    if (loaded.module == nullptr) {
      const Source source = generate();
      loaded.may_start_early = !includes(source.text, "gpu/kernels/read_only.cuh");
      loaded.module = backend(call).load(binary_of(backend(call), source));
    }
    const LoadedFunction function{backend(call).function(loaded.module, entry), loaded.may_start_early};
    const std::lock_guard lock(mutex_);
    return functions_.emplace(function_key, function).first->second;
  }

 private:
  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  LoadedModule& module(std::string_view key) {
    const std::lock_guard lock(mutex_);
    return modules_[std::string(key)];
  }

  std::shared_mutex mutex_;
  std::unordered_map<std::string, LoadedFunction, TextHash, std::equal_to<>> functions_;
  std::map<std::string, LoadedModule> modules_;
};

LoadedKernels& loaded_kernels() {
  static auto* kernels = new LoadedKernels;
  return *kernels;
}

void start_key(fmt::memory_buffer& key, const Call& call, std::string_view name) {
  key.push_back(static_cast<char>(call.device().index()));
  key.append(name);
}

std::string specialised(const char* file, std::initializer_list<Parameter> parameters) {
  std::string text = "#include \"portable/numbers.hpp\"\nnamespace gable::detail::gpu {\n";
  for (const auto& [name, value, is_type] : parameters) {
    text += is_type ? fmt::format("using {} = {};\n", name, kernel_type(static_cast<DType>(value)))
                    : fmt::format("constexpr int {} = {};\n", name, value);
  }
  return text + fmt::format("}}\n#include \"gpu/kernels/{}\"\n", file);
}

}  // namespace

const char* kernel_type(DType type) {
  if (!is_computable(type)) fail<ArgumentError>("kernels do not compute with {}", name_of(type));
  static constexpr const char* names[] = {"bool",      "int32_t",    "int64_t", "float",   "double",
                                          "complex64", "complex128", "half",    "bfloat16"};
  return names[static_cast<int>(type)];
}

Kernel::Kernel(const Call& call, const char* file, const char* entry, std::initializer_list<Parameter> parameters)
    : call_(call) {
  fmt::memory_buffer key;
  start_key(key, call, file);
  for (const Parameter& parameter : parameters) {
    key.append(std::string_view(parameter.name));
    key.append(std::string_view(reinterpret_cast<const char*>(&parameter.value), sizeof parameter.value));
  }
  function_ = loaded_kernels().find(call, key, entry,
                                    [&] { return Source{whole_source(card(call), specialised(file, parameters))}; });
}

Kernel::Kernel(const Call& call, std::string_view name, const char* entry, const std::function<std::string()>& generate)
    : call_(call) {
  fmt::memory_buffer key;
  start_key(key, call, name);
  function_ =
      loaded_kernels().find(call, key, entry, [&] { return Source{whole_source(card(call), generate()), false}; });
}

void Kernel::launch_bytes(Grid grid, std::span<const std::byte> arguments) const {
  grid.starts_early = function_.may_start_early && !grid.cooperative && !call_.is_recorded();
  backend(call_).launch(function_.handle, grid, arguments, call_.stream());
  call_.check_queued_work();
}

std::int64_t Kernel::resident_blocks(int threads, std::size_t shared_bytes) const {
  return std::int64_t{card(call_).multiprocessors} * backend(call_).occupancy(function_.handle, threads, shared_bytes);
}

}  // namespace gable::detail::gpu
