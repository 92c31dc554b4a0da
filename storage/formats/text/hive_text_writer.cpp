#include "storage/formats/text/hive_text_writer.h"

#include <array>

#include "core/text/base64.h"
#include "core/text/format_value.h"

namespace osmia::engine {
namespace {

/// Writes the rows of one batch.
class HiveTextWriter {
 public:
  HiveTextWriter(const Dialect& dialect, const CellRules& rules, std::string& out)
      : dialect_(dialect), rules_(rules), out_(out) {
    for (const std::string& separator : rules.nestedSeparators) markSpecial(separator.front());
    for (const char c : {dialect.separator.front(), '\n', '\r', rules.escape.value_or('\n')}) markSpecial(c);
  }

  /// Returns the first column with a string that will not read back, if there is one.
  std::optional<size_t> writeRows(const Batch& rows) {
    std::optional<size_t> ambiguousColumn;
    for (size_t row = 0; row < rows.rowCount; ++row) {
      for (size_t column = 0; column < rows.columns.size(); ++column) {
        if (column > 0) append(dialect_.separator);
        takesRest_ = dialect_.lastColumnTakesRest && column + 1 == rows.columns.size();
        write(*rows.columns[column], row, 0);
        if (isAmbiguous_ && !ambiguousColumn) ambiguousColumn = column;
      }
      out_ += '\n';
    }
    return ambiguousColumn;
  }

 private:
  void markSpecial(char c) { isSpecial_[static_cast<uint8_t>(c)] = true; }
  void append(const std::string& separator) { separator.size() == 1 ? out_ += separator.front() : out_ += separator; }

  void write(const Vector& vector, size_t row, size_t depth) {
    if (vector.isNull(row)) {
      out_ += *rules_.nullMarker;
      return;
    }
    switch (vector.type().kind()) {
      case TypeKind::String: return writeString(vector.at<StringRef>(row).view(), depth);
      case TypeKind::Binary: out_ += encodeBase64(vector.at<StringRef>(row).view()); return;
      case TypeKind::Array:
      case TypeKind::Map: return writeList(vector, vector.at<ListEntry>(row), depth);
      case TypeKind::Struct: return writeStruct(vector, vector.storedRow(row), depth);
      default: formatValue(out_, vector, row, TextStyle::Cast, rules_.zone);
    }
  }

  void writeList(const Vector& vector, ListEntry list, size_t depth) {
    const bool isMap = vector.type().is(TypeKind::Map);
    for (uint32_t element = list.offset; element < list.end(); ++element) {
      if (element > list.offset) append(rules_.nestedSeparators[depth]);
      write(*vector.child(0), element, depth + (isMap ? 2 : 1));
      if (!isMap) continue;
      append(rules_.nestedSeparators[depth + 1]);
      write(*vector.child(1), element, depth + 2);
    }
  }

  void writeStruct(const Vector& vector, size_t row, size_t depth) {
    for (size_t field = 0; field < vector.children().size(); ++field) {
      if (field > 0) append(rules_.nestedSeparators[depth]);
      write(*vector.child(field), row, depth + 1);
    }
  }

  void writeString(std::string_view text, size_t depth) {
    bool hasSpecial = false;
    for (const char c : text) hasSpecial |= isSpecial_[static_cast<uint8_t>(c)];
    if (hasSpecial && rules_.escape) return writeEscaped(text);
    out_ += text;
    if (hasSpecial && holdsSeparator(text, depth)) isAmbiguous_ = true;
  }

  void writeEscaped(std::string_view text) {
    for (const char c : text) {
      const bool isLineEnd = c == '\n' || c == '\r';
      if (isLineEnd && !rules_.escapesLineEnds) {
        isAmbiguous_ = true;
      } else if (isSpecial_[static_cast<uint8_t>(c)]) {
        out_ += *rules_.escape;
      }
      out_ += isLineEnd && rules_.escapesLineEnds ? (c == '\n' ? 'n' : 'r') : c;
    }
  }

  bool holdsSeparator(std::string_view text, size_t depth) const {
    const auto holds = [&](std::string_view separator) { return text.find(separator) != std::string_view::npos; };
    for (size_t level = 0; level < depth; ++level) {
      if (holds(rules_.nestedSeparators[level])) return true;
    }
    return holds("\n") || holds("\r") || (!takesRest_ && holds(dialect_.separator));
  }

  const Dialect& dialect_;
  const CellRules& rules_;
  std::string& out_;
  std::array<bool, 256> isSpecial_{};
  bool takesRest_ = false;
  bool isAmbiguous_ = false;
};

}  // namespace

LineFormatter makeHiveTextFormatter(Schema schema, Dialect dialect, CellRules rules, const StatementContext& context) {
  return [schema = std::move(schema), dialect = std::move(dialect), rules = std::move(rules), &context](
             const Batch& rows, std::string& out) {
    const std::optional<size_t> ambiguous = HiveTextWriter(dialect, rules, out).writeRows(rows);
    if (!ambiguous) return;
    context.warn(fmt::format(
        "a value in column `{}` holds a separator or a line end, so its row will not read back as it was written. "
        "Declare ESCAPED BY '\\\\', with 'serialization.escape.crlf' = 'true' for line ends, or write USING csv.",
        schema[*ambiguous].name));
  };
}

}  // namespace osmia::engine
