#include <nvtx3/nvToolsExt.h>

#include "gpu/cuda/driver.hpp"
#include "gpu/cuda/status.hpp"
#include "gpu/cuda/target.hpp"
#include "gpu/vendor/runtime.hpp"

namespace gable::detail::gpu {
namespace {

std::vector<int> compiler_capabilities() {
  int count = 0;
  check(nvrtcGetNumSupportedArchs(&count));
  std::vector<int> known(count);
  check(nvrtcGetSupportedArchs(known.data()));
  return known;
}

Card card_of(int index) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, index), "cudaGetDeviceProperties");
  const std::vector<int> known = compiler_capabilities();
  const std::optional<CudaTarget> target = target_for(10 * properties.major + properties.minor, known);
  if (!target) {
    fail<DeviceError>(
        "{} has compute capability {}.{}, and the installed NVRTC needs {:.1f}; an older CUDA may take it",
        properties.name, properties.major, properties.minor, std::ranges::min(known) / 10.0);
  }
  int fp64_ratio = 0;
  check(cudaDeviceGetAttribute(&fp64_ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio, index),
        "cudaDeviceGetAttribute");
  return {.name = properties.name,
          .architecture = target->architecture,
          .compute_capability = target->compute_capability,
          .warp_size = properties.warpSize,
          .multiprocessors = properties.multiProcessorCount,
          .threads_per_multiprocessor = properties.maxThreadsPerMultiProcessor,
          .shared_bytes = properties.sharedMemPerBlockOptin,
          .l2_bytes = static_cast<std::size_t>(properties.l2CacheSize),
          .memory_bytes = properties.totalGlobalMem,
          .cooperative = true,
          .fp64_ratio = fp64_ratio};
}

class CudaBackend final : public RuntimeBackend {
 public:
  explicit CudaBackend(int index) : RuntimeBackend(DeviceAccess::make(Device::Kind::cuda, index), card_of(index)) {}

  // Going back would make a context, which takes hundreds of megabytes, on a card that this process has never used.
  void leave(int previous) noexcept override {
    if (previous != device().index() && has_context(previous)) RuntimeBackend::leave(previous);
  }

  void prefetch(const void* data, std::size_t bytes, Device target, StreamHandle stream) override {
    if (!shares_managed_memory()) return;
    const cudaMemLocation place{target.is_cpu() ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, target.index()};
#if CUDART_VERSION >= 13000
    check(cudaMemPrefetchAsync(data, bytes, place, 0, cuda_stream(stream)), "prefetch");
#else
    check(cudaMemPrefetchAsync_v2(data, bytes, place, 0, cuda_stream(stream)), "prefetch");
#endif
  }

  void order_all(StreamHandle later) override {
    check(cudaSetDevice(device().index()), "order streams");  // which gives a new thread its context
    if (!order_after_context(later)) RuntimeBackend::order_all(later);
  }

  std::uint64_t stream_id(StreamHandle stream) override {
    unsigned long long id = 0;
    check(cudaStreamGetId(cuda_stream(stream), &id), "order streams");
    return id;
  }

  std::optional<std::uint64_t> capture_id(StreamHandle stream) override {
    cudaStreamCaptureStatus status{};
    unsigned long long id = 0;
    check(cudaStreamGetCaptureInfo(cuda_stream(stream), &status, &id), "capture");
    return status == cudaStreamCaptureStatusNone ? std::nullopt : std::optional<std::uint64_t>(id);
  }
  void watch_capture(StreamHandle stream, std::atomic<bool>& gone) override {
    cudaStreamCaptureStatus status{};
    cudaGraph_t graph = nullptr;
    cudaUserObject_t watcher = nullptr;
    check(cudaStreamGetCaptureInfo(cuda_stream(stream), &status, nullptr, &graph), "capture");
    const cudaHostFn_t tell = [](void* flag) { *static_cast<std::atomic<bool>*>(flag) = true; };
    check(cudaUserObjectCreate(&watcher, &gone, tell, 1, cudaUserObjectNoDestructorSync), "capture");
    check(cudaGraphRetainUserObject(graph, watcher, 1, cudaGraphUserObjectMove), "capture");
  }
  int join_capture(StreamHandle stream) override {
    RuntimeBackend::join_capture(stream);
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    cudaThreadExchangeStreamCaptureMode(&mode);
    return mode;
  }
  void leave_capture(StreamHandle stream, int joined) noexcept override {
    auto mode = static_cast<cudaStreamCaptureMode>(joined);
    cudaThreadExchangeStreamCaptureMode(&mode);
    RuntimeBackend::leave_capture(stream, joined);
  }

  void begin_range(const char* name) noexcept override { nvtxRangePushA(name); }
  void end_range() noexcept override { nvtxRangePop(); }

  Module load(const std::string& binary) override {
    cudaLibrary_t library = nullptr;
    check(cudaLibraryLoadData(&library, binary.data(), nullptr, nullptr, 0, nullptr, nullptr, 0), "load a kernel");
    return library;
  }

  Function function(Module module, const char* name) override {
    cudaKernel_t kernel = nullptr;
    check(cudaLibraryGetKernel(&kernel, static_cast<cudaLibrary_t>(module), name), name);
    // Without this a launch gets 48 KiB at most.
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, kernel), name);
    const auto room = static_cast<int>(card().shared_bytes - attributes.sharedSizeBytes);
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, room), name);
    return kernel;
  }

  void launch(Function function, const Grid& grid, std::span<const std::byte> arguments, StreamHandle stream) override {
    void* parameters[] = {const_cast<std::byte*>(arguments.data())};
    if (grid.starts_early && card().compute_capability >= 90 && launch_early(function, grid, parameters, stream))
      return;
    const auto launcher = grid.cooperative ? cudaLaunchCooperativeKernel : cudaLaunchKernel;
    check(launcher(function, dim3(static_cast<unsigned>(grid.blocks)), dim3(grid.threads), parameters,
                   grid.shared_bytes, cuda_stream(stream)),
          "launch");
  }

  bool write_word(void* to, const void* value, std::size_t bytes, StreamHandle stream) override {
    return write_through_stream(to, value, bytes, stream);
  }

  int occupancy(Function function, int threads, std::size_t shared_bytes) override {
    int blocks = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, threads, shared_bytes), "occupancy");
    return blocks;
  }
};

OpenedDevices open_cuda() {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) fail<DeviceError>("no NVIDIA driver is installed");
  return open_devices<CudaBackend>();
}

}  // namespace
}  // namespace gable::detail::gpu

extern "C" GABLE_API const gable::detail::Plugin gable_plugin = {GABLE_VERSION, gable::detail::gpu::open_cuda};
