# A stand-in for users' programs: see common.hpp.
find_package(Eigen3 REQUIRED NO_MODULE)
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)

gable_add_suite(api)
target_link_libraries(test-api PRIVATE Eigen3::Eigen)
target_include_directories(test-api SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})
target_compile_definitions(test-api PRIVATE BUILT_VERSION="${PROJECT_VERSION}")

if(TARGET gable-distributed)
  target_link_libraries(test-api PRIVATE Gable::distributed)
else()
  set_source_files_properties(distributed.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()

# It needs the toolkit's headers but launches nothing, so the host compiler serves, in a fraction of nvcc's time.
if(GABLE_HAS_CUDA)
  target_sources(test-api PRIVATE toolkit.cu)
  set_source_files_properties(toolkit.cu PROPERTIES LANGUAGE CXX SKIP_UNITY_BUILD_INCLUSION ON
                                                    COMPILE_DEFINITIONS THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
  target_include_directories(test-api SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_INCLUDE_DIRS}/cccl)
endif()

find_program(GABLE_CLANG_QUERY clang-query-19)
if(GABLE_CLANG_QUERY AND GABLE_HAS_CUDA AND TARGET gable-distributed AND CMAKE_EXPORT_COMPILE_COMMANDS)
  add_test(NAME api-complete COMMAND python3 ${PROJECT_SOURCE_DIR}/tools/check_api.py ${PROJECT_BINARY_DIR})
endif()
