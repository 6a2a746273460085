include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Gable)
install(TARGETS gable EXPORT Gable INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/gable TYPE INCLUDE)
install(EXPORT Gable NAMESPACE Gable:: FILE GableConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(GableConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/GableConfigVersion.cmake DESTINATION ${package_dir})
