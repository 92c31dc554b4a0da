find_program(ANTLR4_TOOL antlr4 REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/SqlParser.cpp ${generated}/SqlParser.h
  COMMAND ${ANTLR4_TOOL} -Dlanguage=Cpp -Werror -no-listener -package osmia_grammar -o ${generated} SqlParser.g4
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/grammar
  DEPENDS ${PROJECT_SOURCE_DIR}/grammar/SqlParser.g4
  COMMENT "Generating the parser")
add_custom_target(osmia_grammar DEPENDS ${generated}/SqlParser.h)

osmia_floor(parser SETUP_CODE PRECOMPILE parser/ast_builder.h)
target_sources(osmia_parser PRIVATE ${generated}/SqlParser.cpp)
osmia_file_options(${generated}/SqlParser.cpp -w)
add_dependencies(osmia_parser osmia_grammar)
target_include_directories(osmia_parser SYSTEM PRIVATE ${generated} ${ANTLR4_INCLUDE_DIR})

# The package's own targets add a libuuid that it does not need and does not install.
find_library(ANTLR4_LIBRARY antlr4-runtime REQUIRED)
# A program starts sooner with the archive, which a shared library cannot use.
find_library(ANTLR4_ARCHIVE libantlr4-runtime.a REQUIRED)
set(is_program $<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>)
target_link_libraries(osmia_parser PUBLIC osmia_core PRIVATE $<IF:${is_program},${ANTLR4_ARCHIVE},${ANTLR4_LIBRARY}>)
