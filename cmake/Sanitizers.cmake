# GABLE_SANITIZE instruments everything with clang's sanitizers. Such a build runs where it was made, so it compiles
# the SIMD code once, and optimises only that.
set(gable_inner_loop_level -O3)
if(NOT GABLE_SANITIZE)
  return()
endif()
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  message(FATAL_ERROR "GABLE_SANITIZE needs clang: set CXX=clang++")
endif()

# The checks for undefined behaviour would treble the time that Highway's templates take to compile.
set(gable_inner_loop_level -O1 -fno-sanitize=alignment,null,object-size,pointer-overflow,vptr)
add_compile_definitions(HWY_COMPILE_ONLY_STATIC)
add_compile_options(-fsanitize=${GABLE_SANITIZE} -fno-sanitize-recover=all -gline-tables-only -Wno-pass-failed)
# The thread sanitizer sees no access wider than 16 bytes.
if(NOT GABLE_SANITIZE STREQUAL thread)
  add_compile_options(-march=native)
endif()
add_link_options(-fsanitize=${GABLE_SANITIZE})
