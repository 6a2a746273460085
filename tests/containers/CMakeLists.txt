gable_add_suite(containers EMULATED)
