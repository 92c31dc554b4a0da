#pragma once

#include "storage/table/table_writer.h"

// Tables that are made with USING jdbc, and whose rows lie on a MySQL or MariaDB server.

namespace osmia::engine {

/// Reads columns such as `id BIGINT, name STRING` into a STRUCT.
using SchemaTextParser = Type (*)(std::string_view text);

/// Checks the table against the server, and fills in its columns if it declares none.
void linkMysqlTable(Table& table, SchemaTextParser parseSchema, const StatementContext& context);

/// Whether the options of a table of any kind hold a password or key, rather than say where to find one. It takes
/// options that are malformed or refused too.
bool spellsOutPassword(const Table& table);

TableReaderPtr readMysqlTable(std::shared_ptr<const Table> table, const StatementContext& context);

struct MysqlWriteOptions {
  bool overwrite = false;
  /// Whether the table is to be made on the server. It appears there with all of its rows, or not at all.
  bool createsTable = false;
  /// The columns to send; the server gives the others their defaults. If it is empty, all.
  std::vector<std::string> columns;
};

/// Writes in one transaction, which publish() commits. Throws for a table whose engine has no transactions.
std::unique_ptr<TableWriter> writeMysqlTable(const Table& table, const MysqlWriteOptions& options,
                                             const StatementContext& context);

}  // namespace osmia::engine
