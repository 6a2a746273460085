find_package(rapidcheck REQUIRED)

gable_add_suite(property EMULATED)
target_link_libraries(test-property PRIVATE rapidcheck)
set_source_files_properties(values.cpp memory.cpp PROPERTIES COMPILE_OPTIONS -O1)
