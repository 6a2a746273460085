gable_add_suite(traversal EMULATED)
