# The installed tree, which can be moved. Its components are library, development, command and manual, and the optional
# cuda, hip and distributed.
include(CMakePackageConfigHelpers)

# It goes up with each release that programs built against the one before could not use.
set(gable_soversion 1)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Gable)
set(manual_dir ${CMAKE_INSTALL_DATAROOTDIR}/doc/gable)
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})

# Gives a library its soname and its exports, and installs it with its CMake targets and its pkg-config file.
function(gable_install_library target)
  cmake_parse_arguments(PARSE_ARGV 1 its "" "EXPORT;RUNTIME;DEVELOPMENT;DESCRIPTION;REQUIRES" "")
  set_target_properties(${target} PROPERTIES VERSION ${gable_soversion}.${PROJECT_VERSION} SOVERSION ${gable_soversion})
  gable_limit_exports(${target} libgable.map)
  install(TARGETS ${target} EXPORT ${its_EXPORT} LIBRARY COMPONENT ${its_RUNTIME} NAMELINK_COMPONENT ${its_DEVELOPMENT}
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${its_EXPORT} NAMESPACE Gable:: DESTINATION ${package_dir} COMPONENT ${its_DEVELOPMENT})
  configure_file(cmake/library.pc.in ${target}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${target}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
          COMPONENT ${its_DEVELOPMENT})
endfunction()

gable_install_library(gable EXPORT GableTargets RUNTIME library DEVELOPMENT development
                      DESCRIPTION ${PROJECT_DESCRIPTION})
install(DIRECTORY include/gable TYPE INCLUDE COMPONENT development PATTERN distributed* EXCLUDE)
write_basic_package_version_file(GableConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/GableConfig.cmake ${PROJECT_BINARY_DIR}/GableConfigVersion.cmake DESTINATION ${package_dir}
        COMPONENT development)
install(DIRECTORY docs examples DESTINATION ${manual_dir} COMPONENT manual)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${manual_dir} COMPONENT manual)

if(TARGET gable-distributed)
  set_target_properties(gable-distributed PROPERTIES EXPORT_NAME distributed)
  gable_install_library(gable-distributed EXPORT GableDistributed RUNTIME distributed DEVELOPMENT distributed
                        DESCRIPTION "Gable's matrices split by rows over MPI" REQUIRES "gable = ${PROJECT_VERSION}")
  install(DIRECTORY include/gable TYPE INCLUDE COMPONENT distributed FILES_MATCHING REGEX "/gable/distributed(/.*)?\\.hpp$")
endif()
