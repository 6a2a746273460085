#include "gpu/cuda/stream_write.hpp"

#include <cuda.h>

#include <cstring>

#include "gpu/cuda/status.hpp"

namespace gable::detail::gpu {
namespace {

/// Looked up through the runtime, since a plug-in linked to the driver would not load without one.
void* driver_function(const char* name) {
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableLegacyStream), name);
  return function;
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
  static const auto current_context = reinterpret_cast<decltype(&cuCtxGetCurrent)>(driver_function("cuCtxGetCurrent"));
  if (CUcontext context = nullptr; current_context(&context) != CUDA_SUCCESS || context == nullptr) return false;
  // The driver forbids it on managed memory, which a user's own pointer may be whatever Gable was told.
  cudaPointerAttributes memory{};
  check(cudaPointerGetAttributes(&memory, to), "element write");
  if (memory.type != cudaMemoryTypeDevice) return false;
  static void* const write32 = driver_function("cuStreamWriteValue32");
  static void* const write64 = driver_function("cuStreamWriteValue64");
  return bytes == 4 ? write_word_with<cuuint32_t>(write32, to, value, stream)
                    : bytes == 8 && write_word_with<cuuint64_t>(write64, to, value, stream);
}

}  // namespace gable::detail::gpu
