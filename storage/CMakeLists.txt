osmia_floor(storage PRECOMPILE core/io/file_system.h core/runtime/statement_context.h core/vector/vector_builder.h)
target_link_libraries(osmia_storage
  PUBLIC osmia_core
  PRIVATE dependency::pugixml dependency::z dependency::roaring ${NETTLE_LIBRARY} ${CMAKE_DL_LIBS})
target_include_directories(osmia_storage SYSTEM PRIVATE ${CURL_HEADERS} ${MARIADB_HEADERS})
