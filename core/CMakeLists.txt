osmia_floor(core PRECOMPILE core/base/error.h core/vector/vector_builder.h)
target_link_libraries(osmia_core
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE Iconv::Iconv simdjson::simdjson ${NETTLE_LIBRARY} dependency::absl_time dependency::isal
          dependency::brotlidec dependency::brotlienc dependency::bz2 dependency::lz4 dependency::lzma
          dependency::pcre2-8 dependency::snappy dependency::utf8proc dependency::z dependency::zstd)

target_include_directories(osmia_core SYSTEM PRIVATE ${XSIMD_HEADERS})
target_include_directories(osmia_core SYSTEM PUBLIC ${FAST_FLOAT_HEADERS} ${XXHASH_HEADERS})

# The kernels are compiled once for each instruction set; simd/dispatch.cpp picks one at start-up.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  osmia_file_options(simd/kernels_sse42.cpp -march=x86-64-v2)
  osmia_file_options(simd/kernels_avx2.cpp -march=x86-64-v3)
  osmia_file_options(simd/kernels_avx512.cpp -march=x86-64-v4 -Wno-uninitialized)
  osmia_file_options(simd/snappy_avx2.cpp -march=x86-64-v3)
  osmia_file_options(simd/snappy_vbmi.cpp -march=x86-64-v4 -mavx512vbmi -Wno-uninitialized)
endif()
