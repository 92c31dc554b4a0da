#include <fmt/format.h>

#include "launchers/sqoop/field_text.h"
#include "launchers/sqoop/transfer.h"
#include "osmia/sql_text.h"
#include "repl/options.h"

namespace osmia::launchers {
namespace {

struct Source {
  std::string relationSql;
  std::vector<Field> columns;
  bool isText = false;
};

/// Hive keeps a partition's values in the name of its folder, so they are not among the fields that Sqoop exports.
size_t countDataColumns(const Transfer& transfer, const HivePath& path) {
  Result description = transfer.run("DESCRIBE " + path.tableSql);
  size_t count = 0;
  bool listsPartitionColumns = false;
  while (const std::optional<Batch> batch = description.next()) {
    for (size_t row = 0; row < batch->rowCount; ++row) {
      if (batch->columns[0].getString(row).starts_with("# ")) {
        listsPartitionColumns = true;
      } else if (listsPartitionColumns) {
        --count;
      } else {
        ++count;
      }
    }
  }
  return count;
}

void checkPartitionExists(const Transfer& transfer, const HivePath& path) {
  if (!transfer.run(fmt::format("SHOW PARTITIONS {} {}", path.tableSql, path.partitionClauseSql())).next())
    throw Error(fmt::format("{} has no partition {}", path.tableSql,
                            path.partitionClauseSql().substr(std::string_view("PARTITION ").size())));
}

/// HCatalog and Parquet's files give MySQL's columns their values by name.
Source sourceByName(const Transfer& transfer, const std::string& relationSql, const std::string& conditionSql,
                    const std::vector<Field>& targets) {
  const std::vector<Field> available = transfer.columnsOf(relationSql);
  std::vector<std::string> values;
  for (const Field& target : targets) {
    const Field* column = findColumn(available, target.name);
    if (column == nullptr)
      throw Error(
          fmt::format("{} has no column `{}`; list MySQL's other columns with --columns", relationSql, target.name));
    const bool isTime = target.type.kind() == TypeKind::Timestamp || target.type.kind() == TypeKind::Date;
    const bool holdsMilliseconds = isTime && column->type.kind() == TypeKind::BigInt;
    values.push_back(
        fmt::format("{0}({1}) AS {1}", holdsMilliseconds ? "timestamp_millis" : "", quoteName(column->name)));
  }
  const std::string rows = fmt::format("(SELECT {} FROM {} WHERE {})", commaList(values), relationSql, conditionSql);
  return {rows, transfer.columnsOf(rows)};
}

/// A table reads a missing folder as empty and a missing field as NULL. Sqoop refuses both.
void checkFiles(const Transfer& transfer, size_t fieldCount) {
  const std::string folder = transfer.flags.required("export-dir");
  transfer.columnsOf("text." + quoteName(folder));
  std::vector<std::string> columns;
  for (size_t i = 1; i <= fieldCount; ++i) columns.push_back(fmt::format("field{} STRING", i));
  transfer.run(fmt::format("CREATE TEMPORARY TABLE lines ({}) {} NULL DEFINED AS {} LOCATION {}", commaList(columns),
                           transfer.rowFormatSql("input-", ","), quoteString(kNoNullMarker), quoteString(folder)));
  const int64_t shortLines =
      transfer.run(fmt::format("SELECT count(*) - count(field{}) FROM lines", fieldCount)).next()->columns[0].getInt(0);
  if (shortLines == 0) return;
  throw Error(
      fmt::format("{} line(s) in `{}` have fewer than {} fields; check --input-fields-terminated-by and --columns",
                  shortLines, folder, fieldCount));
}

Source tableSource(const Transfer& transfer, const HivePath& path, size_t wantedColumns) {
  if (!path.partition.empty()) checkPartitionExists(transfer, path);
  Source source{path.tableSql + " WHERE " + path.partitionConditionSql(), transfer.columnsOf(path.tableSql)};
  if (source.columns.size() != wantedColumns && countDataColumns(transfer, path) != wantedColumns) {
    throw Error(fmt::format("{} has {} column(s), but the export is to {}; list MySQL's columns with --columns",
                            path.tableSql, source.columns.size(), wantedColumns));
  }
  return source;
}

Source fileSource(const Transfer& transfer, const std::vector<Field>& targets) {
  if (transfer.flags.has("direct"))
    throw repl::UsageError(
        "--direct is not supported with files, which it reads by other rules; without it, `\\N` needs "
        "--input-null-string and --input-null-non-string");
  checkFiles(transfer, targets.size());
  std::vector<std::string> columns;
  columns.reserve(targets.size());
  for (const Field& target : targets) columns.push_back(quoteName(target.name) + " STRING");
  // Null strings are looked for after unescaping, which would make a plain `N` of the `\N` that Hive writes.
  const std::string nullString = transfer.flags.unescaped("input-null-string", "");
  const std::string escape = transfer.escape("input-");
  const bool isEscaped = !escape.empty() && nullString.starts_with(escape);
  transfer.run(fmt::format("CREATE TEMPORARY TABLE files ({}) {} NULL DEFINED AS {} LOCATION {}", commaList(columns),
                           transfer.rowFormatSql("input-", ","), quoteString(isEscaped ? nullString : kNoNullMarker),
                           quoteString(transfer.flags.required("export-dir"))));
  return {"files", transfer.columnsOf("files"), true};
}

Source sourceOfExport(const Transfer& transfer, const std::vector<Field>& targets) {
  if (transfer.flags.has("hcatalog-table")) {
    const HivePath path = HivePath::ofCatalogFlags(transfer.flags);
    if (!path.partition.empty()) checkPartitionExists(transfer, path);
    return sourceByName(transfer, path.tableSql, path.partitionConditionSql(), targets);
  }
  const std::string folder = transfer.flags.required("export-dir");
  if (const std::optional<HivePath> path = HivePath::parse(folder)) return tableSource(transfer, *path, targets.size());
  if (transfer.hasFiles(folder + "/*.parquet"))
    return sourceByName(transfer, "parquet." + quoteName(folder), "true", targets);
  return fileSource(transfer, targets);
}

std::string writingOptionsSql(const SqoopFlags& flags) {
  const std::string mode = flags.value("update-mode", "updateonly");
  if (mode != "updateonly" && mode != "allowinsert")
    throw repl::UsageError("--update-mode takes updateonly or allowinsert");
  const std::string table = "dbtable " + quoteString(flags.required("table"));
  if (!flags.has("update-key")) return table;
  return table +
         (mode == "allowinsert" ? ", upsert true" : ", updateKeys " + quoteString(flags.required("update-key")));
}

/// A table has NULLs of its own, so there a string is NULL only if the flag asks for that.
std::string withNullsSql(const Field& source, const Field& target, const SqoopFlags& flags, bool isFromTable) {
  std::string name = quoteName(source.name);
  if (source.type.kind() != TypeKind::String) return name;
  if (target.type.kind() != TypeKind::String)
    return fmt::format("nullif(nullif({}, ''), {})", name,
                       quoteString(flags.unescaped("input-null-non-string", "null")));
  if (isFromTable && !flags.has("input-null-string")) return name;
  return fmt::format("nullif({}, {})", name, quoteString(flags.unescaped("input-null-string", "null")));
}

}  // namespace

uint64_t exportRows(const Transfer& transfer) {
  const SqoopFlags& flags = transfer.flags;
  if (!flags.has("hcatalog-table")) flags.required("export-dir");
  const std::string options = writingOptionsSql(flags);
  const std::vector<Field> targets = transfer.link(options);
  const Source source = sourceOfExport(transfer, targets);
  std::vector<std::string> values;
  values.reserve(targets.size());
  for (size_t i = 0; i < targets.size(); ++i) {
    const Field& column = source.columns[i];
    values.push_back(
        exportedValueSql(withNullsSql(column, targets[i], flags, !source.isText), column.type, targets[i]) + " AS " +
        quoteName(targets[i].name));
  }
  // The view takes each value in the type that it has, so that no cast on the way turns a bad one into NULL.
  const std::vector<Field> sent =
      transfer.columnsOf(fmt::format("(SELECT {} FROM {})", commaList(values), source.relationSql));
  std::vector<std::string> declared;
  declared.reserve(targets.size());
  for (size_t i = 0; i < targets.size(); ++i) {
    const Type& type = sent[i].type;
    declared.push_back(quoteName(targets[i].name) + " " +
                       (type.isInterval() || type.isNested() ? "string" : type.name()));
  }
  transfer.declare("(" + commaList(declared) + ")", options);
  return transfer.run(fmt::format("INSERT INTO mysql_table SELECT {} FROM {}", commaList(values), source.relationSql))
      .rowsWritten();
}

}  // namespace osmia::launchers
