# A user's own CUDA code beside Gable. The tests are plain C++, since nvcc is slow.
if(GABLE_HAS_CUDA)
  set(CMAKE_CUDA_FLAGS_RELEASE -DNDEBUG) # like the suites, the host's code is not optimised
  gable_add_suite(kernels)
  target_sources(test-kernels PRIVATE launches.cu checked.cu algorithms.cu)
  set_source_files_properties(checked.cu PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_link_libraries(test-kernels PRIVATE CUDA::cudart CUDA::cublas)
endif()
