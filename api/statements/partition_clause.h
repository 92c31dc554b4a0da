#pragma once

#include "api/session/statement_scope.h"
#include "parser/statement_ast.h"
#include "storage/table/table_folders.h"

// What PARTITION (...) means for a table.

namespace osmia::engine {

/// A value for each partition column that a PARTITION clause fixes.
using FixedPartition = std::vector<std::optional<Value>>;

/// Throws for a column that is no partition column, or a value that does not fit.
FixedPartition bindPartition(const ast::PartitionSpec& spec, const Table& table, StatementScope& scope);
/// The values, if all are fixed.
std::optional<std::vector<Value>> wholePartition(const FixedPartition& partition);

// These two give the partitions that a query would see now, and the statement then depends on just those being there.

/// The clause may compare with `<` and the like.
Partitions matchPartitions(const ast::PartitionSpec& spec, const Table& table, StatementScope& scope);
Partitions partitionsAllowedBy(const FixedPartition& fixed, const Table& table, StatementScope& scope);

}  // namespace osmia::engine
