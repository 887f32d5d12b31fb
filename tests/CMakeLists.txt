gpuvet_require(cmocka libcmocka-dev libcmocka-devel)

set(GPUVET_PYTHON python3 CACHE STRING "A Python that has pytest")

# The fuzz targets, whose seeds the C tests use too. Only the fuzzer needs clang; see fuzz/run.sh.
add_library(fuzz_targets STATIC fuzz/input.c fuzz/record.c fuzz/targets.c)
target_include_directories(fuzz_targets PUBLIC fuzz PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(fuzz_targets PUBLIC FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures/built/"
                                               SEEDS="${CMAKE_CURRENT_BINARY_DIR}/seeds/"
                                               CASES="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/cases/")
target_link_libraries(fuzz_targets PUBLIC gpuvet_static
                                   PRIVATE PkgConfig::jansson PkgConfig::libarchive PkgConfig::nettle)
if(GPUVET_FUZZ)
  add_executable(fuzzer fuzz/fuzzer.c)
  target_link_libraries(fuzzer PRIVATE fuzz_targets -fsanitize=fuzzer)
endif()
add_test(NAME seeds COMMAND ${GPUVET_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/seeds.py seeds)
set_tests_properties(seeds PROPERTIES FIXTURES_SETUP seeds)

# One program for each file of C tests.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source IN LISTS unit_tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PRIVATE fuzz_targets PkgConfig::cmocka PkgConfig::jansson
                                        Threads::Threads ${CMAKE_DL_LIBS})
  add_test(NAME ${name} COMMAND ${name})
endforeach()
target_compile_definitions(test_profiles PRIVATE PROFILES="${PROJECT_SOURCE_DIR}/profiles/")
set_tests_properties(test_fuzz_cases test_out_of_memory test_shrinking test_threads
                     PROPERTIES FIXTURES_REQUIRED seeds)

# Inner functions, for the tests whose oracles are in Python.
add_executable(probe support/probe.c)
target_include_directories(probe PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(probe PRIVATE gpuvet_static)

# One pytest run for each file of command-line tests, so that they run side by side.
file(GLOB command_tests CONFIGURE_DEPENDS cli/*/test_*.py)
foreach(source IN LISTS command_tests)
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME cli_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND ${GPUVET_PYTHON} -B -m pytest ${source}
                   --basetemp=${CMAKE_CURRENT_BINARY_DIR}/scratch-${name})
  set_tests_properties(cli_${name} PROPERTIES ENVIRONMENT
                       "GPUVET=$<TARGET_FILE:gpuvet>;PYTEST_DISABLE_PLUGIN_AUTOLOAD=1")
  # A file whose tests were all skipped has not passed.
  set_tests_properties(cli_${name} PROPERTIES SKIP_REGULAR_EXPRESSION "^s+ +.100%")
endforeach()

# Both of the driver's libraries, with made-up GPUs.
foreach(library cuda nvidia-ml)
  add_library(mock_${library} SHARED mock/driver.c)
  set_target_properties(mock_${library} PROPERTIES OUTPUT_NAME ${library} VERSION 570.86.15 SOVERSION 1
                        LIBRARY_OUTPUT_DIRECTORY mock C_VISIBILITY_PRESET default)
  target_compile_options(mock_${library} PRIVATE -Wno-missing-prototypes)
  add_dependencies(test_devices mock_${library})
endforeach()
target_compile_definitions(test_devices PRIVATE MOCKS="${CMAKE_CURRENT_BINARY_DIR}/mock/")

# What `./dev test --threads` runs under ThreadSanitizer.
set_tests_properties(test_threads test_api test_devices PROPERTIES LABELS threads)

# What CI runs under ASan and UBSan: the tests that give damaged input to each reader. All the tests
# take seven minutes there.
set_property(TEST test_api test_fuzz_cases test_out_of_memory test_shrinking test_toml
                  cli_test_archive_damage cli_test_bad_input cli_test_cluster_images
                  cli_test_compiler_bytes cli_test_damaged_code cli_test_locks cli_test_offload
                  cli_test_pasted cli_test_python_outline cli_test_windows
             APPEND PROPERTY LABELS readers)
