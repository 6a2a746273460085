gable_add_suite(packed WIDE)
