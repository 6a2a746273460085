# What must not compile, where no concept can tell, and what the compiler must emit. Each case is a branch of a file.
set(flags -std=c++20 -I${PROJECT_SOURCE_DIR}/include)
set(host_compiler ${CMAKE_CXX_COMPILER} ${flags} -fsyntax-only ${CMAKE_CURRENT_SOURCE_DIR}/refused.cc)

# Passes if the command's output matches `pattern`.
function(expect_output case pattern)
  add_test(NAME compile-${case} COMMAND ${ARGN} -D${case})
  set_tests_properties(compile-${case} PROPERTIES PASS_REGULAR_EXPRESSION ${pattern})
endfunction()

expect_output(GPU_ELEMENT_ON_HOST "host code cannot use the elements of a Gpu span" ${host_compiler})
expect_output(GPU_ITERATOR_ON_HOST "host code cannot use the elements of a Gpu span" ${host_compiler})
expect_output(MIXED_TYPES "arrays of different element types do not mix" ${host_compiler})
expect_output(OWNER_OF_STRINGS "hold trivially copyable types" ${host_compiler})
add_test(NAME compile-OPERATIONS_THAT_A_TYPE_LACKS
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/expect-messages ${CMAKE_CURRENT_SOURCE_DIR}/lacking.cc ${CMAKE_CXX_COMPILER}
                 ${flags} -fsyntax-only)

if(GABLE_HAS_CUDA)
  set(nvcc ${CMAKE_CUDA_COMPILER} ${flags} -ptx -o - ${CMAKE_CURRENT_SOURCE_DIR}/device.cu)
  set(nvcc_host_pass ${CMAKE_CUDA_COMPILER} ${flags} -cuda -o host_pass.ii ${CMAKE_CURRENT_SOURCE_DIR}/device.cu)
  expect_output(HOST_SPAN_IN_KERNEL "error: calling a __host__ function" ${nvcc})
  expect_output(GPU_SPAN_IN_HOST_FUNCTION "error: calling a __device__ function" ${nvcc_host_pass})
  expect_output(WRITE_READ_ONLY "error: expression must be a modifiable lvalue" ${nvcc})
  expect_output(READ_ONLY_NUMBER "ld\\.global\\.nc\\.u32" ${nvcc})
  expect_output(READ_ONLY_STRUCT "ld\\.global\\.nc\\.v4\\.u32" ${nvcc})
  expect_output(PLAIN_NUMBER "ld\\.global\\.f32" ${nvcc})
  expect_output(HALF_IN_KERNEL "cvt\\.f32\\.f16.*cvt\\.rn\\.f16\\.f32" ${nvcc})
  set_tests_properties(compile-READ_ONLY_NUMBER compile-READ_ONLY_STRUCT PROPERTIES FAIL_REGULAR_EXPRESSION
                                                                                    "ld\\.global\\.[^n]")
  set_tests_properties(compile-PLAIN_NUMBER PROPERTIES FAIL_REGULAR_EXPRESSION "ld\\.global\\.nc")
endif()
