gable_sources(sources runtime runtime/* tuning families expr ops ops/* solvers solvers/* cpu cpu/*)
add_library(gable SHARED ${sources})
add_library(Gable::gable ALIAS gable)
target_compile_features(gable PUBLIC cxx_std_20)
target_compile_definitions(gable PRIVATE GABLE_VERSION="${PROJECT_VERSION}")
target_include_directories(gable PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE .)
target_link_libraries(gable PRIVATE fmt::fmt hwy::hwy hwy::hwy_contrib PkgConfig::OpenBLAS PkgConfig::LAPACKE PkgConfig::SuperLU
                                    gable_orderings Threads::Threads ${CMAKE_DL_LIBS})

# Expressions round after each operation, as on the GPU. The other options let their loops vectorise.
set_source_files_properties(cpu/expression/kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_OPTIONS "${gable_inner_loop_level};-ffp-contract=off;-fopenmp-simd;-fno-math-errno;-fno-trapping-math")
set_source_files_properties(cpu/dense/small.cpp cpu/factor/columns.cpp cpu/ordering/nearest.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_OPTIONS "${gable_inner_loop_level}")

set_source_files_properties(cpu/factor/in_lanes.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_OPTIONS "-fno-math-errno;$<$<CONFIG:Release>:-O2>")

# SuperLU's headers define macros of common names.
set_source_files_properties(solvers/direct/superlu.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_subdirectory(io)
add_subdirectory(gpu)

# This halves clang's time. With g++ it would keep ccache from sharing objects.
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  foreach(target gable gable_gpu)
    target_precompile_headers(${target} PRIVATE <algorithm> <filesystem> <functional> <map> <mutex> <numeric>
                              <unordered_map> runtime/call.hpp runtime/fail.hpp)
  endforeach()
  set_source_files_properties(cpu/expression/kernels.cpp cpu/dense/small.cpp cpu/factor/columns.cpp cpu/factor/in_lanes.cpp
                              cpu/ordering/nearest.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
endif()
