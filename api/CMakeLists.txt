osmia_floor(api SETUP_CODE)
target_include_directories(osmia_api PUBLIC include)
target_link_libraries(osmia_api PUBLIC osmia_executor)
target_compile_definitions(osmia_api PRIVATE OSMIA_VERSION="${PROJECT_VERSION}")
