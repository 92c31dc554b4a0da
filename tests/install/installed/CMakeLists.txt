cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES CXX)

find_package(Osmia 0.1 REQUIRED)
add_executable(embed ../../../examples/embed.cpp)
target_link_libraries(embed PRIVATE Osmia::osmia)
