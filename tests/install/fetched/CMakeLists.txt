cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES CXX)

include(FetchContent)
set(ORIGIN "SOURCE_DIR;${PROJECT_SOURCE_DIR}/../../.." CACHE STRING "Where Osmia comes from")
FetchContent_Declare(Osmia ${ORIGIN})
FetchContent_MakeAvailable(Osmia)

add_executable(embed ../../../examples/embed.cpp)
target_link_libraries(embed PRIVATE Osmia::osmia)
# Only this target's command is written, for the test to read.
set_target_properties(embed PROPERTIES EXPORT_COMPILE_COMMANDS ON)

add_executable(run_file run_file.cpp)
target_link_libraries(run_file PRIVATE Osmia::osmia)

if(TARGET osmia OR TARGET api_tests)
  message(FATAL_ERROR "Osmia has added its program or its tests")
endif()
