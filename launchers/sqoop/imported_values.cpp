#include "launchers/sqoop/imported_values.h"

#include <fmt/format.h>

#include "launchers/sqoop/field_text.h"
#include "osmia/sql_text.h"
#include "repl/options.h"

namespace osmia::launchers {
namespace {

/// The flag that gives the text of this column's NULLs.
std::string nullFlagFor(const Field& column) {
  return column.type.kind() == TypeKind::String ? "null-string" : "null-non-string";
}

/// With the characters that part Hive's rows and fields dropped or replaced, if a flag asks for that.
std::string importedValueSql(const Field& column, const SqoopFlags& flags) {
  const bool drops = flags.has("hive-drop-import-delims");
  const bool replaces = flags.has("hive-delims-replacement");
  if (drops && replaces)
    throw repl::UsageError("--hive-drop-import-delims and --hive-delims-replacement cannot be used together");
  std::string name = quoteName(column.name);
  if (column.type.kind() != TypeKind::String || (!drops && !replaces)) return name;
  if (drops) return fmt::format(R"(translate({}, '\n\r\001', ''))", name);
  return fmt::format(R"(replace(translate({}, '\r\001', '\n\n'), '\n', {}))", name,
                     quoteString(flags.unescaped("hive-delims-replacement", "")));
}

bool isTime(const Type& type) { return type.kind() == TypeKind::Date || type.kind() == TypeKind::Timestamp; }

std::string millisecondsSql(const std::string& timeSql) {
  return fmt::format("unix_millis(CAST({} AS TIMESTAMP))", timeSql);
}

}  // namespace

std::string fileTextSql(const Field& column, const SqoopFlags& flags) {
  return fmt::format("coalesce({}, {})", importedTextSql(importedValueSql(column, flags), column.type),
                     quoteString(flags.unescaped(nullFlagFor(column), "null")));
}

std::string parquetValueSql(const Field& column, const SqoopFlags& flags) {
  std::string value = importedValueSql(column, flags);
  if (isTime(column.type)) return millisecondsSql(value);
  switch (column.type.kind()) {
    case TypeKind::TinyInt:
    case TypeKind::SmallInt: return fmt::format("CAST({} AS INT)", value);
    case TypeKind::Decimal: return importedTextSql(value, column.type);
    default: return value;
  }
}

std::string tableValueSql(const Field& column, bool isStoredAsText, const std::string& nullMarker,
                          const SqoopFlags& flags) {
  if (flags.has("as-parquetfile")) return parquetValueSql(column, flags);
  std::string value = importedValueSql(column, flags);
  if (isStoredAsText) value = importedTextSql(value, column.type);
  const std::string nullText = flags.unescaped(nullFlagFor(column), nullMarker);
  if (nullText == nullMarker || (!isStoredAsText && column.type.kind() == TypeKind::Binary)) return value;
  return fmt::format("coalesce({}, CAST({} AS {}))", value, quoteString(nullText),
                     isStoredAsText ? "string" : column.type.name());
}

std::string catalogValueSql(const Field& column, const Type& stored, const SqoopFlags& flags) {
  std::string value = importedValueSql(column, flags);
  if (stored.kind() == TypeKind::String) return importedTextSql(value, column.type);
  return isTime(column.type) && stored.kind() == TypeKind::BigInt ? millisecondsSql(value) : value;
}

std::vector<std::string> mappedTypesOf(const std::vector<Field>& columns, const SqoopFlags& flags) {
  // The comma of a DECIMAL(10,2) may be written `%2C`, or else cuts its item in two.
  std::vector<std::string> items;
  for (const std::string& part : flags.list("map-column-hive")) {
    const bool isRest = !items.empty() && part.find('=') == std::string::npos;
    std::string& item = isRest ? (items.back() += "," + part) : items.emplace_back(part);
    if (const size_t comma = item.find("%2C"); comma != std::string::npos) item.replace(comma, 3, ",");
  }
  std::vector<std::string> types(columns.size());
  for (const std::string& item : items) {
    const size_t equals = item.find('=');
    const Field* column = findColumn(columns, item.substr(0, equals));
    if (column == nullptr || equals == std::string::npos)
      throw repl::UsageError(
          fmt::format("--map-column-hive has `{}`, which is not COLUMN=TYPE for an imported column", item));
    types[column - columns.data()] = item.substr(equals + 1);
  }
  return types;
}

}  // namespace osmia::launchers
