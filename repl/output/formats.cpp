#include "repl/output/formats.h"

#include <fmt/format.h>

#include <set>

#include "repl/output/display_text.h"
#include "repl/output/table.h"

namespace osmia::repl {
namespace {

using Fields = std::vector<Field>;
constexpr size_t kNotFound = std::string_view::npos;

bool isUsersText(const Type& type) {
  return type.kind() == TypeKind::String || type.kind() == TypeKind::Binary || type.kind() == TypeKind::Variant;
}

class HiveFormatter : public Formatter {
 public:
  HiveFormatter(const Fields& columns, bool hasHeader) : columns_(columns), hasHeader_(hasHeader) {}

  void begin(std::string& out) override {
    if (!hasHeader_) return;
    for (const Field& column : columns_) out += column.name + '\t';
    out.back() = '\n';
  }

  void add(const Batch& batch, std::string& out) override {
    for (size_t row = 0; row < batch.rowCount; ++row) {
      for (const Column& column : batch.columns) {
        column.appendText(row, out);
        out += '\t';
      }
      out.back() = '\n';
    }
  }

 private:
  const Fields& columns_;
  bool hasHeader_;
};

/// A line for each value, for rows that are too wide to read across.
class LineFormatter : public Formatter {
 public:
  explicit LineFormatter(const Fields& columns) {
    size_t width = 0;
    for (const Field& column : columns) width = std::max(width, displayWidth(column.name));
    for (const Field& column : columns) labels_.push_back(fit(column.name, width, Alignment::Right) + ": ");
  }

  void add(const Batch& batch, std::string& out) override {
    for (size_t row = 0; row < batch.rowCount; ++row) {
      out += fmt::format("*** row {} ***\n", ++rowCount_);
      for (size_t i = 0; i < labels_.size(); ++i) {
        batch.columns[i].appendText(row, out += labels_[i]);
        out += '\n';
      }
    }
  }

 private:
  std::vector<std::string> labels_;
  size_t rowCount_ = 0;
};

/// RFC 4180. NULL is an empty field, and the empty string is `""`.
class CsvFormatter : public Formatter {
 public:
  explicit CsvFormatter(const Fields& columns) : columns_(columns) {
    for (const Field& column : columns) isText_.push_back(isUsersText(column.type));
  }

  void begin(std::string& out) override {
    for (const Field& column : columns_) {
      out += column.name;
      endField(out, out.size() - column.name.size(), true);
    }
    endRecord(out);
  }

  void add(const Batch& batch, std::string& out) override {
    for (size_t row = 0; row < batch.rowCount; ++row) {
      for (size_t i = 0; i < batch.columns.size(); ++i) {
        if (batch.columns[i].isNull(row)) {
          out += ',';
          continue;
        }
        const size_t start = out.size();
        batch.columns[i].appendText(row, out);
        endField(out, start, isText_[i]);
      }
      endRecord(out);
    }
  }

 private:
  /// Whether a spreadsheet would compute the text. A signed number is harmless.
  static bool looksLikeFormula(std::string_view text) {
    if (text.starts_with('\t') || text.starts_with('\r')) return true;
    const size_t first = text.find_first_not_of(" \n");
    if (first == kNotFound) return false;
    const bool isSigned = text[first] == '+' || text[first] == '-';
    return text[first] == '=' || text[first] == '@' ||
           (isSigned && text.find_first_not_of("0123456789.", first + 1) != kNotFound);
  }

  /// Escapes, in place, the field that runs from `start` to the end of `out`.
  static void endField(std::string& out, size_t start, bool isText) {
    if (isText && looksLikeFormula(std::string_view(out).substr(start))) out.insert(start, 1, '\'');
    bool needsQuotes = start == out.size();
    for (const char c : std::string_view(out).substr(start))
      needsQuotes |= c == ',' || c == '"' || c == '\n' || c == '\r';
    if (needsQuotes) {
      const std::string field = out.substr(start);
      out.resize(start);
      out += '"';
      for (const char c : field) out.append(c == '"' ? 2 : 1, c);
      out += '"';
    }
    out += ',';
  }

  static void endRecord(std::string& out) {
    out.back() = '\r';
    out += '\n';
  }

  const Fields& columns_;
  std::vector<bool> isText_;
};

/// An array with one object on each line.
class JsonFormatter : public Formatter {
 public:
  explicit JsonFormatter(const Fields& columns) {
    std::set<std::string> taken;
    for (const Field& column : columns) {
      std::string name = column.name;  // Readers of JSON keep only one value of a repeated key.
      for (size_t copy = 2; !taken.insert(name).second; ++copy) name = fmt::format("{}_{}", column.name, copy);
      keys_.push_back(fmt::format("{}\"{}\":", keys_.empty() ? '{' : ',', escape(name)));
    }
  }

  void add(const Batch& batch, std::string& out) override {
    for (size_t row = 0; row < batch.rowCount; ++row) {
      out += hasRows_ ? ",\n" : "[\n";
      hasRows_ = true;
      for (size_t i = 0; i < keys_.size(); ++i) {
        out += keys_[i];
        batch.columns[i].appendJson(row, out);
      }
      out += '}';
    }
  }

  void finish(std::string& out) override { out += hasRows_ ? "\n]\n" : "[]\n"; }

 private:
  static std::string escape(std::string_view name) {
    std::string escaped;
    for (const char c : name) {
      if (c == '"' || c == '\\') escaped += '\\';
      escaped += static_cast<unsigned char>(c) < ' ' ? fmt::format("\\u{:04x}", static_cast<int>(c)) : std::string{c};
    }
    return escaped;
  }

  std::vector<std::string> keys_;
  bool hasRows_ = false;
};

/// A table of GitHub's Markdown. The blank line after it keeps the next result out of it.
class MarkdownFormatter : public Formatter {
 public:
  explicit MarkdownFormatter(const Fields& columns) : columns_(columns) {}

  void begin(std::string& out) override {
    for (const Field& column : columns_) appendCell(column.name, out);
    out += "|\n";
    for (const Field& column : columns_) out += column.type.isNumeric() ? "| ---: " : "| --- ";
    out += "|\n";
  }

  void add(const Batch& batch, std::string& out) override {
    for (size_t row = 0; row < batch.rowCount; ++row) {
      for (const Column& column : batch.columns) appendCell(column.text(row), out);
      out += "|\n";
    }
  }

  void finish(std::string& out) override { out += '\n'; }

 private:
  static void appendCell(std::string_view value, std::string& out) {
    constexpr std::string_view kMarkup = "\\`*_[]|~$";
    const std::string text = showControls(value, "\n");
    const auto isWordAt = [&](size_t at) { return at < text.size() && std::isalnum(static_cast<uint8_t>(text[at])); };
    out += "| ";
    for (size_t at = 0; at < text.size(); ++at) {
      switch (text[at]) {
        case '\n': out += "<br>"; break;
        case '<': out += "&lt;"; break;
        case '>': out += "&gt;"; break;
        case '&': out += "&amp;"; break;
        default:
          // An underscore inside a word, as in most column names, starts no emphasis.
          const bool isInert = text[at] == '_' && at > 0 && isWordAt(at - 1) && isWordAt(at + 1);
          if (kMarkup.find(text[at]) != kNotFound && !isInert) out += '\\';
          out += text[at];
      }
    }
    out += ' ';
  }

  const Fields& columns_;
};

}  // namespace

Format formatNamed(std::string_view name) {
  for (size_t i = 0; i < std::size(kFormatNames); ++i) {
    if (toLower(name) == kFormatNames[i]) return static_cast<Format>(i);
  }
  throw Error(fmt::format("there is no format `{}`; choose hive, table, line, csv, json or markdown", name));
}

std::unique_ptr<Formatter> makeFormatter(Format format, const Fields& columns, const Layout& layout) {
  switch (format) {
    case Format::Table: return makeTableFormatter(columns, layout);
    case Format::Csv: return std::make_unique<CsvFormatter>(columns);
    case Format::Json: return std::make_unique<JsonFormatter>(columns);
    case Format::Markdown: return std::make_unique<MarkdownFormatter>(columns);
    case Format::Line: return std::make_unique<LineFormatter>(columns);
    default: return std::make_unique<HiveFormatter>(columns, layout.hasHeader);
  }
}

}  // namespace osmia::repl
