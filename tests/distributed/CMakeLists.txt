if(NOT TARGET gable-distributed)
  return()
endif()

gable_add_suite(distributed)
target_link_libraries(test-distributed PRIVATE Gable::distributed)
add_dependencies(test-distributed gable-emulator)

# The manual's blocks, as tests that have a `world` and run in a folder that the ranks share.
include(../docs/Extract.cmake)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/distributed.md)
set(tests "")
extract_tests(${PROJECT_SOURCE_DIR}/docs/distributed.md)
file(CONFIGURE OUTPUT blocks.cpp CONTENT "#include \"distributed/page.hpp\"\n@tests@" @ONLY)
target_sources(test-distributed PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/blocks.cpp)

function(gable_test_on_ranks name ranks)
  add_test(NAME ${name} COMMAND ${PROJECT_SOURCE_DIR}/tools/mpirun -n ${ranks} ${ARGN} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT GABLE_THREADS=1)
endfunction()

foreach(ranks 1 2 3 4)
  gable_test_on_ranks(distributed-${ranks} ${ranks} $<TARGET_FILE:test-distributed>)
endforeach()

# The two ways between GPUs, on the emulated one. Each rank compiles its own kernels, so these run few tests.
set(emulated ${PROJECT_BINARY_DIR}/bin/on-emulator $<TARGET_FILE:test-distributed> --gtest_filter=Carrier.*)
gable_test_on_ranks(distributed-staged-emulated 2 env GABLE_EMULATOR_DEVICES=2 ${emulated})
set(emulated_tests distributed-staged-emulated)
if(GABLE_NCCL_INCLUDE_DIR)
  add_library(gable-nccl-stand-in MODULE stand_in/nccl.cpp)
  set_target_properties(gable-nccl-stand-in PROPERTIES OUTPUT_NAME nccl SUFFIX .so.2 CXX_VISIBILITY_PRESET default
                                                       LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(gable-nccl-stand-in SYSTEM PRIVATE ${GABLE_NCCL_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(gable-nccl-stand-in PRIVATE MPI::MPI_CXX)
  add_dependencies(test-distributed gable-nccl-stand-in)
  gable_test_on_ranks(distributed-nccl-emulated 3 env GABLE_TRANSPORT=nccl LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR} ${emulated})
  set_tests_properties(distributed-nccl-emulated PROPERTIES DEPENDS distributed-staged-emulated)
  list(APPEND emulated_tests distributed-nccl-emulated)
endif()
set_tests_properties(${emulated_tests} PROPERTIES LABELS emulated FIXTURES_REQUIRED empty_record)
