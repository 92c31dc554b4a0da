find_path(CLI11_HEADERS CLI/App.hpp REQUIRED)
set_property(GLOBAL APPEND PROPERTY OSMIA_COMPILED_IN ${CLI11_HEADERS}/CLI/App.hpp)
osmia_dependency(edit ARCHIVE_WITH tinfo bsd md)

add_executable(osmia)
osmia_sources(osmia ${CMAKE_CURRENT_SOURCE_DIR})
osmia_sources(osmia ${PROJECT_SOURCE_DIR}/launchers)
target_precompile_headers(osmia PRIVATE <algorithm> <filesystem> <fmt/format.h> <osmia/osmia.h>)
target_include_directories(osmia SYSTEM PRIVATE ${CLI11_HEADERS})
target_link_libraries(osmia PRIVATE osmia_server dependency::edit dependency::utf8proc)
set_target_properties(osmia PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# CLI11 is slow to optimise, and runs once.
osmia_file_options(options.cpp -O0)
