find_package(GTest REQUIRED)

gable_sources(sources support)
add_library(gable_test_support STATIC ${sources})
target_include_directories(gable_test_support PUBLIC .)
target_link_libraries(gable_test_support PUBLIC Gable::gable GTest::gtest Threads::Threads)

# Further arguments go to the suite.
function(gable_add_emulated_run name suffix warp_size)
  add_test(NAME ${name}-${suffix} COMMAND ${PROJECT_BINARY_DIR}/bin/on-emulator $<TARGET_FILE:test-${name}>
                                          --gtest_brief=1 ${ARGN})
  set_tests_properties(${name}-${suffix} PROPERTIES LABELS emulated ENVIRONMENT GABLE_EMULATOR_WARP=${warp_size}
                                                    FIXTURES_REQUIRED empty_record FIXTURES_SETUP recorded_kernels)
  add_dependencies(test-${name} gable-emulator)
endfunction()

# gable_add_suite(NAME [EMULATED] [WIDE]) builds the current folder into bin/test-NAME, which runs on every device
# present. EMULATED also runs it on the emulated GPU, and WIDE on one that is like AMD's. Suites are not optimised: they
# build three times faster, and their heavy loops are in the support library.
function(gable_add_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 suite "EMULATED;WIDE" "" "")
  gable_sources(sources .)
  add_executable(test-${name} ${sources})
  target_compile_options(test-${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  target_link_libraries(test-${name} PRIVATE gable_test_support)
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
