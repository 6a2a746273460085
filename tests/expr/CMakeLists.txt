gable_add_suite(expr EMULATED)
target_link_libraries(test-expr PRIVATE hwy::hwy)
