cmake_minimum_required(VERSION 3.16)
project(score C)

find_package(clickmill 0.6 REQUIRED)
add_executable(score score.c)
target_link_libraries(score PRIVATE clickmill::clickmill)
