#pragma once

#include "core/runtime/statement_context.h"
#include "core/vector/value.h"
#include "parser/query_ast.h"

namespace osmia::engine {

/// Throws for a number that is out of range, a date that does not exist and the like.
Value literalValue(const ast::Literal& literal, const StatementContext& context);

/// Each column in the common type of its literals.
Batch literalRows(const ast::LiteralRows& rows, const StatementContext& context);

/// One column from values of any types, in their common type. `position` counts from 0, and is for errors.
VectorPtr columnOfValues(const std::vector<Value>& values, size_t position, const StatementContext& context);

}  // namespace osmia::engine
