# Compiles profiles/*.json into C, so that the command needs no data files and parses none.
# The compiler is built from the library's own reader, whose objects both of them use.

file(GLOB reader_sources CONFIGURE_DEPENDS src/base/*.c)
list(APPEND reader_sources ${PROJECT_SOURCE_DIR}/src/profiles/fields.c
                           ${PROJECT_SOURCE_DIR}/src/profiles/read.c)
list(REMOVE_ITEM library_sources ${reader_sources})
add_library(profile_reader OBJECT ${reader_sources})
target_include_directories(profile_reader PUBLIC src)
target_link_libraries(profile_reader PUBLIC ${gpuvet_dependencies})
add_executable(compile_profiles src/profiles/compiler/main.c)
target_link_libraries(compile_profiles PRIVATE profile_reader)
set_target_properties(compile_profiles PROPERTIES LINKER_LANGUAGE CXX) # for the demangler

set(GPUVET_PROFILE_COMPILER compile_profiles CACHE STRING
    "For a cross build with no emulator: the compile_profiles of a native build")
file(GLOB profile_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/profiles/*.json)
set(profiles_source ${PROJECT_BINARY_DIR}/compiled_profiles.c)
add_custom_command(OUTPUT ${profiles_source}
                   COMMAND ${GPUVET_PROFILE_COMPILER} ${profiles_source} ${profile_files}
                   DEPENDS ${GPUVET_PROFILE_COMPILER} ${profile_files} VERBATIM)
