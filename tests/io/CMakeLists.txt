find_package(ZLIB REQUIRED)

gable_add_suite(io)
target_link_libraries(test-io PRIVATE ZLIB::ZLIB)
