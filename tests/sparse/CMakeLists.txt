gable_add_suite(sparse EMULATED WIDE)
