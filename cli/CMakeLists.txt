find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

gable_sources(sources .)
add_executable(gable-cli ${sources})
set_target_properties(gable-cli PROPERTIES OUTPUT_NAME gable)
target_compile_definitions(gable-cli PRIVATE GABLE_VERSION="${PROJECT_VERSION}")
# The work is the library's. Optimising CLI11 and the JSON library harder would only lengthen the build.
target_compile_options(gable-cli PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
target_link_libraries(gable-cli PRIVATE Gable::gable CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
install(TARGETS gable-cli COMPONENT command)
