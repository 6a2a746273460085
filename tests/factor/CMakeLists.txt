gable_add_suite(factor EMULATED)

if(GABLE_BUILD_EXAMPLES)
  add_test(NAME example-kalman COMMAND example-kalman 20000)
endif()
