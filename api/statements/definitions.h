#pragma once

#include "api/statements/statements.h"

// What CREATE and ALTER have in common.

namespace osmia::engine {

/// Adds a column before the partition columns. Throws if it has no type, or its name is taken.
void addColumn(Table& table, const ast::ColumnDefinition& column);

/// Binds the query to check it and to learn its columns.
View defineView(const ast::Query& query, std::string sql, const std::vector<ast::ColumnDefinition>& columns,
                bool isTemporary, StatementScope& scope);

}  // namespace osmia::engine
