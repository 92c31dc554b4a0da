# Every outside library, all from Debian's packages (see packages.txt).

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(xsimd REQUIRED)
find_package(simdjson REQUIRED)
find_package(FastFloat REQUIRED)
find_package(Boost REQUIRED CONFIG)
find_package(antlr4-runtime REQUIRED)
find_library(CCTZ_LIBRARY cctz REQUIRED)
find_library(ROARING_LIBRARY roaring REQUIRED)
find_library(NETTLE_LIBRARY nettle REQUIRED)
find_library(ISAL_LIBRARY isal REQUIRED)  # Debian has no archive of it.

# osmia_dependency(NAME [NEEDED...]) makes the target dependency::NAME. Programs get the library's archive, and those of
# the libraries that it needs, because each shared library adds 0.3 ms to every start. libosmia.so cannot use archives.
function(osmia_dependency name)
  find_library(${name}_SHARED ${name} REQUIRED)
  foreach(part ${name} ${ARGN})
    find_library(${part}_ARCHIVE lib${part}.a REQUIRED)
    list(APPEND archives ${${part}_ARCHIVE})
  endforeach()
  set(is_program $<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>)
  add_library(dependency::${name} INTERFACE IMPORTED GLOBAL)
  target_link_libraries(dependency::${name} INTERFACE "$<${is_program}:${archives}>" $<$<NOT:${is_program}>:${${name}_SHARED}>)
endfunction()

# ANTLR's own targets add a libuuid that it does not need and does not install.
foreach(name antlr4-runtime bz2 lz4 lzma pcre2-8 pugixml snappy utf8proc z zstd)
  osmia_dependency(${name})
endforeach()
osmia_dependency(brotlidec brotlicommon)
osmia_dependency(brotlienc brotlicommon)
