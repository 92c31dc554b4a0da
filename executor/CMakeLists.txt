osmia_floor(executor PRECOMPILE core/vector/reshape.h planner/plan/operators.h)
target_link_libraries(osmia_executor PUBLIC osmia_planner)
