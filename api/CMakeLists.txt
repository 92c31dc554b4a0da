osmia_floor(api SETUP_CODE PRECOMPILE api/session/session.h planner/plan/operators.h)
target_include_directories(osmia_api PUBLIC include)
target_link_libraries(osmia_api PUBLIC osmia_executor ${CMAKE_DL_LIBS})
target_compile_definitions(osmia_api PRIVATE OSMIA_VERSION="${PROJECT_VERSION}")
# This one runs for every value that a user's function gives.
osmia_file_options(plugin/user_function.cpp -O2)
