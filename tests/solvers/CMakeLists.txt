gable_add_suite(solvers EMULATED)

if(GABLE_BUILD_EXAMPLES)
  # The ranks are those of a power iteration in SciPy.
  add_test(NAME example-pagerank COMMAND sh -c [[test -e "$GABLE_TEST_DATA/$1" || exit 77 && exec "$0" "$GABLE_TEST_DATA/$1"]]
                                         $<TARGET_FILE:example-pagerank> mtx/ca-GrQc.mtx)
  set_tests_properties(example-pagerank PROPERTIES SKIP_RETURN_CODE 77 PASS_REGULAR_EXPRESSION
                       "2774 0\\.001442759.*2714 0\\.001340786.*2726 0\\.001305406.*1280 0\\.001070320")
  add_test(NAME example-membrane COMMAND example-membrane)
  set_tests_properties(example-membrane PROPERTIES PASS_REGULAR_EXPRESSION "0\\.373.*2\\.000.*5\\.00.*5\\.00.*8\\.00.*10\\.01.*10\\.01")
endif()
