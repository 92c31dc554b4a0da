osmia_floor(storage)
target_link_libraries(osmia_storage PUBLIC osmia_core PRIVATE ${CMAKE_DL_LIBS})
