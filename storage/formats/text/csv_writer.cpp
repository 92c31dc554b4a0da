#include "storage/formats/text/csv_writer.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "core/text/encoding.h"
#include "core/text/format_value.h"
#include "core/time/calendar.h"
#include "storage/formats/text/problem_log.h"

namespace osmia::engine {
namespace {

bool needsQuotes(std::string_view text, const Dialect& dialect) {
  const char separator = dialect.separator.front();
  const char quote = dialect.quote.value_or('\n');
  bool hasSpecial = false;
  for (const char c : text) hasSpecial |= (c == separator) | (c == quote) | (c == '\n') | (c == '\r');
  if (!hasSpecial) return dialect.quote && !text.empty() && text.front() == dialect.comment;
  return dialect.quote || text.find_first_of("\r\n") != text.npos || text.find(dialect.separator) != text.npos;
}

void appendQuoted(std::string& out, std::string_view text, const CsvStyle& style) {
  const char quote = *style.dialect.quote;
  const std::optional<char> escape = style.dialect.escape;
  out += quote;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == quote) {
      out += style.doublesQuotes ? quote : escape.value_or(quote);
    } else if (text[i] == escape && (i + 1 == text.size() || text[i + 1] == quote || text[i + 1] == escape)) {
      out += *escape;
    }
    out += text[i];
  }
  out += quote;
}

std::string_view trimAsAsked(std::string_view text, const Dialect& dialect) {
  while (dialect.trimsLeadingSpace && !text.empty() && isSpace(text.front())) text.remove_prefix(1);
  while (dialect.trimsTrailingSpace && !text.empty() && isSpace(text.back())) text.remove_suffix(1);
  return text;
}

/// The text of a value that is not NULL; it may lie in `scratch`.
std::string_view textOf(const Vector& column, size_t row, const CsvStyle& style, std::string& scratch) {
  const Type& type = column.type();
  if (type.is(TypeKind::Binary)) {
    const std::string_view bytes = column.at<StringRef>(row).view();
    if (!findInvalidUtf8(bytes)) return bytes;
    throw SqlError("a BINARY value that is not text cannot be written as CSV").withHint("Write it with base64 or hex.");
  }
  if (type.is(TypeKind::String)) return trimAsAsked(column.at<StringRef>(row).view(), style.dialect);
  scratch.clear();
  if (type.is(TypeKind::Date) && style.datePattern) {
    style.datePattern(scratch, column.at<int32_t>(row) * kMicrosPerDay);
  } else if (type.is(TypeKind::Timestamp) && style.timestampPattern) {
    style.timestampPattern(scratch, column.at<int64_t>(row));
  } else {
    formatValue(scratch, column, row, TextStyle::Cast, style.zone);
    if (style.decimalMark != '.' && type.isNumeric()) std::ranges::replace(scratch, '.', style.decimalMark);
  }
  return scratch;
}

void appendRows(std::string& out, const Batch& rows, const CsvStyle& style) {
  std::string scratch;
  for (size_t row = 0; row < rows.rowCount; ++row) {
    const size_t lineStart = out.size();
    for (size_t column = 0; column < rows.columns.size(); ++column) {
      if (column > 0) out += style.dialect.separator;
      const Vector& values = *rows.columns[column];
      if (values.isNull(row)) {
        out += style.nullValue;
      } else {
        appendCsvCell(out, textOf(values, row, style, scratch), style);
      }
    }
    // A lone NULL would leave a blank line, which is no row.
    if (out.size() == lineStart && style.dialect.skipsBlankLines && style.dialect.quote) appendQuoted(out, "", style);
    out += '\n';
  }
}

}  // namespace

void appendCsvCell(std::string& out, std::string_view text, const CsvStyle& style) {
  const Dialect& dialect = style.dialect;
  if (text.empty() && !dialect.emptyValue.empty()) {
    out += dialect.emptyValue;
  } else if (dialect.quote && (style.quotesAll || text.empty() || needsQuotes(text, dialect))) {
    appendQuoted(out, text, style);
  } else if (!dialect.quote && needsQuotes(text, dialect)) {
    throw SqlError("{} holds a separator or a line end, and cannot be written without quotes", excerptOf(text))
        .withHint("Leave out the option `quote`, or choose another `sep`.");
  } else {
    out += text;
  }
}

LineFormatter makeCsvFormatter(CsvStyle style) {
  // Each call has a copy, as the patterns serve one thread at a time.
  return [style = std::move(style)](const Batch& rows, std::string& out) { appendRows(out, rows, CsvStyle(style)); };
}

}  // namespace osmia::engine
