#include <fmt/core.h>

#include "osmia/sql_text.h"
#include "repl/options.h"
#include "repl/output/output.h"
#include "repl/sqoop/transfer.h"

namespace osmia::repl {
namespace {

std::string inMysqlQuotes(std::string_view name) {
  std::string quoted = "`";
  for (const char c : name) quoted.append(c == '`' ? 2 : 1, c);
  return quoted + "`";
}

/// --where and --query are MySQL's SQL, so the server runs them.
std::string sourceOptionSql(const SqoopFlags& flags) {
  if (flags.has("table") == flags.has("query")) throw UsageError("sqoop import needs either --table or --query");
  if (flags.has("table") && !flags.has("where")) return "dbtable " + quoteString(inMysqlQuotes(flags.value("table")));
  std::string query =
      flags.value("query", "SELECT * FROM " + inMysqlQuotes(flags.value("table")) + " WHERE $CONDITIONS");
  constexpr std::string_view kMark = "$CONDITIONS";
  const std::string condition = "(" + flags.value("where", "1 = 1") + "\n)";
  if (flags.has("where") && query.find(kMark) == std::string::npos)
    throw UsageError("--where needs $CONDITIONS in --query");
  for (size_t at = query.find(kMark); at != std::string::npos; at = query.find(kMark, at + condition.size()))
    query.replace(at, kMark.size(), condition);
  return "query " + quoteString(query);
}

std::string importedValueSql(const Field& column, const SqoopFlags& flags) {
  const bool dropsDelimiters = flags.has("hive-drop-import-delims") && column.type.kind() == TypeKind::String;
  return dropsDelimiters ? fmt::format(R"(translate({}, '\n\r\001', ''))", quoteName(column.name))
                         : quoteName(column.name);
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

uint64_t importIntoTable(const Transfer& transfer, const std::vector<Field>& columns, const HivePath& target,
                         bool overwrites) {
  std::vector<std::string> values;
  std::vector<std::string> keys;
  values.reserve(columns.size() + target.partition.size());
  for (const Field& column : columns)
    values.push_back(importedValueSql(column, transfer.flags) + " AS " + quoteName(column.name));
  std::vector<std::string> partitionValues;
  std::vector<std::string> partitionTerms;
  for (const auto& [key, value] : target.partition) {
    keys.push_back(quoteName(key));
    partitionValues.push_back(quoteString(value) + " AS " + quoteName(key));
    partitionTerms.push_back(quoteName(key) + " = " + quoteString(value));
  }
  if (!transfer.flags.has("create-hive-table") && tableExists(transfer, target)) {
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
  const std::string nullString = quoteString(flags.unescaped("null-string", "null"));
  const std::string nullOther = quoteString(flags.unescaped("null-non-string", "null"));
  std::vector<std::string> values;
  for (const Field& column : columns) {
    std::string value = importedValueSql(column, flags);
    if (column.type.kind() != TypeKind::String && column.type.kind() != TypeKind::Binary)
      value = fmt::format("coalesce(CAST({} AS STRING), {})", value, nullOther);
    values.push_back(value + " AS " + quoteName(column.name));
  }
  const std::string query = "SELECT " + commaList(values) + " FROM mysql_table";
  const std::string storage =
      fmt::format("{} NULL DEFINED AS {} LOCATION {}", transfer.rowFormatSql("", ","), nullString, quoteString(folder));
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
  if (!table) return importIntoFolder(transfer, transfer.link(source), folder);
  if (flags.value("warehouse").empty())
    throw UsageError("an import into a table needs a warehouse to keep it: give -w DIR, or set OSMIA_WAREHOUSE");
  return importIntoTable(transfer, transfer.link(source), *table,
                         flags.has(flags.has("hive-import") ? "hive-overwrite" : "delete-target-dir"));
}

}  // namespace osmia::repl
