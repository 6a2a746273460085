gable_add_suite(factor)
# Each test runs on one emulated card. Only the one with warps of 32 has tensor cores, and launches a crew.
set(on_narrow "LargeLu.*:LargeCholesky.*:Tall.QrAndSvd*:Tall.Dependent*")
gable_add_emulated_run(factor emulated 32 "--gtest_filter=${on_narrow}")
# These sweep over numbers, and reach no other kernel file. They are left to the CPU and to real cards.
set(sweeps "Certified.*:Solve.FindsEvery*:ExtremePivots.FactorsAndBatches*:LeastSquares.*Units:LeastSquares.FindsEqual*")
string(APPEND sweeps ":ComplexSpectra.*:Tall.LeastSquaresIs*:Solve.Draws*:LeastSquares.Shares*:LeastSquares.KeepsSmall*")
gable_add_emulated_run(factor wide 64 "--gtest_filter=-${on_narrow}:${sweeps}")

if(GABLE_BUILD_EXAMPLES)
  add_test(NAME example-align COMMAND example-align 20000)
  add_test(NAME example-kalman COMMAND example-kalman 20000)

  # The variances are NumPy's: numpy.linalg.eigvalsh(numpy.cov(table.T)).
  add_test(NAME example-principal_components
           COMMAND sh -c [[test -e "$GABLE_TEST_DATA/$1" || exit 77 && exec "$0" "$GABLE_TEST_DATA/$1"]]
                   $<TARGET_FILE:example-principal_components> csv/mnist_5k.csv.gz)
  set_tests_properties(example-principal_components PROPERTIES SKIP_RETURN_CODE 77 PASS_REGULAR_EXPRESSION
                       "337853\\.757, 9\\.84%.*248169\\.415,.*213324\\.234,.*186661\\.232,.*164243\\.087,")
endif()
