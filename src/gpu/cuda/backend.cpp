#include "gpu/backend.hpp"

#include <nvtx3/nvToolsExt.h>

#include <memory>
#include <mutex>

#include "gpu/cuda/compiler.hpp"
#include "gpu/cuda/status.hpp"
#include "gpu/cuda/stream_write.hpp"

namespace gable::detail::gpu {
namespace {

Card card_of(int index) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, index), "cudaGetDeviceProperties");
  const int capability = 10 * properties.major + properties.minor;
  return {.name = properties.name,
          // Hopper's warpgroup products exist only in its own target.
          .architecture = fmt::format("sm_{}{}", capability, capability == 90 ? "a" : ""),
          .compute_capability = capability,
          .warp_size = properties.warpSize,
          .multiprocessors = properties.multiProcessorCount,
          .threads_per_multiprocessor = properties.maxThreadsPerMultiProcessor,
          .shared_bytes = properties.sharedMemPerBlockOptin,
          .l2_bytes = static_cast<std::size_t>(properties.l2CacheSize),
          .memory_bytes = properties.totalGlobalMem};
}

class CudaBackend final : public GpuBackend {
 public:
  explicit CudaBackend(int index) : GpuBackend(DeviceAccess::make(Device::Kind::cuda, index), card_of(index)) {}

  int enter() override {
    int previous = 0;
    check(cudaGetDevice(&previous), "cudaGetDevice");
    if (previous != device().index()) check(cudaSetDevice(device().index()), "cudaSetDevice");
    return previous;
  }
  void leave(int previous) noexcept override {
    if (previous != device().index()) cudaSetDevice(previous);
  }

  void* allocate(std::size_t bytes, Memory memory) override {
    void* data = nullptr;
    if (memory == Memory::managed) {  // which the runtime would grant without limit, and then page without end
      std::size_t free = 0, total = 0;
      check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
      if (bytes > free) return nullptr;
    }
    const cudaError_t status = memory == Memory::device    ? cudaMalloc(&data, bytes)
                               : memory == Memory::managed ? cudaMallocManaged(&data, bytes)
                                                           : cudaHostAlloc(&data, bytes, cudaHostAllocPortable);
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      return nullptr;
    }
    check(status, "allocate");
    return data;
  }

  void deallocate(void* data, Memory memory) noexcept override {
    const std::lock_guard lock(recording_mutex_);
    unwanted_.emplace_back(data, memory);
    free_unwanted();
  }

  void copy(const ByteCopy& copy, StreamHandle stream) override {
    check(copy.lines == 1 ? cudaMemcpyAsync(copy.to, copy.from, copy.bytes, cudaMemcpyDefault, cuda_stream(stream))
                          : cudaMemcpy2DAsync(copy.to, copy.to_pitch, copy.from, copy.from_pitch, copy.bytes,
                                              copy.lines, cudaMemcpyDefault, cuda_stream(stream)),
          "copy");
  }
  void set_bytes(void* data, int value, std::size_t bytes, StreamHandle stream) override {
    if (bytes != 0) check(cudaMemsetAsync(data, value, bytes, cuda_stream(stream)), "cudaMemsetAsync");
  }
  void prefetch(const void* data, std::size_t bytes, Device target, StreamHandle stream) override {
    int pages_on_demand = 0;
    check(cudaDeviceGetAttribute(&pages_on_demand, cudaDevAttrConcurrentManagedAccess, device().index()), "prefetch");
    if (pages_on_demand == 0) return;
    const cudaMemLocation place{target.is_cpu() ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, target.index()};
#if CUDART_VERSION >= 13000
    check(cudaMemPrefetchAsync(data, bytes, place, 0, cuda_stream(stream)), "prefetch");
#else
    check(cudaMemPrefetchAsync_v2(data, bytes, place, 0, cuda_stream(stream)), "prefetch");
#endif
  }

  StreamHandle create_stream() override {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreate");
    return stream;
  }
  void destroy_stream(StreamHandle stream) noexcept override {
    quietly([&] { check(cudaStreamDestroy(cuda_stream(stream)), "cudaStreamDestroy"); });
  }
  StreamHandle per_thread_stream() const override { return cudaStreamPerThread; }

  // A wait holds on to what the event had recorded at the time, so one event serves every call.
  void order(StreamHandle earlier, StreamHandle later) override {
    const std::lock_guard lock(event_mutex_);
    if (event_ == nullptr) check(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming), "cudaEventCreate");
    check(cudaEventRecord(event_, cuda_stream(earlier)), "cudaEventRecord");
    check(cudaStreamWaitEvent(cuda_stream(later), event_), "cudaStreamWaitEvent");
  }
  void wait(StreamHandle stream) override { check(cudaStreamSynchronize(cuda_stream(stream)), "synchronize"); }

  void begin_recording(StreamHandle stream) override {
    const std::lock_guard lock(recording_mutex_);
    check(cudaStreamBeginCapture(cuda_stream(stream), cudaStreamCaptureModeRelaxed), "Graph::record");
    ++recordings_;
  }
  GraphHandle end_recording(StreamHandle stream) override {
    cudaGraphExec_t runnable = nullptr;
    check(cudaGraphInstantiate(&runnable, captured(stream).get()), "Graph::record");
    return runnable;
  }
  void abandon_recording(StreamHandle stream) noexcept override {
    quietly([&] { captured(stream); });
  }
  void replay(GraphHandle graph, StreamHandle stream) override {
    check(cudaGraphLaunch(static_cast<cudaGraphExec_t>(graph), cuda_stream(stream)), "Graph::replay");
  }
  void destroy_graph(GraphHandle graph) noexcept override {
    quietly([&] { check(cudaGraphExecDestroy(static_cast<cudaGraphExec_t>(graph)), "cudaGraphExecDestroy"); });
  }

  void begin_range(const char* name) noexcept override { nvtxRangePushA(name); }
  void end_range() noexcept override { nvtxRangePop(); }

  std::string compiler_identity() const override { return nvrtc_identity(); }
  std::string compile(const Source& source) const override { return nvrtc_compile(card(), source); }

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

  void launch(Function function, const Grid& grid, const void* arguments, StreamHandle stream) override {
    void* parameters[] = {const_cast<void*>(arguments)};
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

 private:
  /// For clean-up, which may come after the device has failed or the runtime has shut down.
  template <class Action>
  void quietly(const Action& action) noexcept {
    try {
      const EnteredDevice entered(*this);
      action();
    } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch)
    }
  }

  std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> captured(StreamHandle stream) {
    const std::lock_guard lock(recording_mutex_);
    cudaGraph_t graph = nullptr;
    const cudaError_t status = cudaStreamEndCapture(cuda_stream(stream), &graph);
    --recordings_;
    check(status, "Graph::record");
    free_unwanted();
    return {graph, cudaGraphDestroy};
  }

  /// Freeing waits for the whole device, which would break any thread's recording, so it is put off until none is.
  void free_unwanted() noexcept {
    for (; recordings_ == 0 && !unwanted_.empty(); unwanted_.pop_back()) {
      quietly([&] {
        const auto [data, memory] = unwanted_.back();
        check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
        check(memory == Memory::pinned ? cudaFreeHost(data) : cudaFree(data), "free");
      });
    }
  }

  std::mutex recording_mutex_;
  int recordings_ = 0;
  std::vector<std::pair<void*, Memory>> unwanted_;
  std::mutex event_mutex_;
  cudaEvent_t event_ = nullptr;
};

std::vector<Backend*> open_cuda() {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) fail<DeviceError>("no NVIDIA driver is installed");
  int count = 0;
  check(cudaGetDeviceCount(&count), "the driver gives no device");
  std::vector<Backend*> backends;
  backends.reserve(count);
  for (int index = 0; index < count; ++index) backends.push_back(new CudaBackend(index));
  return backends;
}

}  // namespace
}  // namespace gable::detail::gpu

extern "C" GABLE_API const gable::detail::Plugin gable_plugin = {GABLE_VERSION, gable::detail::gpu::open_cuda};
