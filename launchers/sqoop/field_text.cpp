#include "launchers/sqoop/field_text.h"

#include <fmt/format.h>

#include "osmia/sql_text.h"

namespace osmia::launchers {
namespace {

/// As in `00 ff 1a`.
std::string hexPairsSql(const std::string& bytesSql) {
  return fmt::format("rtrim(regexp_replace(lower(hex({})), '(..)', '$1 '))", bytesSql);
}

/// A cast writes a DECIMAL below 0.000001 with an exponent, and Sqoop never does. One more than it has the same
/// decimals.
std::string plainDecimalSql(const std::string& valueSql, int scale) {
  constexpr int kMostPlainDecimals = 6;
  std::string text = fmt::format("CAST({} AS STRING)", valueSql);
  if (scale <= kMostPlainDecimals) return text;
  const std::string oneMore = fmt::format("CAST(CAST(abs({0}) AS DECIMAL({1},{1})) + 1BD AS STRING)", valueSql, scale);
  return fmt::format("if(instr({0}, 'E') = 0, {0}, concat(if({1} < 0, '-0', '0'), substr({2}, 2)))", text, valueSql,
                     oneMore);
}

/// Whether MySQL's column holds whole numbers. BIGINT UNSIGNED and BIT(64) are read as DECIMAL(20,0).
bool isWholeNumber(const Type& type) {
  return type.kind() == TypeKind::Boolean || type.isInteger() || type.name() == "decimal(20,0)";
}

/// `resultSql` if the condition holds, and otherwise an error that shows the text.
std::string checkedSql(const std::string& textSql, const std::string& conditionSql, const std::string& resultSql,
                       const Field& target, std::string_view wanted) {
  const std::string message = fmt::format("the column `{}` takes {}, not: ", target.name, wanted);
  return fmt::format(
      "CASE WHEN {0} IS NULL THEN NULL WHEN {1} THEN {2} ELSE raise_error(concat({3}, left({0}, 60))) END", textSql,
      conditionSql, resultSql, quoteString(message));
}

/// Sent as text, `5` would be the byte 53 to a BIT column, `0` the year 2000, and `1.5` would be rounded.
std::string wholeNumberSql(const std::string& textSql, const Field& target) {
  const std::string number = fmt::format(
      "CASE WHEN lower({0}) IN ('true', 't', 'on', 'yes') THEN '1' WHEN lower({0}) IN ('false', 'f', 'off', 'no') "
      "THEN '0' ELSE {0} END",
      textSql);
  const std::string exact = fmt::format("CAST({} AS DECIMAL(38,18))", number);
  const std::string whole = fmt::format("CAST({} AS DECIMAL(20,0))", exact);
  return checkedSql(textSql, exact + " = " + whole, whole, target, "a whole number");
}

}  // namespace

std::string importedTextSql(const std::string& valueSql, const Type& type) {
  std::string text = fmt::format("CAST({} AS STRING)", valueSql);
  switch (type.kind()) {
    case TypeKind::Binary: return hexPairsSql(valueSql);
    case TypeKind::Decimal: return plainDecimalSql(valueSql, type.scale());
    // Java gives whole seconds one decimal.
    case TypeKind::Timestamp:
    case TypeKind::TimestampNtz: return fmt::format("concat({0}, if(instr({0}, '.') = 0, '.0', ''))", text);
    default: return text;
  }
}

std::string exportedValueSql(const std::string& valueSql, const Type& type, const Field& target) {
  const TypeKind from = type.kind();
  const TypeKind to = target.type.kind();
  std::string text = fmt::format("CAST({} AS STRING)", valueSql);
  if (to == TypeKind::String && from == TypeKind::Decimal) return plainDecimalSql(valueSql, type.scale());
  if (to == TypeKind::String) return from == TypeKind::Binary ? valueSql : text;
  const bool mayHaveFraction = from == TypeKind::String || (type.isNumeric() && !type.isInteger());
  if (isWholeNumber(target.type) && mayHaveFraction) return wholeNumberSql(text, target);
  if (from != TypeKind::String) return valueSql;
  if (to == TypeKind::Binary) {
    const std::string bytes = fmt::format("unhex(replace({}, ' ', ''))", text);
    return checkedSql(text, fmt::format("lower(trim({})) = {}", text, hexPairsSql(bytes)), bytes, target,
                      "bytes written as in `00 ff 1a`");
  }
  if (to == TypeKind::Timestamp) {
    // As an instant, it can be written in the connection's time zone.
    const std::string instant = fmt::format("CAST({} AS TIMESTAMP)", text);
    return checkedSql(text, fmt::format("length({}) >= 8 AND {} IS NOT NULL", text, instant), instant, target,
                      "a timestamp");
  }
  return text;
}

}  // namespace osmia::launchers
