osmia_floor(functions PRECOMPILE core/vector/reshape.h functions/registry/plain_scalar.h)
target_link_libraries(osmia_functions PUBLIC osmia_core PRIVATE Boost::headers PkgConfig::NETTLE ZLIB::ZLIB ${CMAKE_DL_LIBS})
set_source_files_properties(string/session.cpp PROPERTIES COMPILE_DEFINITIONS OSMIA_VERSION="${PROJECT_VERSION}")
