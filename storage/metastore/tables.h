#pragma once

#include "storage/metastore/client.h"
#include "storage/metastore/columns.h"

// The definitions of tables, to and from the Metastore's records.

namespace osmia::engine::metastore {

/// What the parts of one statement's catalog share.
struct Access {
  Client client;
  const StatementContext& context;
  SchemaTextParser parseType;
};

/// The URI of the table's folder. Spark keeps that of a data source among the SerDe's parameters.
std::string locationOf(const TableRecord& record);
/// Changes only where Spark looks for a data source.
void setSourcePath(const std::string& uri, TableRecord& record);

/// Without its partitions. What is wrong with a record makes the table unreadable, and is no error.
Table tableOf(const TableRecord& record, Access& access);

/// `databaseUri` is the location of its database. Throws if a Metastore cannot hold such a table.
TableRecord recordOfNewTable(const ObjectName& name, const Table& table, const std::string& databaseUri,
                             Access& access);
/// The folder that the Metastore will make for this record, although it is not the table's. Else empty.
std::string placeholderOf(const TableRecord& record, const StatementContext& context);

bool haveSameColumns(const Table& left, const Table& right);
bool haveSameDefinition(const Table& left, const Table& right);
/// Makes the changes that lead from `before`, which was read from the record, to `after`.
void changeDefinition(const Table& before, const Table& after, TableRecord& record, Access& access);

}  // namespace osmia::engine::metastore
