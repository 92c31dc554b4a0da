find_package(benchmark REQUIRED)

add_executable(osmia_benchmarks)
osmia_sources(osmia_benchmarks ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(osmia_benchmarks PRIVATE benchmark::benchmark_main osmia_api)
