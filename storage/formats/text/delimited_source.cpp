#include "storage/formats/text/delimited_source.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "storage/formats/text/advice.h"

namespace osmia::engine {
namespace {

bool isString(const Field& field) { return field.type.is(TypeKind::String); }

/// As in `part-00000-5d1c7e0a-c000.csv`.
bool isNamedAsSparkOutput(std::string_view path) {
  constexpr std::string_view kStart = "part-";
  constexpr size_t kDigitCount = 5;
  const std::string_view name = path.substr(path.rfind('/') + 1);
  if (!name.starts_with(kStart)) return false;
  const std::string_view number = name.substr(kStart.size());
  return number.find_first_not_of("0123456789") == kDigitCount && number[kDigitCount] == '-';
}

/// Counts the rows of a chunk that have something in common.
struct RowTally {
  size_t count = 0;
  size_t first = 0;

  void add(size_t row) { first = count++ == 0 ? row : first; }
};

/// Compares the rows of one chunk with the table, and removes those that are not data.
class RowInspector {
 public:
  RowInspector(DelimitedRows& rows, const TextChunk& chunk, const Schema& schema, const DelimitedLayout& layout,
               ProblemLog& problems)
      : rows_(rows), chunk_(chunk), schema_(schema), layout_(layout), problems_(problems) {}

  void inspect() {
    if (chunk_.startsFile && layout_.dialect.hasHeader) {
      takeHeader();
    } else if (chunk_.startsFile && rows_.size() > 0) {
      noteUndeclaredHeader();
    }
    if (chunk_.startsFile && rows_.size() > 0) notePadding();
    noteOddRows();
    if (layout_.malformed == MalformedRows::Drop)
      rows_.removeRows([&](size_t row) { return isShort(row) || isLong(row); });
  }

  /// After inspect(): whether any row was short or long.
  bool hasMisshapenRows() const { return hasMisshapenRows_; }

 private:
  bool isShort(size_t row) const { return rows_.cellCount(row) < rows_.width(); }
  bool isLong(size_t row) const {
    return rows_.cellCount(row) > rows_.width() && !layout_.dialect.lastColumnTakesRest &&
           !rows_.isEmptyFrom(row, rows_.width());
  }
  bool areColumnNames(const std::vector<std::string>& names) const {
    return std::ranges::equal(names, schema_, equalsIgnoreCase, {}, &Field::name);
  }

  void takeHeader() {
    size_t header = 0;
    while (header < rows_.size() && isEmptyRow(rows_.line(header), layout_.dialect)) ++header;
    if (header < rows_.size()) checkHeader(header);
    rows_.removeRows([&](size_t row) { return row <= header; });
  }

  void checkHeader(size_t row) const {
    if (!layout_.checksHeader || areColumnNames(rows_.readNames(row))) return;
    problems_.fail(chunk_, rows_.line(row).data(),
                   {.what = "the header does not name the table's columns, as enforceSchema 'false' demands"});
  }

  /// In a table of strings, nothing else would show that a header is being read as data.
  void noteUndeclaredHeader() const {
    if (schema_.size() < 2 || rows_.cellCount(0) != schema_.size() || !std::ranges::all_of(schema_, isString)) return;
    if (layout_.malformed == MalformedRows::Fail || !areColumnNames(rows_.readNames(0))) return;
    problems_.noteLines("header", chunk_, rows_.line(0).data(), 1, [&] {
      return Problem{.what = "the cells are the names of the columns",
                     .outcome = "they are read as a row",
                     .hint = adviseOnHeader(layout_.rules.family)};
    });
  }

  /// People type a space after every separator, and rarely mean it as a part of the next string.
  void notePadding() const {
    const Dialect& dialect = layout_.dialect;
    if (layout_.rules.family != TextFamily::SparkSource || layout_.malformed == MalformedRows::Fail) return;
    if (dialect.trimsLeadingSpace || schema_.size() < 2 || rows_.cellCount(0) != schema_.size()) return;
    if (std::none_of(schema_.begin() + 1, schema_.end(), isString)) return;
    for (size_t cell = 1; cell < schema_.size(); ++cell) {
      if (!rows_.startsWithSpace(0, cell)) return;
    }
    problems_.noteLines("padding", chunk_, rows_.line(0).data(), 1, [] {
      return Problem{.what = "a space follows every separator",
                     .outcome = "strings keep it",
                     .hint = "To drop it, add the option ignoreLeadingWhiteSpace 'true'."};
    });
  }

  void noteOddRows() {
    // Spreadsheets save an empty row as separators alone. Only programs write `\001`, and they mean such a row.
    const size_t width = rows_.width();
    const size_t separatorsSize = (width - 1) * layout_.dialect.separator.size();
    const bool notesEmptyRows =
        layout_.dialect.separator != "\1" && width > 1 && layout_.malformed != MalformedRows::Fail;
    RowTally shortRows;
    RowTally longRows;
    RowTally emptyRows;
    for (size_t row = 0; row < rows_.size(); ++row) {
      if (rows_.cellCount(row) == width) {
        if (notesEmptyRows && rows_.line(row).size() == separatorsSize) emptyRows.add(row);
      } else if (isShort(row)) {
        shortRows.add(row);
      } else if (isLong(row)) {
        longRows.add(row);
      }
    }
    hasMisshapenRows_ = shortRows.count + longRows.count > 0;
    noteShape("short", shortRows, "the missing ones are NULL");
    noteShape("long", longRows, "the extra ones are dropped");
    if (emptyRows.count == 0) return;
    problems_.noteLines("empty", chunk_, rows_.line(emptyRows.first).data(), emptyRows.count, [] {
      return Problem{.what = "every cell is empty",
                     .outcome = "it counts as a row",
                     .hint = "To skip such lines, set the option or table property skipEmptyRows to 'true'."};
    });
  }

  void noteShape(std::string_view kind, RowTally tally, const char* outcome) const {
    if (tally.count == 0) return;
    const std::string_view line = rows_.line(tally.first);
    const size_t cellCount = rows_.cellCount(tally.first);
    problems_.noteLines(kind, chunk_, line.data(), tally.count, [&] {
      return Problem{.what = fmt::format("{} has {} cell{} for {} column{}", excerptOf(line), cellCount,
                                         cellCount == 1 ? "" : "s", rows_.width(), rows_.width() == 1 ? "" : "s"),
                     .outcome = layout_.malformed == MalformedRows::Drop ? "the row is dropped" : outcome,
                     .hint = adviseOnShape(line, cellCount, rows_.width(), chunk_.startsFile && tally.first == 0,
                                           layout_.dialect, layout_.rules.family)};
    });
  }

  DelimitedRows& rows_;
  const TextChunk& chunk_;
  const Schema& schema_;
  const DelimitedLayout& layout_;
  ProblemLog& problems_;
  bool hasMisshapenRows_ = false;
};

}  // namespace

LineOptions DelimitedLayout::recordLines() const {
  LineOptions options = lines;
  if (!dialect.quote && !dialect.hasHeader) return options;
  options.dialectOf = [usual = std::make_shared<const Dialect>(dialect),
                       ofSpark = std::make_shared<const Dialect>(dialectOfSparkFiles.value_or(dialect))](
                          std::string_view path) { return isNamedAsSparkOutput(path) ? ofSpark : usual; };
  return options;
}

std::unique_ptr<MorselSource> readDelimited(std::vector<FileInfo> files, const Schema& schema,
                                            const ScanRequest& request, const DelimitedLayout& layout,
                                            const StatementContext& context) {
  const std::shared_ptr<std::atomic<bool>>& hasLostData = request.hasLostData;
  const bool skipsLines = layout.lines.headerLines > 0 || layout.lines.footerLines > 0;
  if (hasLostData && (skipsLines || layout.lines.isSequenceFile || request.columns.size() < schema.size()))
    *hasLostData = true;
  std::shared_ptr<HeaderMatcher> headers;
  if (layout.dialect.hasHeader && !layout.checksHeader) {
    headers = std::make_shared<HeaderMatcher>(
        namesOf(schema), layout.headerNames,
        std::make_shared<TextFiles>(files, layout.recordLines(), context, TextFiles::Purpose::Inference));
  }
  const auto split = [schema, layout, headers, hasLostData](const TextChunk& chunk, ProblemLog& problems) {
    auto rows = std::make_unique<DelimitedRows>(chunk, layout.dialectOf(chunk), schema.size(), problems);
    if (headers) headers->arrange(*rows, chunk, problems);
    RowInspector inspector(*rows, chunk, schema, layout, problems);
    inspector.inspect();
    if (hasLostData && (inspector.hasMisshapenRows() || rows->hasSkippedEmptyRows() || chunk.hasReplacedBytes))
      *hasLostData = true;
    return rows;
  };
  return readCells(std::move(files),
                   {.schema = schema,
                    .columns = request.columns,
                    .lines = layout.recordLines(),
                    .rules = layout.rules,
                    .malformed = layout.malformed,
                    .hasLostData = hasLostData,
                    .split = split},
                   context);
}

}  // namespace osmia::engine
