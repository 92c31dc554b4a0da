osmia_floor(core)
target_link_libraries(osmia_core
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE simdjson::simdjson FastFloat::fast_float ${CCTZ_LIBRARY} ZLIB::ZLIB
          PkgConfig::PCRE2 PkgConfig::UTF8PROC PkgConfig::LZ4 PkgConfig::ZSTD PkgConfig::SNAPPY PkgConfig::NETTLE)

# Not linked as a target: Debian's names an xtl library that does not exist.
target_include_directories(osmia_core SYSTEM PRIVATE ${xsimd_INCLUDE_DIRS})

# The kernels are compiled once for each instruction set; simd/dispatch.cpp picks one at start-up.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(simd/kernels_sse42.cpp PROPERTIES COMPILE_OPTIONS -march=x86-64-v2)
  set_source_files_properties(simd/kernels_avx2.cpp PROPERTIES COMPILE_OPTIONS -march=x86-64-v3)
  set_source_files_properties(simd/kernels_avx512.cpp PROPERTIES COMPILE_OPTIONS "-march=x86-64-v4;-Wno-uninitialized")
endif()
