# The module that holds every call to CUDA. The rest of this folder is part of `compute`.
include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "There is no nvcc, so the CUDA module will not be built")
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-arch OUTPUT_VARIABLE known)
  string(REGEX MATCHALL "[0-9]+" known "${known}")
  list(FILTER known INCLUDE REGEX "^([7-9].|...)$")
  list(SORT known COMPARE NATURAL)
  # Code for x.0 runs on every x.y, and the driver compiles PTX for any later card.
  list(GET known 0 oldest)
  list(FILTER known INCLUDE REGEX "^(80|90|100|120)$")
  list(TRANSFORM known APPEND -real)
  set(CMAKE_CUDA_ARCHITECTURES ${oldest} ${known})
endif()
enable_language(CUDA)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12)
  message(WARNING "The CUDA module needs CUDA 12 or later, so it will not be built")
  return()
endif()
find_package(CUDAToolkit REQUIRED)

# CMake learned nvcc's flag for C++20 only in 3.25.2.
if(NOT CMAKE_CUDA20_STANDARD_COMPILE_OPTION)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()

add_library(clickmill_cuda MODULE gpu.cu)
set_target_properties(clickmill_cuda PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} CUDA_VISIBILITY_PRESET hidden UNITY_BUILD OFF)
target_include_directories(clickmill_cuda PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(clickmill_cuda PRIVATE CLICKMILL_VERSION="${PROJECT_VERSION}")
target_compile_options(clickmill_cuda PRIVATE -lineinfo -Wno-deprecated-gpu-targets
  -Xcompiler=-Wall,-Wextra,-Wshadow
  $<$<BOOL:${CLICKMILL_WERROR}>:--Werror=all-warnings -Xcompiler=-Werror>)
target_link_libraries(clickmill_cuda PRIVATE CUDA::cublas)
