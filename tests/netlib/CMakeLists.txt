# netlib's CBLAS testers drive Gable through an adapter. They are copied beside bin/, so that the bundle has them.
find_path(GABLE_NETLIB_TESTERS xscblat3 PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/blas REQUIRED
          DOC "The folder of netlib's testers and reference BLAS (Debian's libblas-test)")
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/netlib)
set(files libblas.so.3)
foreach(type s d c z)
  list(APPEND files x${type}cblat1 x${type}cblat2 x${type}cblat3 ${type}in2 ${type}in3)
endforeach()
foreach(file IN LISTS files)
  file(REAL_PATH ${GABLE_NETLIB_TESTERS}/${file} original)
  configure_file(${original} ${PROJECT_BINARY_DIR}/netlib/${file} COPYONLY)
endforeach()

add_library(gable-cblas MODULE adapter/cblas.cpp)
target_compile_options(gable-cblas PRIVATE -O0)
target_link_libraries(gable-cblas PRIVATE Gable::gable)

gable_add_suite(netlib)
add_dependencies(test-netlib gable-cblas)
