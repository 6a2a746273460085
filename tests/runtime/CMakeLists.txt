gable_add_suite(runtime EMULATED)
