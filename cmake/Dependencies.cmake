# Every outside library, from Debian's packages (packages.txt) or from conda-forge's (conda-packages.txt). Those that
# lack a CMake package in one of the two are found by their files.

find_package(Threads REQUIRED)
find_package(Iconv REQUIRED)  # In glibc, but conda-forge puts the header of GNU libiconv before it.
find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)
find_path(XSIMD_HEADERS xsimd/xsimd.hpp REQUIRED)
find_path(BOOST_HEADERS boost/geometry.hpp REQUIRED)
find_path(ANTLR4_HEADERS antlr4-runtime.h PATH_SUFFIXES antlr4-runtime REQUIRED)
# The libraries themselves are loaded on first use.
find_path(CURL_HEADERS curl/curl.h REQUIRED)
find_path(MARIADB_HEADERS mariadb/mysql.h REQUIRED)

# A file of each library that may end up inside the program or libosmia.so. Packages carry the notices of them all.
find_path(FAST_FLOAT_HEADERS fast_float/fast_float.h REQUIRED)
find_path(XXHASH_HEADERS xxhash.h REQUIRED)
set_property(GLOBAL PROPERTY OSMIA_COMPILED_IN ${XSIMD_HEADERS}/xsimd/xsimd.hpp ${BOOST_HEADERS}/boost/geometry.hpp
             ${FAST_FLOAT_HEADERS}/fast_float/fast_float.h ${XXHASH_HEADERS}/xxhash.h)

# osmia_dependency(NAME [SHARED_WITH LIBRARY...] [ARCHIVE_WITH LIBRARY...]) makes the target dependency::NAME.
# Each shared library adds 0.3 ms to every start, so programs get the library's archive and those that it needs, if all
# of them lie beside it. libosmia.so cannot use archives.
function(osmia_dependency name)
  cmake_parse_arguments(NEEDS "" "" "SHARED_WITH;ARCHIVE_WITH" ${ARGN})
  foreach(part ${name} ${NEEDS_SHARED_WITH})
    find_library(${part}_SHARED ${part} REQUIRED)
    list(APPEND shared ${${part}_SHARED})
  endforeach()

  cmake_path(GET ${name}_SHARED PARENT_PATH folder)
  foreach(part ${name} ${NEEDS_SHARED_WITH} ${NEEDS_ARCHIVE_WITH})
    if(NOT EXISTS ${folder}/lib${part}.a)
      set(archives ${shared})
      break()
    endif()
    list(APPEND archives ${folder}/lib${part}.a)
  endforeach()

  set_property(GLOBAL APPEND PROPERTY OSMIA_COMPILED_IN ${archives})

  set(is_program $<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>)
  add_library(dependency::${name} INTERFACE IMPORTED GLOBAL)
  target_link_libraries(dependency::${name} INTERFACE
    "$<${is_program}:${archives}>" "$<$<NOT:${is_program}>:${shared}>")
endfunction()

# ANTLR's own targets add a libuuid that it does not need and does not install.
foreach(name antlr4-runtime bz2 isal lzma pcre2-8 pugixml roaring snappy utf8proc z zstd)
  osmia_dependency(${name})
endforeach()
osmia_dependency(absl_time SHARED_WITH absl_time_zone ARCHIVE_WITH absl_int128)
osmia_dependency(brotlidec ARCHIVE_WITH brotlicommon)
osmia_dependency(brotlienc ARCHIVE_WITH brotlicommon)
osmia_dependency(lz4 ARCHIVE_WITH xxhash)
# It is under the LGPL, so it stays a file that a user can replace.
find_library(NETTLE_LIBRARY nettle REQUIRED)
