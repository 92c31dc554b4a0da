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
target_include_directories(osmia_parser SYSTEM PRIVATE ${generated} ${ANTLR4_HEADERS})
target_link_libraries(osmia_parser PUBLIC osmia_core PRIVATE dependency::antlr4-runtime)
