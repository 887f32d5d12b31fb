# Writes the man page and the shells' completion from the commands' own table.

file(GLOB manual_sources CONFIGURE_DEPENDS cli/manual/*.c)
add_executable(generate_manual ${manual_sources})
target_link_libraries(generate_manual PRIVATE gpuvet_commands)

function(gpuvet_generate kind name destination)
  set(path ${PROJECT_BINARY_DIR}/manual/${name})
  add_custom_command(OUTPUT ${path} COMMAND generate_manual ${kind} ${path}
                     DEPENDS generate_manual VERBATIM)
  add_custom_target(manual_${kind} ALL DEPENDS ${path})
  install(FILES ${path} DESTINATION ${destination} COMPONENT data)
endfunction()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/manual)
gpuvet_generate(man gpuvet.1 ${CMAKE_INSTALL_MANDIR}/man1)
gpuvet_generate(bash gpuvet ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
gpuvet_generate(zsh _gpuvet ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
gpuvet_generate(fish gpuvet.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
