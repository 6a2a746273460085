# `cpack` makes gable.deb, which needs neither CUDA, HIP nor MPI, and a package for each optional part that was built.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Gable maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

set(CPACK_COMPONENTS_ALL library development command manual)
foreach(component LIBRARY DEVELOPMENT COMMAND MANUAL)
  set(CPACK_COMPONENT_${component}_GROUP core)
endforeach()
set(CPACK_DEBIAN_CORE_PACKAGE_NAME gable)
set(CPACK_DEBIAN_CORE_DESCRIPTION "The library, its headers, its manual and the gable command. Alone, it runs on the CPU.")
set(CPACK_DEBIAN_CORE_PACKAGE_SUGGESTS "gable-cuda, gable-hip, gable-distributed")

# An optional part needs the core of its own version, and any packages named after its description.
macro(gable_add_on component description)
  if(TARGET gable-${component})
    list(APPEND CPACK_COMPONENTS_ALL ${component})
    string(TOUPPER ${component} upper)
    set(CPACK_DEBIAN_${upper}_DESCRIPTION "${description}")
    string(JOIN ", " CPACK_DEBIAN_${upper}_PACKAGE_DEPENDS "gable (= ${PROJECT_VERSION})" ${ARGN})
  endif()
endmacro()

gable_add_on(cuda "The plug-in for NVIDIA cards. It needs the libraries of CUDA ${CUDAToolkit_VERSION_MAJOR}.")
gable_add_on(hip "The plug-in for AMD cards.")
gable_add_on(distributed "Matrices split by rows over MPI, for programs and for the gable command." mpi-default-bin)
# CUDA is often installed without apt, so this is no hard dependency.
set(CPACK_DEBIAN_CUDA_PACKAGE_RECOMMENDS cuda-libraries-${CUDAToolkit_VERSION_MAJOR}-${CUDAToolkit_VERSION_MINOR})
set(CPACK_DEBIAN_DISTRIBUTED_PACKAGE_RECOMMENDS mpi-default-dev)

include(CPack)
