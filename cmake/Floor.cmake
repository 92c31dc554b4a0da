# osmia_sources(TARGET FOLDER) gives a target every source file under a folder. It is a unity build: up to
# OSMIA_UNITY_FILES files of a subfolder are compiled as one, so the templates that they share are compiled once.
function(osmia_sources target folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  target_sources(${target} PRIVATE ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH subfolder)
    cmake_path(GET subfolder FILENAME group)
    list(LENGTH earlier_in_${group} position)
    list(APPEND earlier_in_${group} ${source})
    math(EXPR part "${position} / ${OSMIA_UNITY_FILES}")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group}_${part})
  endforeach()
endfunction()

# osmia_floor(NAME [SETUP_CODE] PRECOMPILE HEADER...) makes the static library osmia_NAME from the current folder.
# SETUP_CODE marks a floor that runs once per statement, not once per row: it is compiled for build time over speed.
# The headers are those that most of its files include.
function(osmia_floor name)
  cmake_parse_arguments(FLOOR "SETUP_CODE" "" "PRECOMPILE" ${ARGN})
  add_library(osmia_${name} STATIC)
  osmia_sources(osmia_${name} ${CMAKE_CURRENT_SOURCE_DIR})
  target_include_directories(osmia_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  list(TRANSFORM FLOOR_PRECOMPILE PREPEND ${PROJECT_SOURCE_DIR}/)
  target_precompile_headers(osmia_${name} PRIVATE <algorithm> <charconv> <functional> <map> ${FLOOR_PRECOMPILE})
  if(FLOOR_SETUP_CODE)
    target_compile_options(osmia_${name} PRIVATE -O1)
  elseif(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    target_compile_options(osmia_${name} PRIVATE -fvect-cost-model=dynamic)
  endif()
endfunction()

# osmia_file_options(FILE OPTION...) compiles one file differently, and so without the precompiled headers.
function(osmia_file_options source)
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "${ARGN}" SKIP_PRECOMPILE_HEADERS ON)
endfunction()
