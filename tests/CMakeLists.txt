find_package(GTest REQUIRED)
add_custom_target(gtests)

# Every test runs with debug checks on: this main() turns them on, and so does the variable in the programs tests start.
add_library(test_main STATIC support/main.cpp)
target_link_libraries(test_main PUBLIC GTest::gtest PRIVATE osmia_core)
set(program_environment "OSMIA=$<TARGET_FILE:osmia>;OSMIA_DEBUG_CHECKS=1")

# osmia_tests(FOLDER LIBRARY...) makes the program FOLDER_tests from every source file in FOLDER.
function(osmia_tests folder)
  add_executable(${folder}_tests)
  osmia_sources(${folder}_tests ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  target_precompile_headers(${folder}_tests PRIVATE <gtest/gtest.h> <fmt/format.h> <random>)
  target_link_libraries(${folder}_tests PRIVATE test_main ${ARGN})
  target_compile_options(${folder}_tests PRIVATE -O0)
  add_dependencies(gtests ${folder}_tests)
  add_test(NAME ${folder} COMMAND ${folder}_tests --gtest_brief=1)
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT TZ=UTC WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} LABELS gtest)
endfunction()

osmia_tests(api osmia_api)
osmia_tests(core osmia_core)
osmia_tests(executor osmia_api)
osmia_tests(sql osmia_api)
osmia_tests(storage osmia_storage)
osmia_tests(warehouse osmia_api)
osmia_tests(functions osmia_functions)

include(fuzz/Fuzzers.cmake)
include(plugins/Plugins.cmake)

add_test(NAME tools COMMAND python3 -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR}/tools)
set_tests_properties(tools PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tools)

add_test(NAME shell COMMAND python3 -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR}/shell)
set_tests_properties(shell PROPERTIES ENVIRONMENT "${program_environment}")

add_test(NAME server COMMAND python3 -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR}/server)
set_tests_properties(server PROPERTIES ENVIRONMENT "${program_environment}")

add_test(NAME mysql COMMAND python3 -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR}/mysql)
set_tests_properties(mysql PROPERTIES ENVIRONMENT "${program_environment}")

add_test(NAME stores COMMAND python3 -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR}/stores)
set_tests_properties(stores PROPERTIES ENVIRONMENT "${program_environment}")

add_test(NAME metastore COMMAND python3 -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR}/metastore)
set_tests_properties(metastore PROPERTIES ENVIRONMENT "${program_environment}")

add_executable(embed ${PROJECT_SOURCE_DIR}/examples/embed.cpp)
target_link_libraries(embed PRIVATE Osmia::osmia)
add_executable(run_file install/fetched/run_file.cpp)
target_link_libraries(run_file PRIVATE Osmia::osmia)
add_test(NAME install COMMAND python3 -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR}/install)
set_tests_properties(install PROPERTIES ENVIRONMENT "OSMIA_BUILD=${PROJECT_BINARY_DIR};CXX=${CMAKE_CXX_COMPILER}")
