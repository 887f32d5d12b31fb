# Finds the libraries that gpuvet is built on, and lists them in gpuvet_dependencies.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

function(gpuvet_require module debian_package fedora_package)
  pkg_check_modules(${module} QUIET IMPORTED_TARGET GLOBAL ${module})
  if(NOT ${module}_FOUND)
    message(FATAL_ERROR "${module} is missing. Install ${debian_package} (Debian, Ubuntu) "
                        "or ${fedora_package} (Fedora, RHEL).")
  endif()
endfunction()

gpuvet_require(expat libexpat1-dev expat-devel)
gpuvet_require(jansson libjansson-dev jansson-devel)
gpuvet_require(libarchive libarchive-dev libarchive-devel)
gpuvet_require(liblz4 liblz4-dev lz4-devel)
gpuvet_require(libzip libzip-dev libzip-devel)
gpuvet_require(libzstd libzstd-dev libzstd-devel)
gpuvet_require(nettle nettle-dev nettle-devel)
gpuvet_require(zlib zlib1g-dev zlib-devel)

# Only the demangler is taken from it, which keeps libstdc++ out of the program.
execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libsupc++.a
                OUTPUT_VARIABLE demangler OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT IS_ABSOLUTE "${demangler}")
  message(FATAL_ERROR "libsupc++.a is missing. Install g++ (Debian, Ubuntu) "
                      "or libstdc++-static (Fedora, RHEL).")
endif()

set(gpuvet_dependencies PkgConfig::expat PkgConfig::jansson PkgConfig::liblz4 PkgConfig::libzstd
                        PkgConfig::libarchive PkgConfig::libzip PkgConfig::zlib
                        PkgConfig::nettle Threads::Threads ${CMAKE_DL_LIBS} ${demangler})
