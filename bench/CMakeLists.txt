find_package(benchmark REQUIRED)

gable_sources(sources harness cpu)
add_executable(gable-bench EXCLUDE_FROM_ALL ${sources})
target_include_directories(gable-bench PRIVATE .)
target_link_libraries(gable-bench PRIVATE Gable::gable benchmark::benchmark fmt::fmt PkgConfig::OpenBLAS)
# A peer under the GPL, which only this program links.
find_library(GABLE_CHOLMOD_LIBRARY cholmod REQUIRED)
target_link_libraries(gable-bench PRIVATE ${GABLE_CHOLMOD_LIBRARY} gable_orderings)

if(GABLE_HAS_CUDA)
  file(GLOB sources CONFIGURE_DEPENDS gpu/*.cpp gpu/*.cu)
  target_sources(gable-bench PRIVATE ${sources})
  target_compile_definitions(gable-bench PRIVATE GABLE_BENCH_CUDA)
  # CUB picks its tuning by the card that it is compiled for.
  set_property(TARGET gable-bench APPEND PROPERTY CUDA_ARCHITECTURES 90-real)
  set_source_files_properties(gpu/plain.cu PROPERTIES COMPILE_OPTIONS --extended-lambda)
  target_link_libraries(gable-bench PRIVATE CUDA::cudart CUDA::cublas CUDA::cusparse CUDA::cusolver)
endif()

# Baselines on Eigen, compiled for this very processor. They are a library apart so that the linker prefers the
# portable copy of any inline function that the rest shares with them.
gable_sources(sources eigen)
if(sources)
  find_package(Eigen3 REQUIRED NO_MODULE)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  add_library(gable_bench_eigen STATIC EXCLUDE_FROM_ALL ${sources})
  target_include_directories(gable_bench_eigen PRIVATE .)
  target_compile_options(gable_bench_eigen PRIVATE -O3 -march=native -Wno-maybe-uninitialized -Wno-uninitialized)
  target_link_libraries(gable_bench_eigen PRIVATE Eigen3::Eigen OpenMP::OpenMP_CXX)
  target_link_libraries(gable-bench PRIVATE gable_bench_eigen)
endif()
