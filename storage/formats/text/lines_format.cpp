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

class LinesFormat final : public FileFormat {
 public:
  LinesFormat(const FormatSpec& spec, const StatementContext& context)
      : layout_{.lines = FormatOptions(spec).sourceLines(), .rules = {.family = TextFamily::SparkSource}},
        codecName_(FormatOptions(spec).codecName(context)),
        isDirectoryOutput_(spec.isDirectoryOutput) {}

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
    const bool isVerbatim = writesVerbatim(isDirectoryOutput_, schema);
    const auto format = [column = schema[0].name, lineEnd = layout_.lines.lineEnd, isVerbatim](const Batch& rows,
                                                                                               std::string& out) {
      const Reader<StringRef> lines(*rows.columns[0]);
      for (size_t row = 0; row < rows.rowCount; ++row) {
        const size_t start = out.size();
        if (!lines.isNull(row)) out += lines[row].view();
        if (!isVerbatim && (out.find('\n', start) != std::string::npos || out.find('\r', start) != std::string::npos))
          refuseValue(column, "holds a line end", "Declare the table USING csv or USING json.");
        out += lineEnd;
      }
    };
    return makeLineWriter(file, outputFor(layout_.lines, codecNamed(codecName_), schema, "", isVerbatim), format);
  }

  std::string extension() const override { return fmt::format(".txt{}", codecNamed(codecName_).fileEnding); }

 private:
  DelimitedLayout layout_;
  std::string codecName_;
  bool isDirectoryOutput_;
};

}  // namespace

std::unique_ptr<FileFormat> makeLinesFormat(const FormatSpec& spec, const StatementContext& context) {
  return std::make_unique<LinesFormat>(spec, context);
}

}  // namespace osmia::engine
