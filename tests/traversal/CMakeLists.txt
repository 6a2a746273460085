gable_add_suite(traversal EMULATED)
target_link_libraries(test-traversal PRIVATE GTest::gmock)
