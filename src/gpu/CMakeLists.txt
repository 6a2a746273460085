# The part of a GPU plug-in that all vendors share: launch logic, and the kernels' text.
file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS kernels/* ../portable/*)
add_custom_command(
  OUTPUT embedded_files.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}/src "-DFILES=${kernel_files}" -DOUTPUT=embedded_files.cpp -P
          ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  DEPENDS ${kernel_files} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  VERBATIM)

find_package(ZLIB REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp */*.cpp)
list(FILTER sources EXCLUDE REGEX "/gpu/(cuda|hip)/[^/]*$")
add_library(gable_gpu OBJECT EXCLUDE_FROM_ALL ${sources} ${CMAKE_CURRENT_BINARY_DIR}/embedded_files.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/embedded_files.cpp PROPERTIES COMPILE_OPTIONS
                                                                                      -Wno-overlength-strings)
target_compile_definitions(gable_gpu PUBLIC GABLE_VERSION="${PROJECT_VERSION}")
target_include_directories(gable_gpu PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(gable_gpu PUBLIC gable fmt::fmt ZLIB::ZLIB Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(gable_gpu INTERFACE LINKER:--no-undefined)

if(GABLE_HAS_CUDA)
  gable_sources(sources cuda)
  add_library(gable-cuda MODULE ${sources})
  target_link_libraries(gable-cuda PRIVATE gable_gpu CUDA::cudart CUDA::nvrtc CUDA::cublas CUDA::cusparse CUDA::cusolver)
  set_target_properties(gable-cuda PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS gable-cuda LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
