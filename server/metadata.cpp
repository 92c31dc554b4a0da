#include "server/metadata.h"

#include <algorithm>
#include <cctype>

#include "osmia/catalog.h"
#include "server/jdbc_types.h"

namespace osmia::server {
namespace {

using Row = FixedRows::Row;
using enum TypeId;

constexpr std::monostate kNull;

std::unique_ptr<Rows> fixedRows(std::vector<ColumnType> columns, std::vector<Row> rows = {}) {
  return std::make_unique<FixedRows>(std::move(columns), std::move(rows));
}

int16_t lowered(char byte) { return static_cast<int16_t>(std::tolower(static_cast<unsigned char>(byte))); }

std::vector<std::string> schemasMatching(Connection& connection, const NamePattern& pattern) {
  std::vector<std::string> names = listDatabases(connection);
  names.emplace_back("global_temp");
  std::erase_if(names, std::not_fn(std::cref(pattern)));
  return names;
}

/// As in Spark, a temporary table is in no schema, and is listed whichever are asked for.
void forEachTable(Connection& connection, const NamePattern& schema, const NamePattern& table,
                  const std::function<void(const FixedRows::Cell& schema, const TableSummary&)>& visit) {
  for (const std::string& name : schemasMatching(connection, schema)) {
    for (const TableSummary& each : listTables(connection, name, std::cref(table))) visit(name, each);
  }
  for (const TableSummary& each : listTables(connection, "", std::cref(table))) visit(kNull, each);
}

}  // namespace

NamePattern::NamePattern(std::string_view pattern) {
  for (size_t at = 0; at < pattern.size(); ++at) {
    if (pattern.substr(at).starts_with(".*")) ++at;
    const char c = pattern[at];
    if (c == '\\' && at + 1 < pattern.size()) {
      steps_.push_back(lowered(pattern[++at]));
    } else {
      steps_.push_back(c == '%' || c == '*' ? int16_t{kAnyText} : c == '_' ? int16_t{kAnyCharacter} : lowered(c));
    }
  }
  if (steps_.empty()) steps_.push_back(kAnyText);
}

/// After a mismatch only the latest `%` takes a further byte, so the time is at most the product of the two sizes.
bool NamePattern::operator()(std::string_view name) const {
  const auto isContinuation = [&](size_t at) { return at < name.size() && (name[at] & 0xC0) == 0x80; };
  std::optional<std::pair<size_t, size_t>> retry;
  for (size_t at = 0, step = 0; at < name.size() || step < steps_.size();) {
    const bool hasBoth = at < name.size() && step < steps_.size();
    if (step < steps_.size() && steps_[step] == kAnyText) {
      retry = {at, ++step};
    } else if (hasBoth && steps_[step] == kAnyCharacter) {
      while (isContinuation(++at)) continue;
      ++step;
    } else if (hasBoth && steps_[step] == lowered(name[at])) {
      ++at;
      ++step;
    } else if (retry && retry->first < name.size()) {
      at = ++retry->first;
      step = retry->second;
    } else {
      return false;
    }
  }
  return true;
}

std::unique_ptr<Rows> catalogRows() { return fixedRows({{"TABLE_CAT"}}); }

std::unique_ptr<Rows> schemaRows(Connection& connection, const NamePattern& schema) {
  std::vector<Row> rows;
  for (const std::string& name : schemasMatching(connection, schema)) rows.push_back({name, ""});
  return fixedRows({{"TABLE_SCHEM"}, {"TABLE_CATALOG"}}, std::move(rows));
}

std::unique_ptr<Rows> tableTypeRows() { return fixedRows({{"TABLE_TYPE"}}, {{"TABLE"}, {"VIEW"}}); }

std::unique_ptr<Rows> tableRows(Connection& connection, const NamePattern& schema, const NamePattern& table,
                                const std::set<std::string>& types) {
  std::vector<Row> rows;
  forEachTable(connection, schema, table, [&](const FixedRows::Cell& schemaName, const TableSummary& each) {
    const std::string type = each.isView ? "VIEW" : "TABLE";
    if (types.empty() || types.contains(type)) rows.push_back({"", schemaName, each.name, type, each.comment});
  });
  return fixedRows({{"TABLE_CAT"},
                    {"TABLE_SCHEM"},
                    {"TABLE_NAME"},
                    {"TABLE_TYPE"},
                    {"REMARKS"},
                    {"TYPE_CAT"},
                    {"TYPE_SCHEM"},
                    {"TYPE_NAME"},
                    {"SELF_REFERENCING_COL_NAME"},
                    {"REF_GENERATION"}},
                   std::move(rows));
}

std::unique_ptr<Rows> columnRows(Connection& connection, const NamePattern& schema, const NamePattern& table,
                                 const NamePattern& column) {
  constexpr int64_t kNullable = 1;
  std::vector<Row> rows;
  forEachTable(connection, schema, table, [&](const FixedRows::Cell& schemaName, const TableSummary& each) {
    for (size_t i = 0; i < each.columns.size(); ++i) {
      if (!column(each.columns[i].name)) continue;
      Row& row = rows.emplace_back(Row{kNull, schemaName, each.name, each.columns[i].name});
      std::ranges::move(typeCellsOf(each.columns[i], each.declarations[i]), std::back_inserter(row));
      row.insert(row.end(), {kNullable, each.declarations[i].comment, kNull, kNull, kNull, kNull,
                             static_cast<int64_t>(i + 1), "YES", kNull, kNull, kNull, kNull, "NO"});
    }
  });
  return fixedRows({{"TABLE_CAT"},
                    {"TABLE_SCHEM"},
                    {"TABLE_NAME"},
                    {"COLUMN_NAME"},
                    {"DATA_TYPE", Int},
                    {"TYPE_NAME"},
                    {"COLUMN_SIZE", Int},
                    {"BUFFER_LENGTH", TinyInt},
                    {"DECIMAL_DIGITS", Int},
                    {"NUM_PREC_RADIX", Int},
                    {"NULLABLE", Int},
                    {"REMARKS"},
                    {"COLUMN_DEF"},
                    {"SQL_DATA_TYPE", Int},
                    {"SQL_DATETIME_SUB", Int},
                    {"CHAR_OCTET_LENGTH", Int},
                    {"ORDINAL_POSITION", Int},
                    {"IS_NULLABLE"},
                    {"SCOPE_CATALOG"},
                    {"SCOPE_SCHEMA"},
                    {"SCOPE_TABLE"},
                    {"SOURCE_DATA_TYPE", SmallInt},
                    {"IS_AUTO_INCREMENT"}},
                   std::move(rows));
}

std::unique_ptr<Rows> functionRows(Connection& connection, const NamePattern& schema, const NamePattern& function) {
  constexpr int64_t kResultUnknown = 0;
  std::vector<Row> rows;
  const auto addFrom = [&](const std::string& database) {
    for (const auto& [name, usage] : listFunctions(connection, database)) {
      if (!function(name)) continue;
      rows.push_back({"", database.empty() ? FixedRows::Cell() : database, name, usage, kResultUnknown, name});
    }
  };
  addFrom("");
  for (const std::string& database : listDatabases(connection)) {
    if (schema(database)) addFrom(database);
  }
  return fixedRows(
      {{"FUNCTION_CAT"}, {"FUNCTION_SCHEM"}, {"FUNCTION_NAME"}, {"REMARKS"}, {"FUNCTION_TYPE", Int}, {"SPECIFIC_NAME"}},
      std::move(rows));
}

// `KEQ_SEQ` is how Hive and Spark spell it.

std::unique_ptr<Rows> primaryKeyRows() {
  return fixedRows({{"TABLE_CAT"}, {"TABLE_SCHEM"}, {"TABLE_NAME"}, {"COLUMN_NAME"}, {"KEQ_SEQ", Int}, {"PK_NAME"}});
}

std::unique_ptr<Rows> foreignKeyRows() {
  return fixedRows({{"PKTABLE_CAT"},
                    {"PKTABLE_SCHEM"},
                    {"PKTABLE_NAME"},
                    {"PKCOLUMN_NAME"},
                    {"FKTABLE_CAT"},
                    {"FKTABLE_SCHEM"},
                    {"FKTABLE_NAME"},
                    {"FKCOLUMN_NAME"},
                    {"KEQ_SEQ", Int},
                    {"UPDATE_RULE", Int},
                    {"DELETE_RULE", Int},
                    {"FK_NAME"},
                    {"PK_NAME"},
                    {"DEFERRABILITY", Int}});
}

}  // namespace osmia::server
