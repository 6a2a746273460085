gable_add_suite(spans)
