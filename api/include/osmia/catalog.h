#pragma once

#include "osmia/osmia.h"

// What SHOW and DESCRIBE tell, for programs. Each call counts as a statement of its connection, and names are sorted.

namespace osmia {

struct TableSummary {
  std::string name;
  bool isView = false;
  std::string comment;
  /// In the order of `SELECT *`, with a declaration for each.
  std::vector<Field> columns;
  std::vector<Declaration> declarations;
};

struct FunctionSummary {
  std::string name;
  /// How to call it and what it does, if that is known without loading it.
  std::string usage;
};

using NameFilter = std::function<bool(std::string_view name)>;

OSMIA_API std::vector<std::string> listDatabases(Connection& connection);

/// The tables and views that pass the filter. An empty `database` stands for the connection's temporary ones, and
/// `global_temp` for its global temporary views. One that does not exist has none.
OSMIA_API std::vector<TableSummary> listTables(Connection& connection, std::string_view database,
                                               const NameFilter& isWanted);

/// Those that are declared in a database. An empty `database` stands for the built-in and temporary ones.
OSMIA_API std::vector<FunctionSummary> listFunctions(Connection& connection, std::string_view database);

}  // namespace osmia
