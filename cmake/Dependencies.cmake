# Finds the compiler and the libraries that gpuvet is built on, and lists the libraries in
# gpuvet_dependencies. What is missing is named all at once, as a command to run.

macro(gpuvet_lacks debian_package fedora_package)
  string(APPEND missing_on_debian " ${debian_package}")
  string(APPEND missing_on_fedora " ${fedora_package}")
endmacro()

macro(gpuvet_look_for module debian_package fedora_package)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(${module} QUIET IMPORTED_TARGET GLOBAL ${module})
  endif()
  if(NOT ${module}_FOUND)
    gpuvet_lacks(${debian_package} ${fedora_package})
  endif()
endmacro()

function(gpuvet_stop_if_lacking)
  if(missing_on_debian)
    message(FATAL_ERROR "Building gpuvet needs packages that are missing. Install them with\n"
                        "  Debian, Ubuntu:  apt install${missing_on_debian}\n"
                        "  Fedora, RHEL:    dnf install${missing_on_fedora}\n"
                        "The released wheel and tarball need none of them.")
  endif()
endfunction()

function(gpuvet_require module debian_package fedora_package)
  gpuvet_look_for(${module} ${debian_package} ${fedora_package})
  gpuvet_stop_if_lacking()
endfunction()

# pip sets CC and CXX to the compilers that built Python, whether or not they are installed.
function(gpuvet_find_compiler result variable usual_name)
  set(command ${usual_name})
  if(NOT "$ENV{${variable}}" STREQUAL "")
    set(command "$ENV{${variable}}")
  endif()
  get_filename_component(program "${command}" PROGRAM PROGRAM_ARGS options)
  set(${result} "${program}" PARENT_SCOPE)
endfunction()

gpuvet_find_compiler(c_compiler CC cc)
gpuvet_find_compiler(cxx_compiler CXX c++)
if((c_compiler OR CMAKE_C_COMPILER) AND (cxx_compiler OR CMAKE_CXX_COMPILER))
  enable_language(C)
  enable_language(CXX)
  find_package(Threads REQUIRED)
  # The demangler and toml++ need a little of libstdc++. That is linked in, since loading the
  # shared library would slow every start.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.a
                  OUTPUT_VARIABLE cxx_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(NOT IS_ABSOLUTE "${cxx_runtime}")
  gpuvet_lacks(g++ "gcc-c++ libstdc++-static")
endif()

find_package(PkgConfig QUIET)
if(NOT PKG_CONFIG_FOUND)
  gpuvet_lacks(pkg-config pkgconf-pkg-config)
endif()

gpuvet_look_for(expat libexpat1-dev expat-devel)
gpuvet_look_for(jansson libjansson-dev jansson-devel)
gpuvet_look_for(libarchive libarchive-dev libarchive-devel)
gpuvet_look_for(libisal libisal-dev isa-l-devel)
gpuvet_look_for(liblz4 liblz4-dev lz4-devel)
gpuvet_look_for(liblzma liblzma-dev xz-devel)
# Only its headers are used.
find_path(GPUVET_TOML_INCLUDE toml++/toml.h HINTS ${jansson_INCLUDEDIR})
mark_as_advanced(GPUVET_TOML_INCLUDE)
if(NOT GPUVET_TOML_INCLUDE)
  gpuvet_lacks(libtomlplusplus-dev tomlplusplus-devel)
endif()
gpuvet_look_for(yaml-0.1 libyaml-dev libyaml-devel)
gpuvet_look_for(libzip libzip-dev libzip-devel)
gpuvet_look_for(libzstd libzstd-dev libzstd-devel)
gpuvet_look_for(nettle nettle-dev nettle-devel)
gpuvet_look_for(zlib zlib1g-dev zlib-devel)
gpuvet_stop_if_lacking()

# src/archive/libraries.c opens these two by soname, at the first archive. They stay among the
# dependencies for their headers and run paths, and --as-needed drops the link.
foreach(module libarchive libzip)
  list(GET ${module}_LINK_LIBRARIES 0 ${module}_file)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${${module}_file} OUTPUT_VARIABLE headers ERROR_QUIET)
  if(headers MATCHES "SONAME +([^\n]+)")
    string(TOUPPER GPUVET_${module} name)
    set(${module}_soname ${CMAKE_MATCH_1})
    list(APPEND gpuvet_sonames "${name}=\"${${module}_soname}\"")
  endif()
endforeach()

set(gpuvet_dependencies -Wl,--as-needed
                        PkgConfig::expat PkgConfig::jansson PkgConfig::liblz4 PkgConfig::libzstd
                        PkgConfig::libarchive PkgConfig::libzip PkgConfig::zlib
                        PkgConfig::libisal PkgConfig::liblzma
                        PkgConfig::nettle PkgConfig::yaml-0.1 Threads::Threads ${CMAKE_DL_LIBS}
                        -static-libstdc++ -static-libgcc
                        -Wl,--exclude-libs,libstdc++.a,--gc-sections)

# conda puts GNU libiconv beside these libraries, and its header then hides the C library's.
find_library(GPUVET_ICONV iconv PATHS ${libarchive_LIBRARY_DIRS} NO_DEFAULT_PATH)
mark_as_advanced(GPUVET_ICONV)
if(GPUVET_ICONV)
  list(APPEND gpuvet_dependencies ${GPUVET_ICONV})
endif()
