gable_add_suite(runtime EMULATED)
target_include_directories(test-runtime PRIVATE ${PROJECT_SOURCE_DIR}/src)
