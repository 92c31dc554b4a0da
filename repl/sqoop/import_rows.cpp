#include <fmt/core.h>

#include "osmia/sql_text.h"
#include "repl/options.h"
#include "repl/output/output.h"
#include "repl/sqoop/field_text.h"
#include "repl/sqoop/transfer.h"

namespace osmia::repl {
namespace {

constexpr std::string_view kHiveNullMarker = "\\N";

std::string inMysqlQuotes(std::string_view name) {
  std::string quoted = "`";
  for (const char c : name) quoted.append(c == '`' ? 2 : 1, c);
  return quoted + "`";
}

/// Sqoop reads only the rows between the two values that --boundary-query gives.
std::string boundaryConditionSql(const SqoopFlags& flags) {
  if (!flags.has("split-by")) throw UsageError("--boundary-query needs --split-by");
  const std::string query = flags.value("boundary-query");
  // The first branch only names the columns.
  const std::string bounds = "(SELECT NULL AS low, NULL AS high FROM DUAL WHERE 1 = 0 UNION ALL (" +
                             query.substr(0, query.find_last_not_of("; \t\r\n") + 1) + "\n)) AS bounds LIMIT 1";
  return fmt::format("({0}) BETWEEN (SELECT low FROM {1}) AND (SELECT high FROM {1})",
                     flags.has("table") ? inMysqlQuotes(flags.value("split-by")) : flags.value("split-by"), bounds);
}

/// --where and --query are MySQL's SQL, so the server runs them.
std::string sourceOptionSql(const SqoopFlags& flags) {
  if (flags.has("table") == flags.has("query")) throw UsageError("sqoop import needs either --table or --query");
  if (flags.has("query") && flags.has("where"))
    throw UsageError("Sqoop ignores --where when there is a --query; put the condition in the query");
  const bool isBounded = flags.has("boundary-query");
  const std::string table = inMysqlQuotes(flags.value("table"));
  if (flags.has("table") && !flags.has("where") && !isBounded) return "dbtable " + quoteString(table);

  const std::string condition = isBounded ? "(" + boundaryConditionSql(flags) + ")" : "(1 = 1)";
  if (flags.has("table")) {
    return "query " + quoteString(fmt::format("SELECT * FROM {} WHERE ({}\n) AND {}", table,
                                              flags.value("where", "1 = 1"), condition));
  }
  constexpr std::string_view kMark = "$CONDITIONS";
  std::string query = flags.value("query");
  if (isBounded && query.find(kMark) == std::string::npos)
    throw UsageError("--boundary-query needs $CONDITIONS in --query");
  for (size_t at = query.find(kMark); at != std::string::npos; at = query.find(kMark, at + condition.size()))
    query.replace(at, kMark.size(), condition);
  return "query " + quoteString(query);
}

/// The flag that gives the text of this column's NULLs.
std::string nullFlagFor(const Field& column) {
  return column.type.kind() == TypeKind::String ? "null-string" : "null-non-string";
}

std::string importedValueSql(const Field& column, const SqoopFlags& flags) {
  const bool dropsDelimiters = flags.has("hive-drop-import-delims") && column.type.kind() == TypeKind::String;
  return dropsDelimiters ? fmt::format(R"(translate({}, '\n\r\001', ''))", quoteName(column.name))
                         : quoteName(column.name);
}

/// What Hive would read from Sqoop's file, in a table that has `nullMarker` for NULL. But without a flag that gives
/// NULL a text, it stays NULL.
std::string tableValueSql(const Field& column, bool isStoredAsText, const std::string& nullMarker,
                          const SqoopFlags& flags) {
  std::string value = importedValueSql(column, flags);
  if (isStoredAsText) value = importedTextSql(value, column.type);
  const std::string nullText = flags.unescaped(nullFlagFor(column), nullMarker);
  if (nullText == nullMarker || (!isStoredAsText && column.type.kind() == TypeKind::Binary)) return value;
  return fmt::format("coalesce({}, CAST({} AS {}))", value, quoteString(nullText),
                     isStoredAsText ? "string" : column.type.name());
}

HivePath hiveTarget(const SqoopFlags& flags) {
  const std::string name =
      flags.has("table") ? flags.value("hive-table", flags.value("table")) : flags.required("hive-table");
  const size_t dot = name.find('.');
  const bool isQualified = dot != std::string::npos;
  HivePath target{quoteName(isQualified ? name.substr(0, dot) : flags.value("hive-database", "default")) + "." +
                  quoteName(isQualified ? name.substr(dot + 1) : name)};
  if (flags.has("hive-partition-key"))
    target.partition.emplace_back(flags.value("hive-partition-key"), flags.required("hive-partition-value"));
  return target;
}

bool tableExists(const Transfer& transfer, const HivePath& target) try {
  transfer.run("DESCRIBE " + target.tableSql);
  return true;
} catch (const Error&) {
  return false;  // If the cause is another, creating the table reports it.
}

std::string nullMarkerOf(const Transfer& transfer, const HivePath& target) {
  Result properties = transfer.run("SHOW TBLPROPERTIES " + target.tableSql);
  while (const std::optional<Batch> batch = properties.next()) {
    for (size_t row = 0; row < batch->rowCount; ++row) {
      if (batch->columns[0].getString(row) == "serialization.null.format") return batch->columns[1].text(row);
    }
  }
  return std::string(kHiveNullMarker);
}

uint64_t importIntoTable(const Transfer& transfer, const std::vector<Field>& columns, const HivePath& target,
                         bool overwrites) {
  const bool exists = !transfer.flags.has("create-hive-table") && tableExists(transfer, target);
  const std::vector<Field> stored = exists ? transfer.columnsOf(target.tableSql) : columns;
  const std::string nullMarker = exists ? nullMarkerOf(transfer, target) : std::string(kHiveNullMarker);
  std::vector<std::string> values;
  std::vector<std::string> keys;
  values.reserve(columns.size() + target.partition.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    const bool isStoredAsText = i < stored.size() && stored[i].type.kind() == TypeKind::String;
    values.push_back(tableValueSql(columns[i], isStoredAsText, nullMarker, transfer.flags) + " AS " +
                     quoteName(columns[i].name));
  }
  std::vector<std::string> partitionValues;
  std::vector<std::string> partitionTerms;
  for (const auto& [key, value] : target.partition) {
    keys.push_back(quoteName(key));
    partitionValues.push_back(quoteString(value) + " AS " + quoteName(key));
    partitionTerms.push_back(quoteName(key) + " = " + quoteString(value));
  }
  if (exists) {
    return transfer
        .run(fmt::format("INSERT {} TABLE {} {} SELECT {} FROM mysql_table", overwrites ? "OVERWRITE" : "INTO",
                         target.tableSql, keys.empty() ? "" : "PARTITION (" + commaList(partitionTerms) + ")",
                         commaList(values)))
        .rowsWritten();
  }
  values.insert(values.end(), partitionValues.begin(), partitionValues.end());
  return transfer
      .run(fmt::format("CREATE TABLE {} {} {} AS SELECT {} FROM mysql_table", target.tableSql,
                       keys.empty() ? "" : "PARTITIONED BY (" + commaList(keys) + ")",
                       transfer.rowFormatSql("", "\001"), commaList(values)))
      .rowsWritten();
}

uint64_t importIntoFolder(const Transfer& transfer, const std::vector<Field>& columns, const std::string& folder) {
  const SqoopFlags& flags = transfer.flags;
  std::vector<std::string> values;
  values.reserve(columns.size());
  for (const Field& column : columns) {
    values.push_back(fmt::format("coalesce({}, {}) AS {}",
                                 importedTextSql(importedValueSql(column, flags), column.type),
                                 quoteString(flags.unescaped(nullFlagFor(column), "null")), quoteName(column.name)));
  }
  const std::string query = "SELECT " + commaList(values) + " FROM mysql_table";
  const std::string storage = fmt::format("{} NULL DEFINED AS {} LOCATION {}", transfer.rowFormatSql("", ","),
                                          quoteString(kNoNullMarker), quoteString(folder));
  if (!flags.has("append") && !flags.has("delete-target-dir"))
    return transfer.run(fmt::format("CREATE TEMPORARY TABLE files {} AS {}", storage, query)).rowsWritten();
  transfer.run("CREATE TEMPORARY VIEW texts AS " + query);
  transfer.run("CREATE TEMPORARY TABLE files LIKE texts " + storage);
  return transfer.run(fmt::format("INSERT {} TABLE files {}", flags.has("append") ? "INTO" : "OVERWRITE", query))
      .rowsWritten();
}

}  // namespace

uint64_t importRows(const Transfer& transfer) {
  const SqoopFlags& flags = transfer.flags;
  const std::string source = sourceOptionSql(flags);
  for (const std::string flag : {"hive-overwrite", "hive-database", "hive-table", "hive-partition-key"}) {
    if (flags.has(flag) && !flags.has("hive-import"))
      printWarning("--" + flag + " has no effect without --hive-import");
  }
  std::string folder = flags.has("table") ? flags.value("warehouse-dir", ".") + "/" + flags.value("table") : "";
  if (!flags.has("hive-import") && (flags.has("target-dir") || folder.empty())) folder = flags.required("target-dir");
  const std::optional<HivePath> table = flags.has("hive-import") ? hiveTarget(flags) : HivePath::parse(folder);
  if (flags.has("append") && flags.has("delete-target-dir"))
    throw UsageError("--append and --delete-target-dir cannot be used together");
  // With a query or a choice of columns, Sqoop itself passes over the flag.
  if (!table && flags.has("direct") && flags.has("table") && !flags.has("columns"))
    throw UsageError("--direct is not supported with files, in which it spells NULL, booleans and times differently");
  if (!table) return importIntoFolder(transfer, transfer.link(source), folder);
  if (flags.value("warehouse").empty())
    throw UsageError("an import into a table needs a warehouse to keep it: give -w DIR, or set OSMIA_WAREHOUSE");
  return importIntoTable(transfer, transfer.link(source), *table,
                         flags.has(flags.has("hive-import") ? "hive-overwrite" : "delete-target-dir"));
}

}  // namespace osmia::repl
