# ./dev check-packages tries the other ways, and both compilers.
add_test(NAME package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check installed ${PROJECT_BINARY_DIR} ${CMAKE_CXX_COMPILER})

# For editors and the linter.
add_library(gable_package_consumer OBJECT EXCLUDE_FROM_ALL consumer/main.cpp)
target_link_libraries(gable_package_consumer PRIVATE Gable::gable)
if(TARGET gable-distributed)
  add_library(gable_package_consumer_distributed OBJECT EXCLUDE_FROM_ALL consumer/distributed.cpp)
  target_link_libraries(gable_package_consumer_distributed PRIVATE Gable::distributed)
endif()
