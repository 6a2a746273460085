gable_add_suite(ordering WIDE)
# Only the emulated card with warps of 32 has tensor cores.
gable_add_emulated_run(ordering emulated 32 "--gtest_filter=Nearest*")

if(GABLE_BUILD_EXAMPLES)
  add_test(NAME example-kmeans COMMAND sh -c [[test -e "$GABLE_TEST_DATA/$1" || exit 77 && exec "$0" "$GABLE_TEST_DATA/$1"]]
                                       $<TARGET_FILE:example-kmeans> csv/mnist_5k.csv.gz)
  set_tests_properties(example-kmeans PROPERTIES SKIP_RETURN_CODE 77 PASS_REGULAR_EXPRESSION "commonest digit: [78][0-9]%")
endif()
