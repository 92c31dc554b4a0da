# What the osmia program, but not the library, is linked with. A host program chooses its own allocator.

if(NOT OSMIA_SANITIZE)
  find_library(MIMALLOC_LIBRARY mimalloc REQUIRED)
  target_link_libraries(osmia PRIVATE ${MIMALLOC_LIBRARY})
  target_compile_definitions(osmia PRIVATE OSMIA_USES_MIMALLOC)
endif()
