// Reads arbitrary bytes in every text format. The first byte picks the format, and the second the columns. Beyond not
// crashing, a reader must give the same rows wherever its chunks are cut.

#include <cstdlib>

#include "core/text/format_value.h"
#include "storage/formats/text/delimited_source.h"
#include "tests/support/data_files.h"
#include "tests/support/test_context.h"

namespace osmia::engine {
namespace {

const std::vector<FormatSpec> kSpecs = {
    {"textfile", {{"field.delim", ","}, {"collection.delim", ";"}, {"mapkey.delim", ":"}}},
    {"textfile", {{"field.delim", ","}, {"escape.delim", "\\"}, {"serialization.escape.crlf", "true"}}},
    {"textfile", {{"skip.header.line.count", "2"}, {"skip.footer.line.count", "2"}, {"serialization.null.format", ""}}},
    {"textfile", {{"serialization.encoding", "GBK"}, {"serialization.last.column.takes.rest", "true"}}},
    {"multidelimitserde", {{"field.delim", "||"}, {"escape.delim", "\\"}}},
    {"regexserde", {{"input.regex", "(\\w*) (\\S+)?(.*)"}}},
    {"opencsvserde", {}},
    {"csv", {{"header", "true"}, {"inferschema", "true"}, {"preferdate", "true"}}},
    {"csv", {{"sep", "; "}, {"escape", "\\"}, {"comment", "#"}, {"mode", "DROPMALFORMED"}, {"emptyvalue", "-"}}},
    {"csv", {{"inferschema", "true"}, {"decimalcomma", "true"}, {"thousandssep", "."}, {"dateformat", "d/M/y"}}},
    {"csv", {{"quote", ""}, {"ignoreleadingwhitespace", "true"}, {"ignoretrailingwhitespace", "true"}}},
    {"text", {{"skiprows", "1"}}},
};

/// The empty one is inferred.
const std::vector<std::vector<Type>> kColumnTypes = {
    {},
    {TypeKind::String},
    {TypeKind::Int, TypeKind::Double, TypeKind::String},
    {Type::decimal(9, 2), TypeKind::Date, TypeKind::Timestamp},
    {TypeKind::Boolean, TypeKind::Binary, Type::decimal(38, 10), TypeKind::Float, TypeKind::BigInt},
    {Type::map(TypeKind::Int, Type::array(TypeKind::String)), Type::array(Type::structOf({{"a", TypeKind::TinyInt}}))},
};

ScanRequest allColumnsOf(const Schema& schema) {
  ScanRequest request;
  for (size_t i = 0; i < schema.size(); ++i) request.columns.push_back(i);
  return request;
}

std::string printRows(MorselSource& source, size_t columnCount) {
  std::string text;
  while (const std::unique_ptr<Morsel> morsel = source.next()) {
    while (const std::optional<Batch> batch = readBatch(*morsel, columnCount)) {
      for (size_t row = 0; row < batch->rowCount; ++row) {
        for (const VectorPtr& column : batch->columns) {
          formatValue(text, *column, row, TextStyle::Hive, TimeZone());
          text += '\1';
        }
      }
    }
  }
  return text;
}

void readInFormat(const std::vector<FileInfo>& files, const FormatSpec& spec, const std::vector<Type>& types,
                  const StatementContext& context) {
  try {
    const std::unique_ptr<FileFormat> format = makeFileFormat(spec, context);
    Schema schema = types.empty() ? format->inferSchema(files, context) : Schema();
    for (const Type& type : types) schema.push_back({fmt::format("c{}", schema.size()), type});
    printRows(*format->read(files, schema, allColumnsOf(schema), context), schema.size());
  } catch (const SqlError&) {
    // Refusing the input is a right answer.
  }
}

/// Nothing if the text is refused.
std::optional<std::string> readInChunks(const std::vector<FileInfo>& files, uint8_t choices, size_t chunkSize,
                                        const StatementContext& context) {
  const auto chosen = [&](int bit, char c) { return (choices >> bit & 1) != 0 ? std::optional(c) : std::nullopt; };
  const DelimitedLayout layout{.lines = {.headerLines = choices & 1U, .chunkSize = chunkSize, .morselSize = chunkSize},
                               .dialect = {.separator = chosen(1, 0) ? "," : ", ",
                                           .quote = chosen(2, '"'),
                                           .escape = chosen(3, '\\'),
                                           .comment = chosen(2, 0) ? chosen(4, '#') : std::nullopt,
                                           .hasHeader = chosen(2, 0) && chosen(5, 0)}};
  const Schema schema{{"a", TypeKind::String}, {"b", TypeKind::String}};
  try {
    return printRows(*readDelimited(files, schema, allColumnsOf(schema), layout, context), schema.size());
  } catch (const SqlError&) {
    return std::nullopt;
  }
}

}  // namespace
}  // namespace osmia::engine

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace osmia::engine;
  if (size < 2) return 0;
  static const ScratchFolder folder;
  const TestContext context({{"spark.sql.session.timeZone", "UTC"}, {"osmia.threads", "1"}});
  const std::string path = folder.write("input", {reinterpret_cast<const char*>(data) + 2, size - 2});
  const std::vector<FileInfo> files = dataFilesUnder(path);
  readInFormat(files, kSpecs[data[0] % kSpecs.size()], kColumnTypes[data[1] % kColumnTypes.size()], context.statement);
  if (readInChunks(files, data[0], 16, context.statement) !=
      readInChunks(files, data[0], 4 * size, context.statement)) {
    std::abort();
  }
  return 0;
}
