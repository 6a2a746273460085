# What can be checked of AMD's platform with no card. tests/emulator compiles Gable's own kernels for it.
if(NOT GABLE_HAS_HIP)
  return()
endif()

add_test(NAME hip-without-card COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/without-card $<TARGET_FILE:gable-cli>)
set_tests_properties(hip-without-card PROPERTIES SKIP_RETURN_CODE 77)

find_program(GABLE_HIPCC hipcc HINTS ${GABLE_HIP_INCLUDE_DIR}/../bin)
if(NOT GABLE_HIPCC)
  return()
endif()
set(hipcc ${GABLE_HIPCC} -std=c++20 --offload-arch=gfx90a -O1 -I${PROJECT_SOURCE_DIR}/include -x hip)
add_test(NAME hipcc-example COMMAND ${hipcc} -c ${PROJECT_SOURCE_DIR}/examples/kernel.cu -o kernel.o)

# span.hpp alone: a kernel reads a GPU's span, and cannot read the host's.
list(APPEND hipcc -include hip/hip_runtime.h --cuda-device-only -S -o - ${PROJECT_SOURCE_DIR}/tests/compile/device.cu)
add_test(NAME hipcc-gpu-span COMMAND ${hipcc} -DREAD_ONLY_NUMBER)
add_test(NAME hipcc-host-span COMMAND ${hipcc} -DHOST_SPAN_IN_KERNEL)
set_tests_properties(hipcc-gpu-span PROPERTIES PASS_REGULAR_EXPRESSION global_load_dword)
set_tests_properties(hipcc-host-span PROPERTIES PASS_REGULAR_EXPRESSION "call to __host__ function from __global__")
