# Another project. It fetches Gable if REPOSITORY is set, and otherwise finds it with the given COMPONENTS.
cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES CXX)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(Gable GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(Gable)
else()
  find_package(Gable 0.2 REQUIRED COMPONENTS ${COMPONENTS})
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE Gable::gable)

if(distributed IN_LIST COMPONENTS)
  add_executable(consumer-distributed distributed.cpp)
  target_link_libraries(consumer-distributed PRIVATE Gable::distributed)
endif()
