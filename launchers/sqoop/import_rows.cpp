#include <fmt/format.h>

#include <algorithm>

#include "launchers/sqoop/imported_rows.h"
#include "launchers/sqoop/imported_values.h"
#include "osmia/sql_text.h"
#include "repl/options.h"

namespace osmia::launchers {
namespace {

constexpr std::string_view kHiveNullMarker = "\\N";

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

/// The new rows, and those of `oldRowsSql` whose --merge-key none of them has. The server is read once.
std::string mergedSql(const Transfer& transfer, const std::vector<Field>& columns, const std::string& newRowsSql,
                      const std::string& oldRowsSql) {
  const Field* key = findColumn(columns, transfer.flags.value("merge-key"));
  if (key == nullptr) throw repl::UsageError("--merge-key must name an imported column");
  transfer.run("CREATE TEMPORARY TABLE fresh AS " + newRowsSql);
  std::vector<std::string> names;
  for (const Field& column : columns) names.push_back(quoteName(column.name));
  return fmt::format(
      "SELECT * FROM ({0}) AS old({1}) LEFT ANTI JOIN fresh ON old.{2} <=> fresh.{2} UNION ALL TABLE fresh", oldRowsSql,
      commaList(names), quoteName(key->name));
}

/// `values` are named, and the partition's follow them.
uint64_t createTableWith(const Transfer& transfer, const HivePath& target, std::vector<std::string> values,
                         const std::string& storageSql, bool replaces = false) {
  std::vector<std::string> keys;
  for (const auto& [key, value] : target.partition)
    values.push_back(quoteString(value) + " AS " + keys.emplace_back(quoteName(key)));
  return transfer
      .run(fmt::format("CREATE {} TABLE {} {} {} AS SELECT {} FROM mysql_table", replaces ? "OR REPLACE" : "",
                       target.tableSql, keys.empty() ? "" : "PARTITIONED BY (" + commaList(keys) + ")", storageSql,
                       commaList(values)))
      .rowsWritten();
}

/// Without the rows.
std::vector<Field> columnsOfNewTable(const Transfer& transfer, const std::vector<Field>& columns,
                                     bool keepsTimesAsText) {
  const std::vector<std::string> mapped = mappedTypesOf(columns, transfer.flags);
  std::vector<std::string> values;
  for (size_t i = 0; i < columns.size(); ++i) {
    const TypeKind kind = columns[i].type.kind();
    const bool isText = keepsTimesAsText && (kind == TypeKind::Date || kind == TypeKind::Timestamp);
    const std::string type = !mapped[i].empty() ? mapped[i] : isText ? "string" : columns[i].type.name();
    values.push_back(fmt::format("CAST(NULL AS {}) AS {}", type, quoteName(columns[i].name)));
  }
  return transfer.columnsOf("(SELECT " + commaList(values) + ")");
}

/// By position, as Hive reads Sqoop's files.
uint64_t importIntoTable(const Transfer& transfer, const std::vector<Field>& columns, const HivePath& target,
                         bool overwrites) {
  const SqoopFlags& flags = transfer.flags;
  const bool exists = !flags.has("create-hive-table") && tableExists(transfer, target);
  const std::vector<Field> stored =
      exists ? transfer.columnsOf(target.tableSql) : columnsOfNewTable(transfer, columns, false);
  const std::string nullMarker = exists ? nullMarkerOf(transfer, target) : std::string(kHiveNullMarker);
  std::vector<std::string> values;
  std::vector<std::string> storedNames;
  for (size_t i = 0; i < columns.size(); ++i) {
    const bool isStoredAsText = i < stored.size() && stored[i].type.kind() == TypeKind::String;
    std::string value = tableValueSql(columns[i], isStoredAsText, nullMarker, flags);
    if (!exists && stored[i].type.name() != columns[i].type.name())
      value = fmt::format("CAST({} AS {})", value, stored[i].type.name());
    values.push_back(value + " AS " + quoteName(columns[i].name));
    if (i < stored.size()) storedNames.push_back(quoteName(stored[i].name));
  }
  if (!exists)
    return createTableWith(transfer, target, values,
                           flags.has("as-parquetfile") ? "STORED AS PARQUET" : transfer.rowFormatSql("", "\001"));
  std::string rows = "SELECT " + commaList(values) + " FROM mysql_table";
  const bool merges = flags.has("merge-key") && !flags.has("hive-import");
  if (merges) {
    rows = mergedSql(transfer, columns, rows,
                     fmt::format("SELECT {} FROM {} WHERE {}", commaList(storedNames), target.tableSql,
                                 target.partitionConditionSql()));
  }
  return transfer
      .run(fmt::format("INSERT {} TABLE {} {} {}", overwrites || merges ? "OVERWRITE" : "INTO", target.tableSql,
                       target.partitionClauseSql(), rows))
      .rowsWritten();
}

/// By name, so a column may also choose its row's partition. It always adds to the rows that are there.
uint64_t importThroughCatalog(const Transfer& transfer, const std::vector<Field>& columns, const HivePath& target) {
  const SqoopFlags& flags = transfer.flags;
  const bool replaces = flags.has("drop-and-create-hcatalog-table");
  const bool creates = replaces || flags.has("create-hcatalog-table");
  const std::vector<Field> stored =
      creates ? columnsOfNewTable(transfer, columns, true) : transfer.columnsOf(target.tableSql);
  std::vector<std::string> names;
  std::vector<std::string> values;
  for (const Field& column : columns) {
    const auto isThisColumn = [&](const auto& term) { return findColumn(columns, term.first) == &column; };
    if (std::ranges::any_of(target.partition, isThisColumn)) continue;
    const Field* into = findColumn(stored, column.name);
    if (into == nullptr) throw Error(fmt::format("{} has no column `{}`", target.tableSql, column.name));
    values.push_back(fmt::format("CAST({} AS {}) AS {}", catalogValueSql(column, into->type, flags), into->type.name(),
                                 names.emplace_back(quoteName(column.name))));
  }
  if (creates) return createTableWith(transfer, target, values, flags.value("hcatalog-storage-stanza"), replaces);
  return transfer
      .run(fmt::format("INSERT INTO {} {} ({}) SELECT {} FROM mysql_table", target.tableSql,
                       target.partitionClauseSql(), commaList(names), commaList(values)))
      .rowsWritten();
}

std::string folderStorageSql(const Transfer& transfer, const std::string& folder) {
  const SqoopFlags& flags = transfer.flags;
  const std::string location = " LOCATION " + quoteString(folder);
  const bool isParquet = flags.has("as-parquetfile");
  std::string codec = flags.value("compression-codec", flags.has("compress") && !isParquet ? "gzip" : "");
  if (!isParquet) {
    return fmt::format("{} NULL DEFINED AS {}{}{}", transfer.rowFormatSql("", ","), quoteString(kNoNullMarker),
                       location, codec.empty() ? "" : " TBLPROPERTIES ('compression' = " + quoteString(codec) + ")");
  }
  // Parquet knows a codec only by its short name.
  if (codec.ends_with("Codec")) codec = codec.substr(codec.rfind('.') + 1, codec.rfind("Codec") - codec.rfind('.') - 1);
  return "USING parquet" + (codec.empty() ? "" : " OPTIONS (compression " + quoteString(codec) + ")") + location;
}

uint64_t importIntoFolder(const Transfer& transfer, const std::vector<Field>& columns, const std::string& folder,
                          bool appends) {
  const SqoopFlags& flags = transfer.flags;
  std::vector<std::string> values;
  for (const Field& column : columns) {
    const std::string value = flags.has("as-parquetfile") ? parquetValueSql(column, flags) : fileTextSql(column, flags);
    values.push_back(value + " AS " + quoteName(column.name));
  }
  std::string rows = "SELECT " + commaList(values) + " FROM mysql_table";
  const std::string storage = folderStorageSql(transfer, folder);
  const bool merges = !appends && flags.has("merge-key") && transfer.hasFiles(folder);
  if (!appends && !merges && !flags.has("delete-target-dir"))
    return transfer.run(fmt::format("CREATE TEMPORARY TABLE files {} AS {}", storage, rows)).rowsWritten();
  transfer.run("CREATE TEMPORARY VIEW texts AS " + rows);
  transfer.run("CREATE TEMPORARY TABLE files LIKE texts " + storage);
  if (merges) rows = mergedSql(transfer, columns, rows, "TABLE files");
  return transfer.run(fmt::format("INSERT {} TABLE files {}", appends ? "INTO" : "OVERWRITE", rows)).rowsWritten();
}

void checkImportFlags(const SqoopFlags& flags) {
  for (const std::string flag : {"hive-overwrite", "hive-database", "hive-table", "hive-partition-key"}) {
    if (flags.has(flag) && !flags.has("hive-import") && !flags.has("hcatalog-table"))
      repl::printWarning("--" + flag + " has no effect without --hive-import");
  }
  if (flags.has("hive-overwrite") && flags.has("hcatalog-table"))
    repl::printWarning("--hive-overwrite has no effect with --hcatalog-table");
  if (flags.has("append") && flags.has("delete-target-dir"))
    throw repl::UsageError("--append and --delete-target-dir cannot be used together");
  if (flags.has("incremental") && flags.has("delete-target-dir"))
    throw repl::UsageError("--incremental and --delete-target-dir cannot be used together");
  for (const std::string flag : {"check-column", "last-value"}) {
    if (flags.has(flag) && !flags.has("incremental")) throw repl::UsageError("--" + flag + " needs --incremental");
  }
  if (flags.has("merge-key") && flags.value("incremental") != "lastmodified")
    throw repl::UsageError("--merge-key needs --incremental lastmodified");
}

}  // namespace

uint64_t importRows(const Transfer& transfer) {
  const SqoopFlags& flags = transfer.flags;
  checkImportFlags(flags);
  std::optional<HivePath> table;
  if (flags.has("hcatalog-table")) table = HivePath::ofCatalogFlags(flags);
  if (flags.has("hive-import") && flags.has("table") != flags.has("query")) table = hiveTarget(flags);
  const ImportedRows rows = chooseImportedRows(transfer);
  std::string folder = flags.has("table") ? flags.value("warehouse-dir", ".") + "/" + flags.value("table") : "";
  if (!table && (flags.has("target-dir") || folder.empty())) folder = flags.required("target-dir");
  if (!table) table = HivePath::parse(folder);
  // With a query or a choice of columns, Sqoop itself passes over the flag.
  if (!table && flags.has("direct") && flags.has("table") && !flags.has("columns"))
    throw repl::UsageError(
        "--direct is not supported with files, in which it spells NULL, booleans and times differently");
  if (table && !transfer.keepsTables)
    throw repl::UsageError("an import into a table needs a warehouse to keep it: give -w DIR, or set OSMIA_WAREHOUSE");

  const std::vector<Field> columns = transfer.link(rows.optionSql);
  uint64_t count = 0;
  if (flags.has("hcatalog-table")) {
    count = importThroughCatalog(transfer, columns, *table);
  } else if (table) {
    count = importIntoTable(transfer, columns, *table,
                            flags.has(flags.has("hive-import") ? "hive-overwrite" : "delete-target-dir"));
  } else {
    count = importIntoFolder(transfer, columns, folder, flags.has("append") || flags.value("incremental") == "append");
  }
  if (rows.lastValue) repl::printNote("To import the rows that follow, give --last-value " + *rows.lastValue);
  return count;
}

}  // namespace osmia::launchers
