find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# The work is the library's. Optimising CLI11 and the JSON library harder would only lengthen the build.
add_compile_options($<$<NOT:$<CONFIG:Debug>>:-O1>)

# What the command has in common with its module for MPI.
gable_sources(sources common)
add_library(gable_command OBJECT ${sources})
target_include_directories(gable_command PUBLIC .)
target_link_libraries(gable_command PUBLIC Gable::gable fmt::fmt nlohmann_json::nlohmann_json)

gable_sources(sources .)
add_executable(gable-cli ${sources})
set_target_properties(gable-cli PROPERTIES OUTPUT_NAME gable)
target_compile_definitions(gable-cli PRIVATE GABLE_VERSION="${PROJECT_VERSION}")
target_link_libraries(gable-cli PRIVATE gable_command CLI11::CLI11 ${CMAKE_DL_LIBS})
install(TARGETS gable-cli COMPONENT command)

# The command loads this only under a launcher, so that it starts, and quickly, where there is no MPI.
if(TARGET gable-distributed)
  gable_sources(sources ranks)
  add_library(gable-command-mpi MODULE ${sources})
  target_link_libraries(gable-command-mpi PRIVATE gable_command Gable::distributed)
  set_target_properties(gable-command-mpi PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS gable-command-mpi LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT distributed)
  add_dependencies(gable-cli gable-command-mpi)
endif()
