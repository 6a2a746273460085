#include "gpu/kernel.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>
#include <semaphore>
#include <shared_mutex>
#include <thread>
#include <unordered_map>

#include "gpu/disk_cache.hpp"
#include "gpu/source.hpp"
#include "runtime/fail.hpp"
#include "runtime/rehearsal.hpp"

namespace gable::detail::gpu {
namespace {

struct LoadedModule {
  std::mutex mutex;  ///< held while it compiles, so that other kernels need not wait
  Module module = nullptr;
  bool may_start_early = false;
  std::shared_future<std::string> binary;  ///< if a rehearsal has missed it
};

/// A compilation takes much memory, so no more run at once than there are cores.
std::string compile_on_a_free_core(const GpuBackend& backend, const Source& source) {
  static auto* const cores = new std::counting_semaphore<>(std::max(std::thread::hardware_concurrency(), 1U));
  cores->acquire();
  const std::unique_ptr<std::counting_semaphore<>, void (*)(std::counting_semaphore<>*)> held(
      cores, [](auto* all) { all->release(); });
  return compile_and_cache(backend, source);
}

/// Loads the module, unless a rehearsal goes on without it.
void load(const Call& call, LoadedModule& loaded, const std::function<Source()>& generate) {
  GpuBackend& device = backend(call);
  if (!loaded.binary.valid()) {
    Source source = generate();
    loaded.may_start_early = !includes(source.text, "gpu/kernels/read_only.cuh");
    if (const auto cached = cached_binary(device, source); cached || !Rehearsal::may_run_dry()) {
      loaded.module = device.load(cached ? *cached : compile_and_cache(device, source));
      return;
    }
    loaded.binary = std::async(compile_on_a_free_core, std::cref(device), std::move(source));
  }
  if (Rehearsal::may_run_dry() && loaded.binary.wait_for(std::chrono::seconds(0)) == std::future_status::timeout)
    return Rehearsal::miss(loaded.binary);
  loaded.module = device.load(std::exchange(loaded.binary, {}).get());
}

/// What the process has loaded. A module's key ends with its device, and a function's adds its name to that.
class LoadedKernels {
 public:
  template <class Generate>
  LoadedFunction find(const Call& call, KernelKey& key, const char* entry, const Generate& generate) {
    const std::size_t module_key = key.text().size();
    key.add("", 1);
    key.add(std::string_view(entry));
    const std::string_view function_key = key.text();
    {
      const std::shared_lock lock(mutex_);
      if (const auto found = functions_.find(function_key); found != functions_.end()) return found->second;
    }
    LoadedModule& loaded = module(function_key.substr(0, module_key));
    const std::lock_guard compiling(loaded.mutex);
    if (loaded.module == nullptr) load(call, loaded, generate);
    if (loaded.module == nullptr) return {};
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

void add_device(KernelKey& key, const Call& call) {
  const auto index = static_cast<std::uint8_t>(call.device().index());
  key.add(&index);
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
  KernelKey key;
  key.add(std::string_view(file));
  for (const Parameter& parameter : parameters) {
    key.add(std::string_view(parameter.name));
    key.add(&parameter.value);
  }
  add_device(key, call);
  function_ = loaded_kernels().find(call, key, entry,
                                    [&] { return Source{whole_source(card(call), specialised(file, parameters))}; });
}

Kernel::Kernel(const Call& call, KernelKey& key, const char* entry, const std::function<std::string()>& generate)
    : call_(call) {
  add_device(key, call);
  function_ =
      loaded_kernels().find(call, key, entry, [&] { return Source{whole_source(card(call), generate()), false}; });
}

void Kernel::launch_bytes(Grid grid, std::span<const std::byte> arguments) const {
  if (Rehearsal::is_dry()) return;
  grid.starts_early = function_.may_start_early && !grid.cooperative && !call_.is_recorded();
  backend(call_).launch(function_.handle, grid, arguments, call_.stream());
  call_.check_queued_work();
}

std::int64_t Kernel::resident_blocks(int threads, std::size_t shared_bytes) const {
  if (function_.handle == nullptr) return card(call_).multiprocessors;  // in a dry run
  // Asking the driver takes time, and a loop of calls asks the same again.
  struct Answer {
    Function function;
    int threads, blocks;
    std::size_t shared_bytes;
  };
  thread_local Answer last{};
  if (last.function != function_.handle || last.threads != threads || last.shared_bytes != shared_bytes)
    last = {function_.handle, threads, backend(call_).occupancy(function_.handle, threads, shared_bytes), shared_bytes};
  return std::int64_t{card(call_).multiprocessors} * last.blocks;
}

}  // namespace gable::detail::gpu
