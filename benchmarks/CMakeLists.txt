find_package(benchmark REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(osmia_benchmarks ${sources})
target_link_libraries(osmia_benchmarks PRIVATE benchmark::benchmark_main osmia_api)
