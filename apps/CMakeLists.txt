file(GLOB sources CONFIGURE_DEPENDS *.cpp */*.cpp)
add_executable(clickmill ${sources})
target_link_libraries(clickmill PRIVATE launch scheduler serve export report CLI11::CLI11
                                        nlohmann_json::nlohmann_json)
if(TARGET clickmill_cuda)
  add_dependencies(clickmill clickmill_cuda)
endif()
