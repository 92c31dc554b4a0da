#include "storage/formats/text/csv_inference.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "storage/formats/text/advice.h"
#include "storage/formats/text/column_evidence.h"
#include "storage/formats/text/header_matcher.h"

namespace osmia::engine {
namespace {

constexpr size_t kMostColumns = 20480;  // As in Spark.
constexpr size_t kRowsCompared = 20;

/// Where the header is, or else the first row of data.
size_t findFirstRow(const DelimitedRows& rows, const Dialect& dialect) {
  size_t row = 0;
  while (dialect.hasHeader && row < rows.size() && isEmptyRow(rows.line(row), dialect)) ++row;
  return row;
}

Schema makeStringColumns(std::vector<std::string> cells, bool isHeader) {
  if (!isHeader) cells.assign(cells.size(), "");
  Schema schema;
  for (std::string& name : nameColumns(cells)) schema.push_back({std::move(name), TypeKind::String});
  return schema;
}

/// The first of the early rows that is filled as far as most of them are. Any rows before it may be a title.
size_t findLikelyFirstRow(const DelimitedRows& rows, size_t first) {
  std::vector<size_t> widths;
  for (size_t row = first; row < std::min(rows.size(), first + kRowsCompared); ++row) {
    size_t width = rows.cellCount(row);
    while (width > 0 && rows.isEmptyFrom(row, width - 1)) --width;
    widths.push_back(width);
  }
  const auto commonness = [&](size_t width) { return std::pair(std::ranges::count(widths, width), width); };
  const size_t usual = std::ranges::max(widths, {}, commonness);
  return first + (std::ranges::find_if(widths, [&](size_t width) { return width >= usual; }) - widths.begin());
}

/// Below a title, a wrong separator shows only in the later rows.
std::string adviseOnTitleAndSeparator(const DelimitedRows& rows, size_t first, const Dialect& dialect) {
  const size_t last = std::min(rows.size(), first + kRowsCompared) - 1;
  if (last < first + 2) return "";
  const auto advise = [&](size_t row) {
    return adviseOnSeparator(rows.line(row), 1, dialect, TextFamily::SparkSource);
  };
  const std::string advice = advise(last);
  if (advice.empty() || advice != advise(last - 1)) return "";
  return advice + " A title above the header needs the option skipRows.";
}

/// A wrong separator or a title decides the columns, and so would make every query on them fail or mislead.
void noteOddStart(const DelimitedRows& rows, size_t first, const TextChunk& chunk, const DelimitedLayout& layout,
                  ProblemLog& problems) {
  const std::string_view line = rows.line(first);
  const size_t cellCount = rows.cellCount(first);
  std::string hint = adviseOnSeparator(line, cellCount, layout.dialect, TextFamily::SparkSource);
  const size_t likely = findLikelyFirstRow(rows, first);
  const bool mayBeTitle = layout.dialect.hasHeader || cellCount < rows.cellCount(likely);
  if (likely > first && mayBeTitle) {
    const size_t lines = layout.lines.headerLines + chunk.placeOf(rows.line(likely).data()).linesIntoChunk;
    hint += fmt::format("{}Later lines have more cells. If it is a title, add the option skipRows '{}'.",
                        hint.empty() ? "" : " ", lines);
  }
  if (hint.empty() && cellCount == 1 && layout.dialect.hasHeader)
    hint = adviseOnTitleAndSeparator(rows, first, layout.dialect);
  if (hint.empty()) return;
  problems.noteLines("start", chunk, line.data(), 1, [&] {
    return Problem{
        .what = fmt::format("{} gives the table {} column{}", excerptOf(line), cellCount, cellCount == 1 ? "" : "s"),
        .hint = hint};
  });
}

std::shared_ptr<TextFiles> openFiles(const std::vector<FileInfo>& files, const DelimitedLayout& layout,
                                     const StatementContext& context) {
  return std::make_shared<TextFiles>(files, layout.recordLines(), context, TextFiles::Purpose::Inference);
}

Schema readColumnNames(const std::shared_ptr<TextFiles>& text, const DelimitedLayout& layout) {
  ProblemLog problems(text, false);
  while (const std::unique_ptr<TextPart> part = text->nextPart()) {
    while (const std::optional<TextChunk> chunk = part->next()) {
      const DelimitedRows rows(*chunk, layout.dialectOf(*chunk), 0, problems);
      const size_t first = findFirstRow(rows, layout.dialect);
      if (first == rows.size()) continue;
      if (rows.cellCount(first) > kMostColumns) {
        problems.fail(*chunk, rows.line(first).data(),
                      {.what = fmt::format("a table cannot have more than {} columns", kMostColumns)});
      }
      noteOddStart(rows, first, *chunk, layout, problems);
      return makeStringColumns(rows.readNames(first), layout.dialect.hasHeader);
    }
  }
  return {};
}

std::vector<ColumnEvidence> examineChunk(const TextChunk& chunk, std::vector<ColumnEvidence> columns,
                                         const DelimitedLayout& layout, HeaderMatcher& headers,
                                         const ProblemLog& problems) {
  DelimitedRows rows(chunk, layout.dialectOf(chunk), columns.size(), problems);
  headers.arrange(rows, chunk, problems);
  const bool hasHeader = chunk.startsFile && layout.dialect.hasHeader;
  PodArray<Cell> buffer(kBatchSize);
  for (size_t row = hasHeader ? findFirstRow(rows, layout.dialect) + 1 : 0; row < rows.size(); row += kBatchSize) {
    const std::span<Cell> cells(buffer.data(), std::min(kBatchSize, rows.size() - row));
    Arena arena;
    for (size_t column = 0; column < columns.size(); ++column) {
      if (columns[column].isSettled()) continue;
      rows.readCells(column, row, cells, arena);
      columns[column].examine(cells, [&](const Cell& cell) { return chunk.placeOf(rows.line(row + cell.row).data()); });
    }
  }
  return columns;
}

void inferTypes(Schema& schema, const std::vector<FileInfo>& files, const DelimitedLayout& layout, bool prefersDates,
                const StatementContext& context) {
  const std::shared_ptr<TextFiles> text = openFiles(files, layout, context);
  HeaderMatcher headers(namesOf(schema), layout.headerNames, openFiles(files, layout, context));
  const ProblemLog problems(text, false);
  const std::vector<ColumnEvidence> blank(schema.size(), ColumnEvidence(layout.rules, prefersDates));
  std::vector<ColumnEvidence> columns = blank;
  std::mutex mutex;
  text->forEachChunk([&](const TextChunk& chunk) {
    const std::vector<ColumnEvidence> found = examineChunk(chunk, blank, layout, headers, problems);
    const std::lock_guard lock(mutex);
    for (size_t i = 0; i < columns.size(); ++i) columns[i].merge(found[i]);
  });
  for (size_t i = 0; i < columns.size(); ++i) {
    schema[i].type = columns[i].type();
    if (const std::optional<ColumnEvidence::Doubt> doubt = columns[i].doubt()) {
      context.warn(fmt::format("{}: {} makes the column `{}` a string. {}", text->describe(doubt->place),
                               excerptOf(doubt->text), schema[i].name, doubt->advice));
    }
  }
}

}  // namespace

Schema inferCsvSchema(const std::vector<FileInfo>& files, const DelimitedLayout& layout, CsvInference wanted,
                      const StatementContext& context) {
  Schema schema = readColumnNames(openFiles(files, layout, context), layout);
  if (schema.empty()) {
    throw SqlError(ErrorClass::UnableToInferSchema, "cannot infer the columns: {}",
                   files.empty() ? "there are no files" : fmt::format("`{}` has no rows", files.front().path))
        .withHint("Declare the columns, or check the path and the option skipRows.");
  }
  if (wanted.infersTypes) inferTypes(schema, files, layout, wanted.prefersDates, context);
  return schema;
}

}  // namespace osmia::engine
