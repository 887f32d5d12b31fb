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

# pip sets CC to the compiler that built Python, whether or not it is installed.
set(compiler cc)
if(NOT "$ENV{CC}" STREQUAL "")
  set(compiler "$ENV{CC}")
endif()
get_filename_component(compiler "${compiler}" PROGRAM PROGRAM_ARGS compiler_options)
if(compiler OR CMAKE_C_COMPILER)
  enable_language(C)
  find_package(Threads REQUIRED)
  # Only the demangler is taken from it, which keeps libstdc++ out of the program.
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libsupc++.a
                  OUTPUT_VARIABLE demangler OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(NOT IS_ABSOLUTE "${demangler}")
  gpuvet_lacks(g++ "gcc libstdc++-static")
endif()

find_package(PkgConfig QUIET)
if(NOT PKG_CONFIG_FOUND)
  gpuvet_lacks(pkg-config pkgconf-pkg-config)
endif()

gpuvet_look_for(expat libexpat1-dev expat-devel)
gpuvet_look_for(jansson libjansson-dev jansson-devel)
gpuvet_look_for(libarchive libarchive-dev libarchive-devel)
gpuvet_look_for(liblz4 liblz4-dev lz4-devel)
gpuvet_look_for(libzip libzip-dev libzip-devel)
gpuvet_look_for(libzstd libzstd-dev libzstd-devel)
gpuvet_look_for(nettle nettle-dev nettle-devel)
gpuvet_look_for(zlib zlib1g-dev zlib-devel)
gpuvet_stop_if_lacking()

set(gpuvet_dependencies PkgConfig::expat PkgConfig::jansson PkgConfig::liblz4 PkgConfig::libzstd
                        PkgConfig::libarchive PkgConfig::libzip PkgConfig::zlib
                        PkgConfig::nettle Threads::Threads ${CMAKE_DL_LIBS} ${demangler})

# conda puts GNU libiconv beside these libraries, and its header then hides the C library's.
find_library(GPUVET_ICONV iconv PATHS ${libarchive_LIBRARY_DIRS} NO_DEFAULT_PATH)
mark_as_advanced(GPUVET_ICONV)
if(GPUVET_ICONV)
  list(APPEND gpuvet_dependencies ${GPUVET_ICONV})
endif()
