cmake_minimum_required(VERSION 3.18)
project(verdict LANGUAGES C)

find_package(gpuvet 0.1 REQUIRED)
add_executable(verdict verdict.c)
target_link_libraries(verdict PRIVATE gpuvet::gpuvet)
