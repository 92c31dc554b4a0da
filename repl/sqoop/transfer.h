#pragma once

#include "osmia/osmia.h"
#include "repl/sqoop/sqoop_flags.h"

namespace osmia::repl {

/// A table, or one partition of it, as a path like /user/hive/warehouse/shop.db/sales/day=1 names it.
struct HivePath {
  /// The value that stands for NULL in a folder's name.
  static constexpr std::string_view kNullValue = "__HIVE_DEFAULT_PARTITION__";

  static std::optional<HivePath> parse(std::string_view path);

  std::string tableSql;
  std::vector<std::pair<std::string, std::string>> partition;
};

/// What an import and an export share. Both are SQL over `mysql_table`, a temporary view of the server's table.
class Transfer {
 public:
  Transfer(const SqoopFlags& flags, Connection& connection) : flags(flags), connection_(connection) {}

  /// Prints the warnings. Errors do not show the SQL, which the user did not write.
  Result run(const std::string& sql) const;
  std::vector<Field> columnsOf(const std::string& relationSql) const;
  /// Makes `mysql_table`, and returns those of its columns that --columns chooses.
  std::vector<Field> link(const std::string& optionsSql) const;
  void declare(const std::string& columnsSql, const std::string& optionsSql) const;
  /// The escape character, from the flag that has the prefix or else from the one without. Empty if there is none.
  std::string escape(const std::string& prefix) const;
  /// ROW FORMAT, from the flags that have the prefix or else from those without.
  std::string rowFormatSql(const std::string& prefix, const std::string& defaultSeparator) const;

  const SqoopFlags& flags;

 private:
  Connection& connection_;
};

/// For NULL DEFINED AS, where no cell is to be NULL: Sqoop's null strings are plain text, escaped as any other is.
inline constexpr std::string_view kNoNullMarker = "osmia:no:cell:is:null";

std::string commaList(const std::vector<std::string>& items);

// Each returns how many rows it wrote.
uint64_t importRows(const Transfer& transfer);
uint64_t exportRows(const Transfer& transfer);

}  // namespace osmia::repl
