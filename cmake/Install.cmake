# Installs the command, and the library with all that a build needs to find it.

set_target_properties(gpuvet_shared PROPERTIES EXPORT_NAME gpuvet)
set_target_properties(gpuvet PROPERTIES EXPORT_NAME command)
install(TARGETS gpuvet gpuvet_shared EXPORT gpuvetTargets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES include/gpuvet.h TYPE INCLUDE)
install(FILES ${schemas} DESTINATION ${CMAKE_INSTALL_DATADIR}/gpuvet/schemas COMPONENT data)

# The package for find_package(gpuvet). The build folder serves as one too.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gpuvet)
configure_file(cmake/gpuvetConfig.cmake gpuvetConfig.cmake COPYONLY)
write_basic_package_version_file(gpuvetConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
export(EXPORT gpuvetTargets NAMESPACE gpuvet:: FILE gpuvetTargets.cmake)
install(EXPORT gpuvetTargets NAMESPACE gpuvet:: DESTINATION ${package_folder})
install(FILES cmake/gpuvetConfig.cmake ${PROJECT_BINARY_DIR}/gpuvetConfigVersion.cmake
        DESTINATION ${package_folder})

# Its paths are relative to itself, so that `--prefix` and moving the installed tree both work.
file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/gpuvet.pc.in gpuvet.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/gpuvet.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
