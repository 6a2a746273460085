find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

gable_add_suite(cli)
target_link_libraries(test-cli PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
add_dependencies(test-cli gable-cli)
