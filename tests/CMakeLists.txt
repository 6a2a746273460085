find_package(GTest REQUIRED)

gable_sources(sources support)
add_library(gable_test_support STATIC ${sources})
target_include_directories(gable_test_support PUBLIC .)
target_link_libraries(gable_test_support PUBLIC Gable::gable GTest::gtest Threads::Threads)

# Parsing these headers is over a third of most tests' compilation. A unity build reads them once for each suite anyway.
if(NOT GABLE_UNITY)
  file(CONFIGURE OUTPUT headers.cpp CONTENT "")
  add_executable(gable_test_headers ${CMAKE_CURRENT_BINARY_DIR}/headers.cpp)
  target_compile_options(gable_test_headers PRIVATE -O0)
  target_link_libraries(gable_test_headers PRIVATE gable_test_support)
  target_precompile_headers(gable_test_headers PRIVATE <gable/gable.hpp> <gtest/gtest.h>)
  set_target_properties(gable_test_headers PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()

# Further arguments go to the suite.
function(gable_add_emulated_run name suffix warp_size)
  add_test(NAME ${name}-${suffix} COMMAND ${PROJECT_BINARY_DIR}/bin/on-emulator $<TARGET_FILE:test-${name}>
                                          --gtest_brief=1 ${ARGN})
  set_tests_properties(${name}-${suffix} PROPERTIES LABELS emulated ENVIRONMENT GABLE_EMULATOR_WARP=${warp_size}
                                                    FIXTURES_REQUIRED empty_record FIXTURES_SETUP recorded_kernels)
  add_dependencies(test-${name} gable-emulator)
endfunction()

# gable_add_suite(NAME [EMULATED] [WIDE] [OWN_HEADERS]) builds the current folder into bin/test-NAME, which runs on every
# device present. EMULATED also runs it on the emulated GPU, and WIDE on one that is like AMD's. OWN_HEADERS leaves out
# the precompiled ones. Suites are not optimised: they build three times faster, and their heavy loops are in the
# support library.
function(gable_add_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 suite "EMULATED;WIDE;OWN_HEADERS" "" "")
  gable_sources(sources .)
  add_executable(test-${name} ${sources})
  target_compile_options(test-${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  target_link_libraries(test-${name} PRIVATE gable_test_support)
  if(NOT GABLE_UNITY AND NOT suite_OWN_HEADERS)
    target_precompile_headers(test-${name} REUSE_FROM gable_test_headers)
  endif()
  add_test(NAME ${name} COMMAND test-${name} --gtest_brief=1)
  if(suite_EMULATED)
    gable_add_emulated_run(${name} emulated 32)
  endif()
  if(suite_WIDE)
    gable_add_emulated_run(${name} wide 64)
  endif()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
