# The native part of the Python package: the program, and the launcher that finds it.

set(wheel_folder ${PROJECT_BINARY_DIR}/wheel)
add_custom_command(OUTPUT ${wheel_folder}/build_mark.h
                   COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:gpuvet> -DFOLDER=${wheel_folder}
                           -P ${PROJECT_SOURCE_DIR}/cmake/BuildMark.cmake
                   DEPENDS gpuvet cmake/BuildMark.cmake VERBATIM)
add_executable(launcher packaging/launcher.c ${wheel_folder}/build_mark.h)
target_include_directories(launcher PRIVATE ${wheel_folder})

if(SKBUILD)
  install(TARGETS gpuvet DESTINATION gpuvet/bin COMPONENT wheel)
  install(DIRECTORY ${wheel_folder}/mark/ DESTINATION gpuvet/bin COMPONENT wheel)
  install(FILES ${schemas} DESTINATION gpuvet/schemas COMPONENT wheel)
  install(PROGRAMS $<TARGET_FILE:launcher> DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME gpuvet
          COMPONENT wheel)
endif()
