cmake_minimum_required(VERSION 3.22)
project(clickmill VERSION 0.6.0 LANGUAGES C CXX)

option(CLICKMILL_TESTS "Build the tests and the benchmarks" ON)
option(CLICKMILL_WERROR "Treat compiler warnings as errors" OFF)
set(CLICKMILL_SANITIZER "" CACHE STRING "thread or address; see scripts/sanitize")
# The libraries' headers cost more to compile than our code does.
option(CMAKE_UNITY_BUILD "Compile each folder as one translation unit" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(cmake/conda.cmake)
include(cmake/libraries.cmake)
include(cmake/wheels.cmake)
include(cmake/targets.cmake)

foreach(folder base proto net data metrics store compute models inference ps worker
               scheduler launch serve export report apps capi python)
  add_subdirectory(${folder})
endforeach()

include(cmake/packages.cmake)

if(CLICKMILL_TESTS)
  enable_testing()
  add_subdirectory(bench)
  add_subdirectory(tests)
endif()
