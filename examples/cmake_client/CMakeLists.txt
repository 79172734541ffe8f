cmake_minimum_required(VERSION 3.13)
project(client C)

find_package(CANN REQUIRED COMPONENTS ascendcl)
add_executable(client ../make_client/main.c)
target_link_libraries(client PRIVATE CANN::ascendcl)
