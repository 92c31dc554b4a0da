#include "server/jdbc_types.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "osmia/sql_text.h"

namespace osmia::server {
namespace {

using Cell = FixedRows::Cell;

struct JdbcType {
  TypeId id;
  std::string_view name;
  /// In java.sql.Types.
  int64_t code;
  /// The most digits of a number.
  std::optional<int64_t> precision = {};
  std::optional<int64_t> bytes = {};
  std::optional<int64_t> fractionDigits = {};
};

constexpr JdbcType kJdbcTypes[] = {
    {TypeId::Null, "VOID", 0, {}, 1},
    {TypeId::Boolean, "BOOLEAN", 16, {}, 1, 0},
    {TypeId::String, "STRING", 12},
    {TypeId::Binary, "BINARY", -2},
    {TypeId::TinyInt, "TINYINT", -6, 3, 1},
    {TypeId::SmallInt, "SMALLINT", 5, 5, 2},
    {TypeId::Int, "INT", 4, 10, 4, 0},
    {TypeId::BigInt, "BIGINT", -5, 19, 8},
    {TypeId::Float, "FLOAT", 6, 7, 4, 7},
    {TypeId::Double, "DOUBLE", 8, 15, 8, 15},
    {TypeId::Decimal, "DECIMAL", 3, 38},
    {TypeId::Date, "DATE", 91, {}, 4},
    {TypeId::Timestamp, "TIMESTAMP", 93, {}, 8, 6},
    {TypeId::Array, "ARRAY", 2003},
    {TypeId::Map, "MAP", 2000},
    {TypeId::Struct, "STRUCT", 2002},
    {TypeId::Char, "CHAR", 1},
    {TypeId::Varchar, "VARCHAR", 12},
    {TypeId::YearMonthInterval, "INTERVAL_YEAR_MONTH", 1111, {}, 4},
    {TypeId::DayTimeInterval, "INTERVAL_DAY_TIME", 1111, {}, 8},
};

const JdbcType& jdbcTypeOf(TypeId id) { return *std::ranges::find(kJdbcTypes, id, &JdbcType::id); }

Cell cellOf(std::optional<int64_t> number) { return number ? Cell(*number) : Cell(); }
Cell cellOf(bool flag) { return int64_t{flag ? 1 : 0}; }
Cell radixOf(const JdbcType& type) { return type.precision ? Cell(int64_t{10}) : Cell(); }

/// As in `MAP<STRING, STRUCT<x: INT>>`.
std::string sqlNameOf(const Type& type) {
  if (!type.isNested()) {
    std::string name = type.name();
    for (char& c : name) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
    return name;
  }
  const auto isPlain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  std::vector<std::string> parts;
  for (const Field& field : type.fields()) {
    const std::string label = (std::ranges::all_of(field.name, isPlain) ? field.name : quoteName(field.name)) + ": ";
    parts.push_back((type.kind() == TypeKind::Struct ? label : "") + sqlNameOf(field.type));
  }
  return fmt::format("{}<{}>", jdbcTypeOf(ColumnType::of({"", type}, {}).id).name, fmt::join(parts, ", "));
}

/// The bytes of a value, if all have the same.
std::optional<int64_t> bytesOf(const Type& type) {
  if (type.kind() != TypeKind::Struct) {
    constexpr int kMostDigitsInWord = 18;
    if (type.kind() == TypeKind::Decimal) return type.precision() <= kMostDigitsInWord ? 8 : 16;
    return jdbcTypeOf(ColumnType::of({"", type}, {}).id).bytes;
  }
  int64_t sum = 0;
  for (const Field& field : type.fields()) {
    const std::optional<int64_t> bytes = bytesOf(field.type);
    if (!bytes) return std::nullopt;
    sum += *bytes;
  }
  return sum;
}

}  // namespace

std::unique_ptr<Rows> typeInfoRows() {
  constexpr int64_t kNullable = 1;
  constexpr int64_t kSearchable = 3;
  std::vector<FixedRows::Row> rows;
  for (const JdbcType& type : kJdbcTypes) {
    const bool isNested = type.id == TypeId::Array || type.id == TypeId::Map || type.id == TypeId::Struct;
    rows.push_back({std::string(type.name), type.code, cellOf(type.precision), Cell(), Cell(), Cell(), kNullable,
                    cellOf(type.id == TypeId::String), isNested ? 0 : kSearchable, cellOf(!type.precision),
                    cellOf(false), cellOf(false), Cell(), int64_t{0}, int64_t{0}, Cell(), Cell(), radixOf(type)});
  }
  using enum TypeId;
  return std::make_unique<FixedRows>(std::vector<ColumnType>{{"TYPE_NAME"},
                                                             {"DATA_TYPE", Int},
                                                             {"PRECISION", Int},
                                                             {"LITERAL_PREFIX"},
                                                             {"LITERAL_SUFFIX"},
                                                             {"CREATE_PARAMS"},
                                                             {"NULLABLE", SmallInt},
                                                             {"CASE_SENSITIVE", Boolean},
                                                             {"SEARCHABLE", SmallInt},
                                                             {"UNSIGNED_ATTRIBUTE", Boolean},
                                                             {"FIXED_PREC_SCALE", Boolean},
                                                             {"AUTO_INCREMENT", Boolean},
                                                             {"LOCAL_TYPE_NAME"},
                                                             {"MINIMUM_SCALE", SmallInt},
                                                             {"MAXIMUM_SCALE", SmallInt},
                                                             {"SQL_DATA_TYPE", Int},
                                                             {"SQL_DATETIME_SUB", Int},
                                                             {"NUM_PREC_RADIX", Int}},
                                     std::move(rows));
}

FixedRows::Row typeCellsOf(const Field& field, const Declaration& declaration) {
  const ColumnType column = ColumnType::of(field, declaration);
  const JdbcType& type = jdbcTypeOf(column.id);
  return {type.code,
          column.length > 0 ? fmt::format("{}({})", type.name, column.length) : sqlNameOf(field.type),
          cellOf(column.id == TypeId::Char ? column.length : bytesOf(field.type)),
          Cell(),
          cellOf(column.id == TypeId::Decimal ? column.scale : type.fractionDigits),
          radixOf(type)};
}

}  // namespace osmia::server
