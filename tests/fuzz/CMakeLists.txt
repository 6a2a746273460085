# ./run builds the fuzzers, with clang and its sanitizers. This target lets editors and the linter see their source.
gable_sources(sources .)
add_library(gable_fuzz_targets OBJECT EXCLUDE_FROM_ALL ${sources})
target_include_directories(gable_fuzz_targets PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
