osmia_floor(functions PRECOMPILE core/vector/reshape.h functions/registry/plain_scalar.h)
target_link_libraries(osmia_functions PUBLIC osmia_core PRIVATE ${NETTLE_LIBRARY} dependency::pugixml dependency::z
  ${CMAKE_DL_LIBS})
target_include_directories(osmia_functions SYSTEM PRIVATE ${BOOST_HEADERS})
set_source_files_properties(string/session.cpp PROPERTIES COMPILE_DEFINITIONS OSMIA_VERSION="${PROJECT_VERSION}")
