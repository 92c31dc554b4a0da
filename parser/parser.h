#pragma once

#include <string_view>

#include "parser/statement_ast.h"

namespace osmia::engine {

/// The most levels of brackets, operators and subqueries in a statement. Lists, such as chains of OR, UNION ALL or
/// WHEN, count as one level however long they are.
inline constexpr size_t kMaxNestingDepth = 1000;

/// Parses one statement, without its semicolon and with its variables expanded. Spans count bytes of `sql`.
ast::Statement parseStatement(std::string_view sql);
ast::ExprPtr parseExpression(std::string_view sql);

/// In upper case.
const std::vector<std::string>& sqlKeywords();

}  // namespace osmia::engine
