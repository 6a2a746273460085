# HIP as a library for g++: Gable's kernels are compiled at run time, so the plug-in needs no hipcc.
set(GABLE_HAS_HIP OFF)
set(GABLE_HAS_HIP_ON_NVIDIA OFF)
if(NOT GABLE_HIP)
  return()
endif()

set(rocm $ENV{ROCM_PATH} /opt/rocm)
find_path(GABLE_HIP_INCLUDE_DIR hip/hiprtc.h HINTS ${rocm} PATH_SUFFIXES include)
find_library(GABLE_HIP_LIBRARY amdhip64 HINTS ${rocm} PATH_SUFFIXES lib)
find_library(GABLE_HIPRTC_LIBRARY NAMES hiprtc amdhip64 HINTS ${rocm} PATH_SUFFIXES lib) # apart only in later releases
if(NOT GABLE_HIP_INCLUDE_DIR OR NOT GABLE_HIP_LIBRARY)
  message(STATUS "Gable: HIP was not found, so the HIP back end is left out")
  return()
endif()

set(GABLE_HAS_HIP ON)
add_library(gable_hip_amd INTERFACE IMPORTED)
target_include_directories(gable_hip_amd INTERFACE ${GABLE_HIP_INCLUDE_DIR})
target_compile_definitions(gable_hip_amd INTERFACE GABLE_HIP_PLUGIN __HIP_PLATFORM_AMD__)
target_link_libraries(gable_hip_amd INTERFACE ${GABLE_HIP_LIBRARY} ${GABLE_HIPRTC_LIBRARY})

# HIP's other platform, on which the tests can run the back end with no AMD card. nvidia_platform.hpp mends the
# headers of Debian 12's release.
file(READ ${GABLE_HIP_INCLUDE_DIR}/hip/hip_version.h hip_version)
if(GABLE_HAS_CUDA AND GABLE_BUILD_TESTS AND hip_version MATCHES "HIP_VERSION_MAJOR 5\n#define HIP_VERSION_MINOR 2\n")
  set(GABLE_HAS_HIP_ON_NVIDIA ON)
  add_library(gable_hip_nvidia INTERFACE IMPORTED)
  target_include_directories(gable_hip_nvidia INTERFACE ${GABLE_HIP_INCLUDE_DIR})
  target_compile_definitions(gable_hip_nvidia INTERFACE GABLE_HIP_PLUGIN __HIP_PLATFORM_NVIDIA__)
  target_link_libraries(gable_hip_nvidia INTERFACE CUDA::cudart CUDA::cuda_driver CUDA::nvrtc)
endif()
