#include "gpu/cuda/driver.hpp"

#include <cuda.h>

#include <cstring>
#include <memory>

#include "gpu/cuda/status.hpp"

namespace gable::detail::gpu {
namespace {

/// Looked up through the runtime, since a plug-in linked to the driver would not load without one.
void* driver_function(const char* name, unsigned version = 12000) {
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &function, version, cudaEnableLegacyStream), name);
  return function;
}

CUcontext current_context() {
  static const auto get = reinterpret_cast<decltype(&cuCtxGetCurrent)>(driver_function("cuCtxGetCurrent"));
  CUcontext context = nullptr;
  return get(&context) == CUDA_SUCCESS ? context : nullptr;
}

template <class Word>
bool write_word_with(void* function, void* to, const void* value, StreamHandle stream) {
  Word word = 0;
  std::memcpy(&word, value, sizeof word);
  const auto write = reinterpret_cast<CUresult (*)(CUstream, CUdeviceptr, Word, unsigned)>(function);
  return write != nullptr && write(cuda_stream(stream), reinterpret_cast<CUdeviceptr>(to), word,
                                   CU_STREAM_WRITE_VALUE_DEFAULT) == CUDA_SUCCESS;
}

}  // namespace

bool write_through_stream(void* to, const void* value, std::size_t bytes, StreamHandle stream) {
  // A new thread has no context until its first launch.
  if (current_context() == nullptr) return false;
  // The driver forbids it on managed memory, which a user's own pointer may be whatever Gable was told.
  cudaPointerAttributes memory{};
  check(cudaPointerGetAttributes(&memory, to), "element write");
  if (memory.type != cudaMemoryTypeDevice) return false;
  static void* const write32 = driver_function("cuStreamWriteValue32");
  static void* const write64 = driver_function("cuStreamWriteValue64");
  return bytes == 4 ? write_word_with<cuuint32_t>(write32, to, value, stream)
                    : bytes == 8 && write_word_with<cuuint64_t>(write64, to, value, stream);
}

bool launch_early(Function function, const Grid& grid, void** parameters, StreamHandle stream) {
  static const auto launch = reinterpret_cast<decltype(&cuLaunchKernelEx)>(driver_function("cuLaunchKernelEx"));
  CUlaunchAttribute early{CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION};
  early.value.programmaticStreamSerializationAllowed = 1;
  const auto blocks = static_cast<unsigned>(grid.blocks), threads = static_cast<unsigned>(grid.threads);
  const CUlaunchConfig config{
      blocks, 1, 1, threads, 1, 1, static_cast<unsigned>(grid.shared_bytes), cuda_stream(stream), &early, 1};
  return launch(&config, static_cast<CUfunction>(function), parameters, nullptr) == CUDA_SUCCESS;
}

bool has_context(int device) noexcept try {
  static const auto get_state =
      reinterpret_cast<decltype(&cuDevicePrimaryCtxGetState)>(driver_function("cuDevicePrimaryCtxGetState"));
  unsigned flags = 0;
  int active = 0;
  return get_state(device, &flags, &active) != CUDA_SUCCESS || active != 0;
} catch (const DeviceError&) {
  return true;
}

bool order_after_context(StreamHandle later) {
  constexpr int first_version = 12050;
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "order streams");
  if (driver < first_version) return false;
  static const auto record =
      reinterpret_cast<decltype(&cuCtxRecordEvent)>(driver_function("cuCtxRecordEvent", first_version));
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "order streams");
  const std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> owner(event, cudaEventDestroy);
  const CUresult status = record(current_context(), event);
  if (status != CUDA_SUCCESS) fail<DeviceError>("cuCtxRecordEvent: error {}", static_cast<int>(status));
  check(cudaStreamWaitEvent(cuda_stream(later), event), "order streams");
  return true;
}

}  // namespace gable::detail::gpu
