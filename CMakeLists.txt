cmake_minimum_required(VERSION 3.16)
project(gpuvet VERSION 0.1.0 LANGUAGES C)

option(GPUVET_TESTS "Build the tests" OFF)
option(GPUVET_WERROR "Treat compiler warnings as errors" OFF)
set(GPUVET_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wno-format-nonliteral
                    -Wstrict-prototypes -Wmissing-prototypes -Wno-missing-field-initializers)
if(GPUVET_WERROR)
  add_compile_options(-Werror)
endif()
if(GPUVET_SANITIZE)
  add_compile_definitions(GPUVET_SANITIZED)
  add_compile_options(-fsanitize=${GPUVET_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${GPUVET_SANITIZE})
endif()

include(cmake/Dependencies.cmake)
include(GNUInstallDirs)

file(GLOB library_sources CONFIGURE_DEPENDS src/*/*.c)
add_library(gpuvet_static STATIC ${library_sources})
target_include_directories(gpuvet_static PUBLIC include PRIVATE src)
target_compile_definitions(gpuvet_static PRIVATE GPUVET_VERSION="${PROJECT_VERSION}")
target_link_libraries(gpuvet_static PRIVATE ${gpuvet_dependencies})

# The same objects again, so that nothing is compiled twice.
add_library(gpuvet_shared SHARED $<TARGET_OBJECTS:gpuvet_static>)
target_include_directories(gpuvet_shared PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(gpuvet_shared PRIVATE ${gpuvet_dependencies})
target_link_options(gpuvet_shared PRIVATE
                    "LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/libgpuvet.map")
set_target_properties(gpuvet_shared PROPERTIES OUTPUT_NAME gpuvet VERSION ${PROJECT_VERSION}
                                               SOVERSION 0)

# The command carries the library within it, so that it can be copied anywhere.
file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(gpuvet ${command_sources})
target_link_libraries(gpuvet PRIVATE gpuvet_static)

set_target_properties(gpuvet_shared PROPERTIES EXPORT_NAME gpuvet)
set_target_properties(gpuvet PROPERTIES EXPORT_NAME command)
install(TARGETS gpuvet gpuvet_shared EXPORT gpuvetTargets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES include/gpuvet.h TYPE INCLUDE)

# The package for find_package(gpuvet). The build folder serves as one too.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gpuvet)
configure_file(cmake/gpuvetConfig.cmake gpuvetConfig.cmake COPYONLY)
write_basic_package_version_file(gpuvetConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
export(EXPORT gpuvetTargets NAMESPACE gpuvet:: FILE gpuvetTargets.cmake)
install(EXPORT gpuvetTargets NAMESPACE gpuvet:: DESTINATION ${package_folder})
install(FILES cmake/gpuvetConfig.cmake ${PROJECT_BINARY_DIR}/gpuvetConfigVersion.cmake
        DESTINATION ${package_folder})

if(GPUVET_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
