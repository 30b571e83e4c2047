find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
add_executable(clickmill_tests ${sources})
add_dependencies(clickmill_tests clickmill)
target_link_libraries(clickmill_tests PRIVATE launch scheduler worker reference GTest::gmock
                                              GTest::gtest_main nlohmann_json::nlohmann_json)
target_compile_definitions(clickmill_tests PRIVATE
  CLICKMILL_PROGRAM="$<TARGET_FILE:clickmill>" CLICKMILL_SOURCE="${PROJECT_SOURCE_DIR}"
  CLICKMILL_MPIRUN="${MPIEXEC_EXECUTABLE}")
# The tests' time goes into the product, and theirs into the compiler.
target_compile_options(clickmill_tests PRIVATE -O1)

set_target_properties(clickmill_tests PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(source ${sources})
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  if(folder MATCHES "compute|models")
    set(folder maths)
  elseif(NOT folder MATCHES "cluster|core")
    set(folder other)
  endif()
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()

gtest_discover_tests(clickmill_tests NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 900)

get_property(kernel_objects GLOBAL PROPERTY KERNEL_OBJECTS)
add_test(NAME Kernels.ShareNoCodeBetweenInstructionSets
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compute/no_shared_code.sh ${kernel_objects})
