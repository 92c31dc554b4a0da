cmake_minimum_required(VERSION 3.25)
project(Osmia VERSION 0.1.0 LANGUAGES CXX)

option(OSMIA_BUILD_TESTS "Build the tests, examples and benchmarks" OFF)
set(OSMIA_UNITY_FILES 12 CACHE STRING "How many files to compile as one; with 1, a change rebuilds fastest")
set(OSMIA_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Floor.cmake)

add_subdirectory(core)
add_subdirectory(functions)
add_subdirectory(storage)
add_subdirectory(parser)
add_subdirectory(planner)
add_subdirectory(executor)
add_subdirectory(java)
add_subdirectory(api)
include(cmake/Library.cmake)

# Inside another project, Osmia is the library alone.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

add_subdirectory(server)
add_subdirectory(repl)
include(cmake/Program.cmake)
include(cmake/Install.cmake)

if(OSMIA_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()
