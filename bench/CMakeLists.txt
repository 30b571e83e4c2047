add_executable(table_speed table_speed.cpp)
target_link_libraries(table_speed PRIVATE launch ps)
