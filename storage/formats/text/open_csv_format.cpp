#include "storage/formats/text/csv_writer.h"
#include "storage/formats/text/delimited_source.h"
#include "storage/formats/text/format_options.h"
#include "storage/formats/text/text_formats.h"

namespace osmia::engine {
namespace {

constexpr std::string_view kName = "OpenCSVSerde";

class OpenCsvFormat final : public FileFormat {
 public:
  OpenCsvFormat(const FormatSpec& spec, const StatementContext& context) : isDirectoryOutput_(spec.isDirectoryOutput) {
    const FormatOptions options(spec);
    codecName_ = options.codecName(context);
    Dialect& dialect = layout_.dialect;
    dialect.separator = options.separator("separatorChar", ",");
    dialect.quote = options.character("quoteChar", '"');
    dialect.escape = options.character("escapeChar", '"');
    dialect.skipsEmptyRows = options.flag("skipEmptyRows", false);
    // With its default, Hive doubles the quotes that it writes, yet reads a backslash as an escape.
    doublesQuotes_ = dialect.escape == '"';
    if (doublesQuotes_) dialect.escape = '\\';
    settleQuoting(dialect);
    layout_.lines = options.serDeLines();
    layout_.rules.family = TextFamily::OtherSerDe;
  }

  Schema inferSchema(const std::vector<FileInfo>&, const StatementContext&) const override { demandDeclaredColumns(); }

  std::unique_ptr<MorselSource> read(std::vector<FileInfo> files, const Schema& schema, const ScanRequest& request,
                                     const StatementContext& context) const override {
    refuseNestedColumns(schema, kName);
    DelimitedLayout layout = layout_;
    layout.rules.zone = context.timeZone();
    return readDelimited(std::move(files), schema, request, layout, context);
  }

  std::unique_ptr<RowWriter> write(File& file, const Schema& schema, const StatementContext& context) const override {
    refuseNestedColumns(schema, kName);
    CsvStyle style{.dialect = layout_.dialect,
                   .columnNames = namesOf(schema),
                   .lineEnd = layout_.lines.lineEnd,
                   .isVerbatim = writesVerbatim(isDirectoryOutput_, schema),
                   .quotesAll = true,
                   .doublesQuotes = doublesQuotes_,
                   .zone = context.timeZone()};
    TextOutput output =
        outputFor(layout_.lines, codecNamed(codecName_), schema, style.dialect.separator, style.isVerbatim);
    return makeLineWriter(file, std::move(output), makeCsvFormatter(std::move(style)));
  }

  std::string extension() const override { return std::string(codecNamed(codecName_).fileEnding); }

 private:
  DelimitedLayout layout_;
  std::string codecName_;
  bool isDirectoryOutput_;
  bool doublesQuotes_;
};

}  // namespace

std::unique_ptr<FileFormat> makeOpenCsvFormat(const FormatSpec& spec, const StatementContext& context) {
  return std::make_unique<OpenCsvFormat>(spec, context);
}

}  // namespace osmia::engine
