# A plug-in that stands in for the CUDA one, in a folder of its own. bin/on-emulator selects it.
set(emulator_dir ${PROJECT_BINARY_DIR}/emulator)
configure_file(on-emulator.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/on-emulator @ONLY)

add_library(gable_emulator_core STATIC block.cpp fiber.cpp modules.cpp scheduler.cpp)
target_compile_definitions(gable_emulator_core PRIVATE GABLE_PRELUDE_DIR="${CMAKE_CURRENT_SOURCE_DIR}/prelude")
target_compile_options(gable_emulator_core PRIVATE -fcf-protection=none) # fibers have no shadow stacks
set_source_files_properties(fiber.cpp PROPERTIES COMPILE_OPTIONS -Wno-attributes SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(gable_emulator_core PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(gable_emulator_core PUBLIC gable fmt::fmt ${CMAKE_DL_LIBS})

add_library(gable-emulator MODULE backend.cpp)
target_link_libraries(gable-emulator PRIVATE gable_gpu gable_emulator_core)
set_target_properties(gable-emulator PROPERTIES OUTPUT_NAME gable-cuda LIBRARY_OUTPUT_DIRECTORY ${emulator_dir})

add_executable(emulator-self-test checks/self_test.cpp)
target_link_libraries(emulator-self-test PRIVATE gable_emulator_core GTest::gmock GTest::gtest_main)
add_test(NAME emulator COMMAND emulator-self-test --gtest_brief=1)

function(gable_add_kernel_check suffix)
  add_executable(compile-kernels${suffix} checks/compile_kernels.cpp)
  target_compile_definitions(compile-kernels${suffix} PRIVATE GABLE_KERNEL_DIR="${PROJECT_SOURCE_DIR}/src/gpu/kernels"
                                                              GABLE_RECORD_DIR="${emulator_dir}/record")
  target_compile_definitions(compile-kernels${suffix} PRIVATE GABLE_TAKES_EVERY_FILE=$<NOT:$<STREQUAL:${suffix},-rocm6>>)
  target_compile_options(compile-kernels${suffix} PRIVATE -O0)
  target_link_libraries(compile-kernels${suffix} PRIVATE gable_emulator_core ${ARGN})
  add_test(NAME kernels-compile${suffix} COMMAND compile-kernels${suffix})
  set_tests_properties(kernels-compile${suffix} PROPERTIES FIXTURES_REQUIRED recorded_kernels)
endfunction()

if(GABLE_HAS_CUDA)
  gable_add_kernel_check("" CUDA::nvrtc CUDA::cudart)
endif()
if(GABLE_HAS_HIP)
  gable_add_kernel_check(-hip gable_hip_amd)
endif()

set(GABLE_ROCM6_DIR "" CACHE PATH "A second ROCm, of release 6, whose compiler the kernels are also checked with")
if(GABLE_ROCM6_DIR)
  add_library(gable_rocm6 INTERFACE IMPORTED)
  target_include_directories(gable_rocm6 INTERFACE ${GABLE_ROCM6_DIR}/include)
  target_compile_definitions(gable_rocm6 INTERFACE GABLE_HIP_PLUGIN __HIP_PLATFORM_AMD__)
  target_link_libraries(gable_rocm6 INTERFACE ${GABLE_ROCM6_DIR}/lib/libhiprtc.so)
  target_link_options(gable_rocm6 INTERFACE LINKER:--allow-shlib-undefined)
  gable_add_kernel_check(-rocm6 gable_rocm6)
endif()

add_test(NAME forget-kernels COMMAND ${CMAKE_COMMAND} -E rm -rf ${emulator_dir}/record)
set_tests_properties(forget-kernels PROPERTIES FIXTURES_SETUP empty_record)
