find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
list(FILTER sources EXCLUDE REGEX "/tests/(parquet|fuzz)/[^/]*$")
add_executable(clickmill_tests ${sources})

# A GPU's stand-in. The tests link it, and the program loads it in place of the CUDA module.
add_library(stand_in SHARED cuda/stand_in/stand_in.cpp)
target_link_libraries(stand_in PRIVATE project_options)
target_compile_options(stand_in PRIVATE -O2)

add_library(slow_disk MODULE support/preload/slow_disk.cpp)

add_dependencies(clickmill_tests clickmill slow_disk)
target_link_libraries(clickmill_tests PRIVATE launch scheduler worker reference stand_in
                                              GTest::gmock GTest::gtest_main
                                              nlohmann_json::nlohmann_json)
set(paths CLICKMILL_PROGRAM="$<TARGET_FILE:clickmill>" CLICKMILL_SOURCE="${PROJECT_SOURCE_DIR}"
          CLICKMILL_MPIRUN="${MPIEXEC_EXECUTABLE}")
target_compile_definitions(clickmill_tests PRIVATE ${paths}
                           CLICKMILL_STAND_IN="$<TARGET_FILE:stand_in>"
                           CLICKMILL_SLOW_DISK="$<TARGET_FILE:slow_disk>")
# A benchmark's, which borrows the simulated hosts.
add_executable(on_hosts EXCLUDE_FROM_ALL ../bench/on_hosts.cpp support/packet_router.cpp
                        support/process.cpp support/files.cpp support/virtual_hosts.cpp)
target_link_libraries(on_hosts PRIVATE base GTest::gmock)
target_compile_definitions(on_hosts PRIVATE ${paths})

# The tests' time goes into the product, and theirs into the compiler.
target_compile_options(clickmill_tests PRIVATE -O1)

set_target_properties(clickmill_tests PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(source ${sources})
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  if(folder MATCHES "compute|models")
    set(folder maths)
  elseif(folder MATCHES "base|data|metrics")
    set(folder reading)
  elseif(NOT folder MATCHES "cluster|cuda")
    set(folder other)
  endif()
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()

gtest_discover_tests(clickmill_tests NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 900)

get_property(kernel_objects GLOBAL PROPERTY KERNEL_OBJECTS)
add_test(NAME Kernels.ShareNoCodeBetweenInstructionSets
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compute/no_shared_code.sh ${kernel_objects})

# These check the product from outside, with ONNX Runtime and a browser. scripts/test gets those.
file(GLOB scripts CONFIGURE_DEPENDS python/test_*.py)
foreach(script ${scripts})
  cmake_path(GET script STEM name)
  add_test(NAME Python.${name} COMMAND ${PROJECT_BINARY_DIR}/test-tools/bin/python -B -m pytest -q
                                       -rs -p no:cacheprovider ${script})
  set_tests_properties(Python.${name} PROPERTIES ENVIRONMENT CLICKMILL_BUILD=${PROJECT_BINARY_DIR}
                                                 TIMEOUT 900 COST 100)
endforeach()

# A program of its own, so that Arrow does not slow the start of every other test.
file(GLOB sources CONFIGURE_DEPENDS parquet/*.cpp)
add_executable(parquet_tests ${sources} support/files.cpp support/logs.cpp support/process.cpp
                             support/table_forms.cpp)
add_dependencies(parquet_tests clickmill)
target_link_libraries(parquet_tests PRIVATE data store parquet GTest::gmock GTest::gtest_main
                                            nlohmann_json::nlohmann_json)
target_compile_definitions(parquet_tests PRIVATE ${paths})
target_compile_options(parquet_tests PRIVATE -O1)
gtest_discover_tests(parquet_tests NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60
                     PROPERTIES TIMEOUT 900 LABELS parquet)

# Only scripts/fuzz builds it. It is in every build's list of units, for the linter.
add_executable(fuzz_parsers EXCLUDE_FROM_ALL fuzz/parsers.cpp)
target_link_libraries(fuzz_parsers PRIVATE data)
target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)
