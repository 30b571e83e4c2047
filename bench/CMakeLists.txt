foreach(name table_speed table_scale)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE launch ps)
endforeach()
