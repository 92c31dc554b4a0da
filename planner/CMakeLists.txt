osmia_floor(planner SETUP_CODE PRECOMPILE planner/plan/operators.h)
target_link_libraries(osmia_planner PUBLIC osmia_parser osmia_functions osmia_storage)
