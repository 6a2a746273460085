# The part of a GPU plug-in that all vendors share: launch logic, and the kernels' text.
file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS kernels/* ../portable/*)
list(APPEND kernel_files ${PROJECT_SOURCE_DIR}/include/gable/half.hpp)
add_custom_command(
  OUTPUT embedded_files.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}/src "-DFILES=${kernel_files}" -DOUTPUT=embedded_files.cpp -P
          ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  DEPENDS ${kernel_files} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  VERBATIM)

find_package(ZLIB REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp */*.cpp)
list(FILTER sources EXCLUDE REGEX "/gpu/(cuda|hip)/[^/]*$")
add_library(gable_gpu OBJECT EXCLUDE_FROM_ALL ${sources} ${CMAKE_CURRENT_BINARY_DIR}/embedded_files.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/embedded_files.cpp PROPERTIES COMPILE_OPTIONS
                                                                                      -Wno-overlength-strings)
target_compile_definitions(gable_gpu PUBLIC GABLE_VERSION="${PROJECT_VERSION}")
target_include_directories(gable_gpu PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(gable_gpu PUBLIC gable fmt::fmt ZLIB::ZLIB Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(gable_gpu INTERFACE LINKER:--no-undefined)

function(gable_add_plugin name folder)
  gable_sources(sources ${folder})
  add_library(${name} MODULE ${sources})
  target_link_libraries(${name} PRIVATE gable_gpu ${ARGN})
endfunction()

if(GABLE_HAS_CUDA)
  # With its own runtime, the plug-in loads whichever release of libcudart another library has brought.
  gable_add_plugin(gable-cuda cuda CUDA::cudart_static CUDA::nvrtc CUDA::cublas CUDA::cusparse CUDA::cusolver)
  gable_install_plugin(cuda)
endif()

if(GABLE_HAS_HIP)
  gable_add_plugin(gable-hip hip gable_hip_amd)
  gable_install_plugin(hip)
endif()

# For tests only, so it lies apart: GABLE_PLUGIN_DIR selects it, and a bundle carries it in place of AMD's.
if(GABLE_HAS_HIP_ON_NVIDIA)
  gable_add_plugin(gable-hip-nvidia hip gable_hip_nvidia)
  set_target_properties(gable-hip-nvidia PROPERTIES OUTPUT_NAME gable-hip LIBRARY_OUTPUT_DIRECTORY
                                                                          ${PROJECT_BINARY_DIR}/hip-nvidia)
endif()
