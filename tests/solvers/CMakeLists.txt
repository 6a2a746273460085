gable_add_suite(solvers EMULATED)
