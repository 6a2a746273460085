pkg_check_modules(Compression REQUIRED zlib libzip)
find_library(GABLE_CSV_LIBRARY csv REQUIRED)
find_path(GABLE_FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)

gable_sources(sources . *)
target_sources(gable PRIVATE ${sources})
target_include_directories(gable SYSTEM PRIVATE ${Compression_INCLUDE_DIRS} ${GABLE_FAST_FLOAT_INCLUDE_DIR})
target_link_libraries(gable PRIVATE ${Compression_LINK_LIBRARIES} ${GABLE_CSV_LIBRARY})
