# osmia_floor(NAME [SETUP_CODE]) makes the static library osmia_NAME from every source file under the current folder.
# SETUP_CODE marks a floor that runs once per statement, not once per row: it is compiled for build time over speed.
function(osmia_floor name)
  cmake_parse_arguments(FLOOR "SETUP_CODE" "" "" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(osmia_${name} STATIC ${sources})
  target_include_directories(osmia_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  if(FLOOR_SETUP_CODE)
    target_compile_options(osmia_${name} PRIVATE -O1)
  elseif(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    target_compile_options(osmia_${name} PRIVATE -fvect-cost-model=dynamic)
  endif()
endfunction()
