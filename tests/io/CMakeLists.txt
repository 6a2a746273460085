gable_add_suite(io)
