gable_add_suite(dense WIDE)
# Only the emulated card with warps of 32 has tensor cores.
gable_add_emulated_run(dense emulated 32 "--gtest_filter=Split.*:Tf32.*:Halves.*:TallGram.*:Syrk.*")
# OpenBLAS's threads spin, so that long products take twenty times as long beside another test.
set_tests_properties(dense PROPERTIES PROCESSORS 2)
