#pragma once

#include "core/vector/vector_builder.h"
#include "storage/mysql/mysql_connection.h"

namespace osmia::engine {

/// A column as the server has it today, which may differ from what a table declares.
struct MysqlColumn {
  std::string name;
  Type type;
  enum_field_types serverType;
  ZeroDates zeroDates;

  /// The expression that selects it without loss as a value of `wanted`.
  std::string selectSql(const Type& wanted) const;
  /// Appends a cell of that expression. Throws if it is no value of the builder's type.
  void appendCell(VectorBuilder& out, std::string_view text, const TimeZone& zone) const;
  /// A condition that every row within the range passes, or nothing if there is none that is sure to.
  std::optional<std::string> conditionSql(const ColumnRange& range) const;

 private:
  void appendUnknownDate(VectorBuilder& out, std::string_view text, const TimeZone& zone) const;
};

std::vector<MysqlColumn> describeColumns(MysqlConnection& connection, const JdbcOptions& options);

/// Ignores case, as MySQL does. Throws if there is none.
const MysqlColumn& findColumn(const std::vector<MysqlColumn>& columns, std::string_view name);

}  // namespace osmia::engine
