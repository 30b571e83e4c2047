file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(clickmill ${sources})
target_link_libraries(clickmill PRIVATE launch serve export CLI11::CLI11)
add_dependencies(clickmill clickmill_parquet capi) # All that is installed with it.
if(TARGET clickmill_cuda)
  add_dependencies(clickmill clickmill_cuda)
endif()
