find_package(absl QUIET)
if(NOT absl_FOUND)
  message(FATAL_ERROR "clickmill's libraries are missing. Run scripts/demo in a checkout once, "
                      "which installs them, or see docs/building.md.")
endif()
find_package(CLI11 REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(simdjson REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)
if(CONDA_ENV)
  find_package(Protobuf CONFIG REQUIRED) # CMake's own module does not know that it needs Abseil.
else()
  find_package(Protobuf REQUIRED)
endif()

find_package(PkgConfig REQUIRED)
foreach(library hwy isal xxhash zmq zstd)
  pkg_check_modules(${library} REQUIRED IMPORTED_TARGET lib${library})
endforeach()

# glog 0.7 has only a CMake package, and that of 0.6 insists on libunwind's headers.
pkg_check_modules(libglog QUIET IMPORTED_TARGET libglog)
if(libglog_FOUND)
  add_library(glog::glog ALIAS PkgConfig::libglog)
else()
  find_package(glog REQUIRED)
endif()

# oneDNN's own CMake package insists on OpenCL, which is not needed here.
find_library(DNNL_LIBRARY dnnl REQUIRED)
find_path(DNNL_INCLUDE_DIR oneapi/dnnl/dnnl.hpp REQUIRED)
add_library(dnnl UNKNOWN IMPORTED)
set_target_properties(dnnl PROPERTIES IMPORTED_LOCATION ${DNNL_LIBRARY}
                                      INTERFACE_INCLUDE_DIRECTORIES ${DNNL_INCLUDE_DIR})

# Debian has cpp-httplib as a library, and conda-forge as a header alone.
add_library(httplib INTERFACE)
if(NOT CONDA_ENV)
  pkg_check_modules(cpp_httplib REQUIRED IMPORTED_TARGET cpp-httplib)
  target_link_libraries(httplib INTERFACE PkgConfig::cpp_httplib)
endif()

# Only ONNX's messages are needed, and its CMake package names files that Debian does not ship.
find_library(ONNX_PROTO_LIBRARY onnx_proto REQUIRED)
add_library(onnx_messages INTERFACE)
target_link_libraries(onnx_messages INTERFACE ${ONNX_PROTO_LIBRARY} protobuf::libprotobuf)
target_compile_definitions(onnx_messages INTERFACE ONNX_ML=1 ONNX_NAMESPACE=onnx)
