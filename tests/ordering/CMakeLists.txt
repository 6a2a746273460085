gable_add_suite(ordering EMULATED WIDE)

if(GABLE_BUILD_EXAMPLES)
  add_test(NAME example-kmeans COMMAND sh -c [[test -e "$GABLE_TEST_DATA/$1" || exit 77 && exec "$0" "$GABLE_TEST_DATA/$1"]]
                                       $<TARGET_FILE:example-kmeans> csv/mnist_5k.csv.gz)
  set_tests_properties(example-kmeans PROPERTIES SKIP_RETURN_CODE 77 PASS_REGULAR_EXPRESSION "commonest digit: [78][0-9]%")
endif()
