#pragma once

// HIP's NVIDIA platform is a header over CUDA. Debian's predates CUDA 13, so what it uses and CUDA has since removed or
// changed is defined here while it is read. Of these, Gable calls only the prefetch.
#include <cuda.h>
#include <cuda_runtime.h>
#include <nvrtc.h>

#if CUDART_VERSION >= 13000
#define cudaMemPrefetchAsync(data, bytes, device, stream)                                                            \
  cudaMemPrefetchAsync(data, bytes, {(device) < 0 ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device}, 0, \
                       stream)
#define cudaMemAdvise(...) cudaErrorNotSupported
#define cudaLaunchCooperativeKernelMultiDevice(...) cudaErrorNotSupported
#define cudaDevAttrCooperativeMultiDeviceLaunch cudaDevAttrCooperativeLaunch
#undef cuCtxCreate
#define cuCtxCreate(...) CUDA_ERROR_NOT_SUPPORTED

/// With the properties that are gone, as zeros.
struct GableDeviceProperties : cudaDeviceProp {
  int clockRate = 0, memoryClockRate = 0, computeMode = 0, cooperativeMultiDeviceLaunch = 0,
      kernelExecTimeoutEnabled = 0;
};
#define cudaDeviceProp GableDeviceProperties
#endif

#define cudaBindTexture(...) cudaErrorNotSupported
#define cudaBindTexture2D(...) cudaErrorNotSupported
#define cudaGetTextureAlignmentOffset(...) cudaErrorNotSupported

// Machine code, as on AMD, so that the driver has nothing left to compile.
#define nvrtcGetPTX nvrtcGetCUBIN
#define nvrtcGetPTXSize nvrtcGetCUBINSize

#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

// It declares these only for nvcc.
#define hipStreamBeginCapture(...) hipCUDAErrorTohipError(cudaStreamBeginCapture(__VA_ARGS__))
#define hipStreamIsCapturing(...) hipCUDAErrorTohipError(cudaStreamIsCapturing(__VA_ARGS__))
#define hipStreamEndCapture(...) hipCUDAErrorTohipError(cudaStreamEndCapture(__VA_ARGS__))
#define hipGraphGetNodes(...) hipCUDAErrorTohipError(cudaGraphGetNodes(__VA_ARGS__))
#define hipGraphInstantiateWithFlags(...) hipCUDAErrorTohipError(cudaGraphInstantiateWithFlags(__VA_ARGS__))
#define hipGraphLaunch(...) hipCUDAErrorTohipError(cudaGraphLaunch(__VA_ARGS__))
#define hipGraphDestroy(...) hipCUDAErrorTohipError(cudaGraphDestroy(__VA_ARGS__))
#define hipGraphExecDestroy(...) hipCUDAErrorTohipError(cudaGraphExecDestroy(__VA_ARGS__))
