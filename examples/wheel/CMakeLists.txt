cmake_minimum_required(VERSION 3.18)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
endif()
project(saxpy VERSION 1.0.0 LANGUAGES C CUDA)

find_package(gpuvet REQUIRED)

add_library(saxpy SHARED saxpy.cu)

# An ELF note in the library, and a module for the Python package.
gpuvet_stamp(saxpy)
gpuvet_stamp(saxpy FORMAT python OUTPUT build_info.py)

enable_testing()
gpuvet_add_check(saxpy GPUS A100 H100 "RTX 5090" OPTIONS --strict)

install(TARGETS saxpy DESTINATION saxpy)
install(FILES ${PROJECT_BINARY_DIR}/build_info.py DESTINATION saxpy)
