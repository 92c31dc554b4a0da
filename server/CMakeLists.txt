find_path(OPENSSL_HEADERS openssl/ssl.h REQUIRED)  # The library itself is loaded on first use.

add_library(osmia_server STATIC)
osmia_sources(osmia_server ${CMAKE_CURRENT_SOURCE_DIR})
target_precompile_headers(osmia_server PRIVATE <algorithm> <fmt/format.h> <map> <mutex> <osmia/osmia.h>)
target_include_directories(osmia_server SYSTEM PRIVATE ${OPENSSL_HEADERS})
target_link_libraries(osmia_server PUBLIC osmia_api)
