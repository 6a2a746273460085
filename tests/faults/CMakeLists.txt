gable_add_suite(faults)

# Gable's own BLAS and LAPACK, on the variant that has the most kernels. A capped pool fails at the same places as the
# refusal of each allocation.
gable_add_emulated_run(faults emulated 32 "--gtest_filter=-*SurvivesACappedPool*")
set_property(TEST faults-emulated APPEND PROPERTY ENVIRONMENT GABLE_VENDOR_LIBRARIES=0)

add_test(NAME faults-reach COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/reach ${PROJECT_BINARY_DIR}/bin)
set_tests_properties(faults-reach PROPERTIES LABELS emulated DEPENDS faults-emulated)

add_library(gable-stale MODULE stale/plugin.cpp)
target_include_directories(gable-stale PRIVATE ${PROJECT_SOURCE_DIR}/include)
add_dependencies(test-faults gable-stale)
