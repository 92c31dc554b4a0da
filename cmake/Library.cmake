# libosmia.so: the objects of the api floor, and what they need of the floors below. Nothing is compiled twice.

add_library(osmia_shared SHARED $<TARGET_OBJECTS:osmia_api>)
add_library(Osmia::osmia ALIAS osmia_shared)
target_link_libraries(osmia_shared PRIVATE osmia_api)
target_include_directories(osmia_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/api/include>)
target_compile_features(osmia_shared INTERFACE cxx_std_20)

set(exports ${CMAKE_CURRENT_LIST_DIR}/exports.map)
target_link_options(osmia_shared PRIVATE LINKER:--version-script=${exports})
set_target_properties(osmia_shared PROPERTIES
  OUTPUT_NAME osmia
  EXPORT_NAME osmia
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  LINKER_LANGUAGE CXX
  LINK_DEPENDS ${exports}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
