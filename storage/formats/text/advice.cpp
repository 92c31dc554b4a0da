#include "storage/formats/text/advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/base/ascii.h"
#include "core/text/parse_value.h"

namespace osmia::engine {
namespace {

constexpr std::string_view kQuotedCellAdvice =
    "Quotes are plain text in a delimited table. If the file quotes its cells, read it USING csv or with OpenCSVSerde.";

/// A byte or text, and how SQL spells it between quotes.
struct Spelling {
  std::string_view text;
  std::string_view inSql;
};

constexpr std::array<Spelling, 5> kSeparators{{{",", ","}, {";", ";"}, {"\t", "\\t"}, {"|", "|"}, {"\1", "\\001"}}};
constexpr std::array<Spelling, 6> kThousandsSeparators{
    {{",", ","}, {".", "."}, {" ", " "}, {"'", "\\'"}, {"\u00A0", "\\u00A0"}, {"\u202F", "\\u202F"}}};

bool isNumberWith(std::string_view text, char decimalMark, std::string_view thousandsSeparator) {
  const std::optional<std::string> plain = ungroupNumber(text, decimalMark, thousandsSeparator);
  return plain && parseDouble(*plain).has_value();
}

/// The sets of options under which the text is a number.
std::vector<std::string> findNumberOptions(std::string_view text) {
  std::vector<std::string> options;
  if (isNumberWith(text, ',', "")) options.emplace_back("decimalComma 'true'");
  for (const Spelling& separator : kThousandsSeparators) {
    if (text.find(separator.text) == std::string_view::npos) continue;
    if (separator.text != "." && isNumberWith(text, '.', separator.text)) {
      options.push_back(fmt::format("thousandsSep '{}'", separator.inSql));
    } else if (separator.text != "," && isNumberWith(text, ',', separator.text)) {
      options.push_back(fmt::format("decimalComma 'true', thousandsSep '{}'", separator.inSql));
    }
  }
  return options;
}

std::string adviseOnTime(const Type& type, TextFamily family) {
  const std::string_view option =
      type.is(TypeKind::Date) ? "dateFormat 'dd/MM/yyyy'" : "timestampFormat 'dd/MM/yyyy HH:mm'";
  return fmt::format(
      "Unless it starts with year, month and day, {} such as {}.",
      family == TextFamily::SparkSource ? "state its pattern with an option" : "read the file USING csv with an option",
      option);
}

}  // namespace

std::string adviseOnCell(std::string_view text, std::string_view column, const Type& type, bool isFirstRow,
                         TextFamily family) {
  if (equalsIgnoreCase(text, column)) return adviseOnHeader(family);
  if (isWordForNull(text)) return adviseOnNullWord(text, family);
  if (family == TextFamily::HiveText && text.starts_with('"')) return std::string(kQuotedCellAdvice);
  if (isFirstRow && std::ranges::none_of(text, isDigit)) return adviseOnHeader(family);
  if (type.isDatetime()) return adviseOnTime(type, family);
  if (!type.isNumeric()) return "";
  return parseDouble(text) ? "Declare a type that holds it, such as DOUBLE or a wider DECIMAL."
                           : adviseOnNumber(text, family);
}

std::string adviseOnNumber(std::string_view text, TextFamily family) {
  if (parseDouble(text)) return "";
  const std::vector<std::string> options = findNumberOptions(text);
  if (options.empty()) return "";
  return fmt::format("If it is a number, {} OPTIONS ({}).",
                     family == TextFamily::SparkSource ? "add" : "read the file USING csv with",
                     joinText(options, ") or ("));
}

std::string adviseOnNullWord(std::string_view word, TextFamily family) {
  if (family == TextFamily::OtherSerDe) return "";
  return fmt::format("If it marks a missing value, add {} '{}{}'.",
                     family == TextFamily::SparkSource ? "the option nullValue" : "NULL DEFINED AS",
                     word.starts_with('\\') ? "\\" : "", word);
}

std::string adviseOnHeader(TextFamily family) {
  return family == TextFamily::SparkSource
             ? "A header needs the option header 'true', and title lines above it the option skipRows."
             : "To skip a header or title, set TBLPROPERTIES ('skip.header.line.count' = '1'), or a higher count.";
}

std::string adviseOnSeparator(std::string_view line, size_t cellCount, const Dialect& dialect, TextFamily family) {
  const Spelling* likeliest = nullptr;
  size_t most = cellCount - 1;
  for (const Spelling& separator : kSeparators) {
    const auto count = static_cast<size_t>(std::ranges::count(line, separator.text.front()));
    if (separator.text == dialect.separator || count <= most) continue;
    likeliest = &separator;
    most = count;
  }
  if (likeliest == nullptr) return "";
  const std::string_view option = family == TextFamily::SparkSource ? "add the option sep"
                                  : family == TextFamily::HiveText ? "declare ROW FORMAT DELIMITED FIELDS TERMINATED BY"
                                                                   : "set the SerDe property 'separatorChar' =";
  return fmt::format("If the separator is `{0}`, {1} '{0}'.", likeliest->inSql, option);
}

std::string adviseOnShape(std::string_view line, size_t cellCount, size_t columnCount, bool isFirstRow,
                          const Dialect& dialect, TextFamily family) {
  if (cellCount < columnCount) {
    const std::string advice = adviseOnSeparator(line, cellCount, dialect, family);
    return advice.empty() && isFirstRow ? adviseOnHeader(family) : advice;
  }
  if (family != TextFamily::HiveText) {
    return family == TextFamily::SparkSource
               ? "A cell that holds the separator must be quoted; else check the options sep, escape and skipRows."
               : "A cell that holds the separator must be quoted.";
  }
  if (line.starts_with('"') || line.find(dialect.separator + '"') != std::string_view::npos)
    return std::string(kQuotedCellAdvice);
  return "To keep them in the last column, set TBLPROPERTIES ('serialization.last.column.takes.rest' = 'true').";
}

}  // namespace osmia::engine
