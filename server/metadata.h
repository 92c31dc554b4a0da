#pragma once

#include <set>

#include "osmia/osmia.h"
#include "server/rows.h"

// The results of JDBC's DatabaseMetaData. A database is a schema there, and there are no catalogs.

namespace osmia::server {

/// A pattern of JDBC, in which `%` stands for any text, `_` for any character, and `\` takes the next as it is. Hive
/// and Spark make it a regular expression, so clients also write `*` and `.*`. An empty one matches all. Case is
/// ignored.
class NamePattern {
 public:
  explicit NamePattern(std::string_view pattern);
  bool operator()(std::string_view name) const;

 private:
  enum Wildcard : int16_t { kAnyCharacter = -1, kAnyText = -2 };
  /// Bytes in lower case, and wildcards.
  std::vector<int16_t> steps_;
};

std::unique_ptr<Rows> catalogRows();
std::unique_ptr<Rows> schemaRows(Connection& connection, const NamePattern& schema);
std::unique_ptr<Rows> tableTypeRows();
/// Of the given types, or of any if none is given.
std::unique_ptr<Rows> tableRows(Connection& connection, const NamePattern& schema, const NamePattern& table,
                                const std::set<std::string>& types);
std::unique_ptr<Rows> columnRows(Connection& connection, const NamePattern& schema, const NamePattern& table,
                                 const NamePattern& column);
std::unique_ptr<Rows> functionRows(Connection& connection, const NamePattern& schema, const NamePattern& function);
/// Osmia keeps no keys, so these two have no rows.
std::unique_ptr<Rows> primaryKeyRows();
std::unique_ptr<Rows> foreignKeyRows();

}  // namespace osmia::server
