# The Python package. pip builds it through the root folder. tools/python-module builds this folder alone, against the
# GABLE_LIBRARY of an earlier build.
cmake_minimum_required(VERSION 3.25)
if(NOT TARGET Gable::gable)
  file(STRINGS ../CMakeLists.txt root_project REGEX "^project\\(")
  string(REGEX MATCH "[0-9.]+" version "${root_project}")
  project(GablePython VERSION ${version} LANGUAGES CXX)
  add_library(Gable::gable SHARED IMPORTED)
  set_target_properties(Gable::gable PROPERTIES IMPORTED_LOCATION ${GABLE_LIBRARY} INTERFACE_COMPILE_FEATURES cxx_std_20
                                                INTERFACE_INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/../include)
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_hint
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED HINTS ${nanobind_hint})

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN gable ${sources})
target_link_libraries(_core PRIVATE Gable::gable)
target_compile_definitions(_core PRIVATE GABLE_VERSION="${PROJECT_VERSION}")
# nanobind's own sources are not held to Gable's warnings.
target_compile_options(nanobind-static PRIVATE -w)
# Its files spend most of their time in the same headers.
set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN/lib UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
install(TARGETS _core DESTINATION gable COMPONENT python)

if(SKBUILD)
  # A wheel holds no links, so the library is one file, under its soname.
  set_target_properties(gable PROPERTIES VERSION ${gable_soversion})
  set_target_properties(gable gable-cli PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
  install(TARGETS gable gable-cli RUNTIME DESTINATION gable/bin COMPONENT python
          LIBRARY DESTINATION gable/lib COMPONENT python NAMELINK_SKIP)
  # pip's nvidia-* wheels lie beside this package: in one folder since CUDA 13, and in one for each library before.
  if(TARGET gable-cuda)
    set(wheels cu${CUDAToolkit_VERSION_MAJOR} cuda_nvrtc cublas cusparse cusolver nvjitlink)
    list(TRANSFORM wheels REPLACE ".+" "$ORIGIN/../../nvidia/\\0/lib")
    set_property(TARGET gable-cuda APPEND PROPERTY INSTALL_RPATH ${wheels})
  endif()
  foreach(plugin gable-cuda gable-hip)
    if(TARGET ${plugin})
      install(TARGETS ${plugin} DESTINATION gable/lib COMPONENT python)
    endif()
  endforeach()
endif()
