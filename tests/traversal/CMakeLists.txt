gable_add_suite(traversal WIDE)
target_link_libraries(test-traversal PRIVATE GTest::gmock)
