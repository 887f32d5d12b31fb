cmake_minimum_required(VERSION 3.16)
# The one place that states the version. pyproject.toml and the packages read it from here.
project(gpuvet VERSION 0.1.0 LANGUAGES NONE
        DESCRIPTION "Tell whether GPU software will run on a machine")
include(cmake/Dependencies.cmake)

option(GPUVET_TESTS "Build the tests" OFF)
option(GPUVET_WERROR "Treat compiler warnings as errors" OFF)
set(GPUVET_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON) # for libraries from conda or a cluster's modules

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wno-format-nonliteral
                    -Wno-missing-field-initializers "$<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>"
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
if(GPUVET_WERROR)
  add_compile_options(-Werror)
endif()
if(GPUVET_SANITIZE)
  add_compile_definitions(GPUVET_SANITIZED)
  add_compile_options(-fsanitize=${GPUVET_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${GPUVET_SANITIZE})
endif()

include(GNUInstallDirs)

file(GLOB library_sources CONFIGURE_DEPENDS src/*/*.c src/*/*.cpp)
include(cmake/Profiles.cmake)
include(cmake/Tracer.cmake)
add_library(gpuvet_static STATIC ${library_sources} ${profiles_source} ${auditor}
                                 $<TARGET_OBJECTS:profile_reader>)
target_include_directories(gpuvet_static PUBLIC include PRIVATE src)
target_include_directories(gpuvet_static SYSTEM PRIVATE ${GPUVET_TOML_INCLUDE}
                                                        ${yaml-0.1_INCLUDE_DIRS})
target_compile_definitions(gpuvet_static PRIVATE GPUVET_VERSION="${PROJECT_VERSION}")
set_source_files_properties(src/archive/libraries.c PROPERTIES COMPILE_DEFINITIONS "${gpuvet_sonames}")
file(GLOB catalogue_files catalogue/*)
set_source_files_properties(src/facts/catalogue.c PROPERTIES OBJECT_DEPENDS "${catalogue_files}"
                            COMPILE_DEFINITIONS GPUVET_CATALOGUE="${PROJECT_SOURCE_DIR}/catalogue")
target_link_libraries(gpuvet_static PRIVATE ${gpuvet_dependencies})

# The same objects again, so that nothing is compiled twice.
add_library(gpuvet_shared SHARED $<TARGET_OBJECTS:gpuvet_static> $<TARGET_OBJECTS:profile_reader>)
target_include_directories(gpuvet_shared PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(gpuvet_shared PRIVATE ${gpuvet_dependencies})
target_link_options(gpuvet_shared PRIVATE
                    "LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/libgpuvet.map")
set_target_properties(gpuvet_shared PROPERTIES OUTPUT_NAME gpuvet VERSION ${PROJECT_VERSION}
                                               SOVERSION 0)

# The command carries the library within it, so that it can be copied anywhere.
file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c)
list(FILTER command_sources EXCLUDE REGEX "/main\\.c$")
add_library(gpuvet_commands OBJECT ${command_sources})
target_include_directories(gpuvet_commands PUBLIC cli)
target_link_libraries(gpuvet_commands PUBLIC gpuvet_static)
add_executable(gpuvet cli/main.c)
target_link_libraries(gpuvet PRIVATE gpuvet_commands)

file(GLOB schemas CONFIGURE_DEPENDS schemas/*.json)
include(cmake/Install.cmake)
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  include(cmake/Manual.cmake)
endif()
if(SKBUILD OR GPUVET_TESTS)
  include(cmake/Wheel.cmake)
endif()

if(GPUVET_TESTS)
  enable_testing()
  add_subdirectory(tests)
  # So that warnings and lint reach the example.
  add_executable(verdict examples/library/verdict.c)
  target_link_libraries(verdict PRIVATE gpuvet_shared)
endif()
