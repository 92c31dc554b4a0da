#pragma once

#include "api/statements/statements.h"

// What CREATE, ALTER and DROP have in common.

namespace osmia::engine {

/// Adds a column before the partition columns. Throws if it has no type, or its name is taken.
void addColumn(Table& table, const ast::ColumnDefinition& column);

/// Where a table without a LOCATION of its own lies: under its database's, or nowhere if that has none.
std::string usualLocationOf(const Address& address, StatementScope& scope);
/// The same for a table that is about to be made or moved there. Throws if a guest may not have that folder.
std::string locationForNewTable(const Address& address, StatementScope& scope);

/// Checks the table's properties, and does what those that a statement has just given ask for.
void applyProperties(Table& table, const ast::Storage& clauses, const StatementContext& context);

/// Whether the table has a location, and its files are deleted with it and with its partitions.
bool ownsItsFiles(const Table& table);
void removeOwnFiles(Table table, StatementScope& scope);

/// As in Hive, it is a warning unless the settings make it an error.
void reportNothingToDrop(const SqlError& missing, const StatementContext& context);

/// Binds the query to check it and to learn its columns.
View defineView(const ast::Query& query, std::string sql, const std::vector<ast::ColumnDefinition>& columns,
                bool isTemporary, StatementScope& scope);

}  // namespace osmia::engine
