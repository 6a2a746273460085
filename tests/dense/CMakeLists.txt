gable_add_suite(dense EMULATED WIDE)
