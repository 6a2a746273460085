#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <map>
#include <mutex>

#include "block.hpp"
#include "gpu/libraries.hpp"
#include "modules.hpp"
#include "runtime/environment.hpp"
#include "runtime/fail.hpp"
#include "scheduler.hpp"

// A GPU back end that runs the real launch logic and kernels on the host. Work is done before its call returns, so
// streams are only names. The routines that it borrows from the CPU run at once even while a graph is recorded.
namespace gable::emulator {
namespace {

using detail::fail;
using detail::StreamHandle;
namespace gpu = detail::gpu;

// More than this stays untouched, so that a test of 64-bit offsets takes only the pages that it uses.
constexpr std::size_t most_poisoned_bytes = 64 << 20;

gpu::Card emulated_card() {
  const bool wide = detail::environment("GABLE_EMULATOR_WARP") == "64";
  return {.name = "Gable emulator",
          .architecture = wide ? "emulated_64" : "emulated_32",
          .compute_capability = wide ? 0 : 90,
          .warp_size = wide ? 64 : 32,
          .multiprocessors = 3,
          .threads_per_multiprocessor = 1024,
          .shared_bytes = std::size_t{wide ? 64U : 227U} << 10,
          .l2_bytes = 1 << 20,
          .memory_bytes = std::size_t{4} << 30,
          .cooperative = !wide,
          .fp64_ratio = wide ? 32 : 2};
}

class Emulator final : public gpu::GpuBackend {
 public:
  explicit Emulator(int index) : GpuBackend(DeviceAccess::make(Device::Kind::cuda, index), emulated_card()) {}

  void* allocate(std::size_t bytes, Memory /*memory*/) override {
    const std::lock_guard lock(mutex_);
    if (bytes > total_memory() - allocated_) return nullptr;
    auto memory = std::make_unique<GuardedMemory>(bytes, 256);
    void* data = std::memset(memory->data(), poison, std::min(bytes, most_poisoned_bytes));
    allocations_[data] = {std::move(memory), bytes};
    allocated_ += bytes;
    return data;
  }
  void deallocate(void* data, Memory /*memory*/) noexcept override {
    const std::lock_guard lock(mutex_);
    allocated_ -= allocations_.at(data).bytes;
    allocations_.erase(data);
  }

  void copy(const detail::ByteCopy& copy, StreamHandle stream) override {
    if (copy.lines > 1 && std::min(copy.to_pitch, copy.from_pitch) < copy.bytes) {
      fail<DeviceError>("emulator: a copy's pitch is less than its width");
    }
    queue(stream, [=] {
      for (std::size_t line = 0; line < copy.lines; ++line) {
        std::memcpy(static_cast<char*>(copy.to) + line * copy.to_pitch,
                    static_cast<const char*>(copy.from) + line * copy.from_pitch, copy.bytes);
      }
    });
  }
  void set_bytes(void* data, int value, std::size_t bytes, StreamHandle stream) override {
    queue(stream, [=] { std::memset(data, value, bytes); });
  }

  void begin_recording(StreamHandle stream) override {
    const std::lock_guard lock(mutex_);
    recordings_[stream] = {};
  }
  detail::GraphHandle end_recording(StreamHandle stream) override {
    const std::lock_guard lock(mutex_);
    return new Steps(std::move(recordings_.extract(stream).mapped()));
  }
  void abandon_recording(StreamHandle stream) noexcept override { destroy_graph(end_recording(stream)); }
  void replay(detail::GraphHandle graph, StreamHandle /*stream*/) override {
    for (const auto& step : *static_cast<Steps*>(graph)) step();
  }
  void destroy_graph(detail::GraphHandle graph) noexcept override { delete static_cast<Steps*>(graph); }

  StreamHandle create_stream() override { return new char; }
  void destroy_stream(StreamHandle stream) noexcept override { delete static_cast<char*>(stream); }
  StreamHandle priority_stream() override { return this; }
  StreamHandle per_thread_stream() const override {
    static char name;
    return &name;
  }

  std::string compiler_identity() const override { return identity_; }
  std::string compile(const gpu::Source& source) const override { return emulator::compile(source); }
  gpu::Module load(const std::string& binary) override { return emulator::load(binary, record_ / card().architecture); }
  gpu::Function function(gpu::Module module, const char* name) override {
    void* entry = dlsym(module, fmt::format("gable_kernel_{}", name).c_str());
    if (entry == nullptr) fail<DeviceError>("emulator: the module has no kernel {}", name);
    return entry;
  }

  int occupancy(gpu::Function function, int threads, std::size_t shared_bytes) override {
    if (threads < 1 || threads > static_cast<const KernelEntry*>(function)->most_threads) return 0;
    return std::min<int>({card().threads_per_multiprocessor / threads,
                          static_cast<int>(card().shared_bytes / std::max<std::size_t>(shared_bytes, 1)), 4});
  }

  void launch(gpu::Function function, const gpu::Grid& grid, std::span<const std::byte> arguments,
              StreamHandle stream) override {
    const auto& kernel = *static_cast<const KernelEntry*>(function);
    const int resident = occupancy(function, grid.threads, grid.shared_bytes) * card().multiprocessors;
    const std::int64_t most_blocks = grid.cooperative ? resident : gpu::max_blocks;
    if (resident == 0 || grid.blocks < 1 || grid.blocks > most_blocks || kernel.argument_bytes > 4096) {
      fail<DeviceError>(
          "emulator: cannot launch {} with {} blocks (at most {}) of {} threads (at most {}), {} bytes of shared "
          "memory "
          "(at most {}) and {} bytes of arguments",
          kernel.name, grid.blocks, most_blocks, grid.threads, kernel.most_threads, grid.shared_bytes,
          card().shared_bytes, kernel.argument_bytes);
    }
    if (arguments.size() < kernel.argument_bytes) fail<DeviceError>("emulator: {} takes more arguments", kernel.name);
    std::vector<std::max_align_t> copied(kernel.argument_bytes / sizeof(std::max_align_t) + 1);
    std::memcpy(copied.data(), arguments.data(), kernel.argument_bytes);
    queue(stream, [=, this, &kernel] { run_grid(kernel, grid, copied.data(), card().warp_size, resident); });
  }

 private:
  using Steps = std::vector<std::function<void()>>;

  /// Runs `step`, unless the stream is being recorded.
  void queue(StreamHandle stream, std::function<void()> step) {
    std::unique_lock lock(mutex_);
    if (const auto found = recordings_.find(stream); found != recordings_.end()) {
      return found->second.push_back(std::move(step));
    }
    lock.unlock();
    step();
  }

  struct Allocation {
    std::unique_ptr<GuardedMemory> memory;
    std::size_t bytes;
  };

  std::string identity_ = emulator::compiler_identity();
  std::filesystem::path record_ = detail::environment("GABLE_EMULATOR_RECORD");
  std::mutex mutex_;
  std::map<void*, Allocation> allocations_;
  std::map<StreamHandle, Steps> recordings_;
  std::size_t allocated_ = 0;
};

detail::OpenedDevices open() {
  if (detail::environment("GABLE_EMULATOR_RECORD").empty()) fail<DeviceError>("emulator: start it with on-emulator");
  // The CPU's routines stand in for the vendor's libraries, which the wide card, like HIP, does not have.
  const detail::RoutineTable& lent = detail::backend_of(Device::cpu()).routines();
  for (std::size_t slot = 0; slot < lent.size() && emulated_card().compute_capability != 0; ++slot) {
    if (detail::provided_routines[slot] == nullptr) detail::provided_routines[slot] = lent[slot];
  }
  gpu::choose_libraries();
  if (detail::environment("GABLE_EMULATOR_DEVICES") == "2") return {{new Emulator(0), new Emulator(1)}};
  if (detail::environment("GABLE_EMULATOR_DEVICES") == "old,new")
    return {{nullptr, new Emulator(1)}, "card 0 is too old"};
  return {{new Emulator(0)}};
}

}  // namespace
}  // namespace gable::emulator

extern "C" GABLE_API const gable::detail::Plugin gable_plugin = {GABLE_VERSION, gable::emulator::open};
