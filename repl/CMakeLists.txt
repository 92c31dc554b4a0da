file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(osmia ${sources})
target_link_libraries(osmia PRIVATE osmia_api)
set_target_properties(osmia PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
