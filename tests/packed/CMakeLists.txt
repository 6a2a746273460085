gable_add_suite(packed EMULATED)
