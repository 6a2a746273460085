#include <hip/hip_version.h>

#include <functional>
#include <map>

#include "gpu/hip/platform.hpp"
#include "gpu/vendor/runtime.hpp"

// To give HIP a vendor library such as rocBLAS, add a file to this folder that implements Blas or VendorLapack and
// provides it, as gpu/cuda/blas.cpp does. The portable routines then stand in only for the families that are still
// missing.
namespace gable::detail::gpu {
namespace {

/// HIP does not report it. AMD's data-centre cards are gfx908 and later ones of the gfx9 line, but for an APU.
int fp64_ratio_of(std::string_view architecture) {
  return architecture.starts_with("gfx9") && architecture >= "gfx908" && !architecture.starts_with("gfx909") &&
                 !architecture.starts_with("gfx90c")
             ? 2
             : 16;
}

Card hip_card(int index) {
  hipDeviceProp_t properties{};
  check(hipGetDeviceProperties(&properties, index), "hipGetDeviceProperties");
  return {.name = properties.name,
          .architecture = platform::architecture(properties),
          .compute_capability = 0,
          .warp_size = properties.warpSize,
          .multiprocessors = properties.multiProcessorCount,
          .threads_per_multiprocessor = properties.maxThreadsPerMultiProcessor,
          .shared_bytes = platform::shared_bytes(properties),
          .l2_bytes = static_cast<std::size_t>(properties.l2CacheSize),
          .memory_bytes = properties.totalGlobalMem,
          .cooperative = false,  // HIP 5.2 cannot launch a module's kernels so
          .fp64_ratio = fp64_ratio_of(platform::architecture(properties))};
}

void launch_now(Function function, const Grid& grid, const std::byte* arguments, StreamHandle stream) {
  void* parameters[] = {const_cast<std::byte*>(arguments)};
  check(hipModuleLaunchKernel(static_cast<hipFunction_t>(function), static_cast<unsigned>(grid.blocks), 1, 1,
                              grid.threads, 1, 1, static_cast<unsigned>(grid.shared_bytes), native_stream(stream),
                              parameters, nullptr),
        "launch");
}

/// HIP 5.2 runs a module's kernel at once on a stream that is being captured. So before HIP 6, a recording keeps those
/// launches itself, between graphs of whatever else was queued.
constexpr bool captures_launches = HIP_VERSION_MAJOR >= 6;

class HipBackend final : public RuntimeBackend {
 public:
  explicit HipBackend(int index) : RuntimeBackend(DeviceAccess::make(Device::Kind::hip, index), hip_card(index)) {}

  int enter() override {
    const int previous = RuntimeBackend::enter();
    platform::prepare_thread(device().index());
    return previous;
  }

  std::optional<std::uint64_t> capture_id(StreamHandle stream) override {
    hipStreamCaptureStatus status{};
    check(hipStreamIsCapturing(native_stream(stream), &status), "capture");
    if (status != hipStreamCaptureStatusNone)
      fail<DeviceError>("{}: under HIP, Gable cannot join another library's graph", device().name());
    return {};
  }

  void prefetch(const void* data, std::size_t bytes, Device target, StreamHandle stream) override {
    if (!shares_managed_memory()) return;
    check(hipMemPrefetchAsync(data, bytes, target.is_cpu() ? hipCpuDeviceId : target.index(), native_stream(stream)),
          "prefetch");
  }

  void begin_recording(StreamHandle stream) override {
    RuntimeBackend::begin_recording(stream);
    const std::lock_guard lock(steps_mutex_);
    steps_[stream] = {};
  }
  GraphHandle end_recording(StreamHandle stream) override {
    auto steps = std::make_unique<Steps>(take_steps(stream));
    end_capture(stream, *steps);
    return steps.release();
  }
  void abandon_recording(StreamHandle stream) noexcept override {
    RuntimeBackend::abandon_recording(stream);
    take_steps(stream);
  }
  void replay(GraphHandle graph, StreamHandle stream) override {
    for (const auto& step : *static_cast<Steps*>(graph)) step(stream);
  }
  void destroy_graph(GraphHandle graph) noexcept override { delete static_cast<Steps*>(graph); }

  std::string compiler_identity() const override {
    return RuntimeBackend::compiler_identity() + " HIP " + std::to_string(platform::runtime_version());
  }

  // The runtime may read the binary later, when it first needs a kernel.
  Module load(const std::string& binary) override {
    hipModule_t module = nullptr;
    auto kept = std::make_unique<std::string>(binary);
    check(hipModuleLoadData(&module, kept->data()), "load a kernel");
    const std::lock_guard lock(binaries_mutex_);
    binaries_.push_back(std::move(kept));
    return module;
  }

  Function function(Module module, const char* name) override {
    hipFunction_t kernel = nullptr;
    check(hipModuleGetFunction(&kernel, static_cast<hipModule_t>(module), name), name);
    platform::allow_shared_bytes(kernel, card().shared_bytes);
    return kernel;
  }

  void launch(Function function, const Grid& grid, std::span<const std::byte> arguments, StreamHandle stream) override {
    Steps* steps = captures_launches || stream == nullptr ? nullptr : steps_of(stream);
    if (steps == nullptr) return launch_now(function, grid, arguments.data(), stream);
    end_capture(stream, *steps);
    steps->emplace_back([function, grid, kept = std::vector(arguments.begin(), arguments.end())](StreamHandle on) {
      launch_now(function, grid, kept.data(), on);
    });
    RuntimeBackend::begin_recording(stream);
  }

  int occupancy(Function function, int threads, std::size_t shared_bytes) override {
    int blocks = 0;
    check(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, static_cast<hipFunction_t>(function), threads,
                                                             shared_bytes),
          "occupancy");
    return blocks;
  }

 private:
  using Steps = std::vector<std::function<void(StreamHandle)>>;

  /// Null unless the stream is being recorded.
  Steps* steps_of(StreamHandle stream) {
    const std::lock_guard lock(steps_mutex_);
    const auto found = steps_.find(stream);
    return found == steps_.end() ? nullptr : &found->second;
  }

  Steps take_steps(StreamHandle stream) {
    const std::lock_guard lock(steps_mutex_);
    auto node = steps_.extract(stream);
    return node ? std::move(node.mapped()) : Steps();
  }

  void end_capture(StreamHandle stream, Steps& steps) {
    const std::shared_ptr<void> graph(RuntimeBackend::end_recording(stream),
                                      [this](GraphHandle made) { RuntimeBackend::destroy_graph(made); });
    if (graph) steps.emplace_back([this, graph](StreamHandle on) { RuntimeBackend::replay(graph.get(), on); });
  }

  std::mutex steps_mutex_;
  std::map<StreamHandle, Steps> steps_;
  std::mutex binaries_mutex_;
  std::vector<std::unique_ptr<std::string>> binaries_;
};

OpenedDevices open_hip() {
  platform::require_driver();
  return open_devices<HipBackend>();
}

}  // namespace
}  // namespace gable::detail::gpu

extern "C" GABLE_API const gable::detail::Plugin gable_plugin = {GABLE_VERSION, gable::detail::gpu::open_hip};
