# The auditor of `gpuvet run`. src/trace/install.c embeds it, with the Python part, so that the
# command needs no files beside it.
#
# It takes none of the build's flags: it has no C library, so sanitizers, stack protectors and
# fortified calls cannot work in it. Its two segments make each traced start cheaper than four.
file(GLOB tracer_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tracer/*.c)
file(GLOB tracer_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tracer/*.h
     ${PROJECT_SOURCE_DIR}/tracer/*.py ${PROJECT_SOURCE_DIR}/src/trace/events.h)
set(auditor ${PROJECT_BINARY_DIR}/auditor.so)
separate_arguments(compiler_words UNIX_COMMAND "${CMAKE_C_COMPILER_ARG1}")
add_custom_command(OUTPUT ${auditor}
                   COMMAND ${CMAKE_C_COMPILER} ${compiler_words} -std=gnu11 -Os -D_GNU_SOURCE -Wall
                           -Wextra -Wconversion $<$<BOOL:${GPUVET_WERROR}>:-Werror> -fPIC
                           -ffreestanding -fno-stack-protector -U_FORTIFY_SOURCE
                           -fvisibility=hidden -fno-asynchronous-unwind-tables -shared -nostdlib -s
                           -Wl,-z,defs,-z,norelro,-z,noseparate-code,-z,noexecstack
                           -o ${auditor} ${tracer_sources}
                   DEPENDS ${tracer_sources} ${tracer_files} COMMAND_EXPAND_LISTS VERBATIM)
set_source_files_properties(src/trace/install.c PROPERTIES
                            OBJECT_DEPENDS "${auditor};${tracer_files}"
                            COMPILE_DEFINITIONS
                            "GPUVET_AUDITOR=\"${auditor}\";GPUVET_TRACER=\"${PROJECT_SOURCE_DIR}/tracer\"")
