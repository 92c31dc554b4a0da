#include "storage/formats/text/delimited_source.h"
#include "storage/formats/text/format_options.h"
#include "storage/formats/text/line_writer.h"
#include "storage/formats/text/text_formats.h"

namespace osmia::engine {
namespace {

void checkSchema(const Schema& schema) {
  if (schema.size() != 1 || !schema[0].type.is(TypeKind::String)) {
    throw SqlError("the format `text` has exactly one column, of type string")
        .withHint("For several columns, use csv or ROW FORMAT DELIMITED.");
  }
}

void formatLines(const Batch& rows, std::string& out) {
  const Reader<StringRef> lines(*rows.columns[0]);
  for (size_t row = 0; row < rows.rowCount; ++row) {
    if (!lines.isNull(row)) out += lines[row].view();
    out += '\n';
  }
}

class LinesFormat final : public FileFormat {
 public:
  explicit LinesFormat(const FormatOptions& options)
      : layout_{.lines = options.sourceLines(), .rules = {.family = TextFamily::SparkSource}}, codec_(options.codec()) {
    options.allowOnly("wholetext", {"false"});
  }

  Schema inferSchema(const std::vector<FileInfo>&, const StatementContext&) const override {
    return {{"value", TypeKind::String}};
  }

  std::unique_ptr<MorselSource> read(std::vector<FileInfo> files, const Schema& schema, const ScanRequest& request,
                                     const StatementContext& context) const override {
    checkSchema(schema);
    return readDelimited(std::move(files), schema, request, layout_, context);
  }

  std::unique_ptr<RowWriter> write(File& file, const Schema& schema, const StatementContext&) const override {
    checkSchema(schema);
    return makeLineWriter(file, outputFor(layout_.lines, codec_, schema, ""), formatLines);
  }

  std::string extension() const override { return fmt::format(".txt{}", fileEndingOf(codec_)); }

 private:
  DelimitedLayout layout_;
  Codec codec_;
};

}  // namespace

std::unique_ptr<FileFormat> makeLinesFormat(const FormatSpec& spec, const StatementContext& /*context*/) {
  return std::make_unique<LinesFormat>(FormatOptions(spec));
}

}  // namespace osmia::engine
