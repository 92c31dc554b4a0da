#include "storage/formats/text/csv_writer.h"
#include "storage/formats/text/delimited_source.h"
#include "storage/formats/text/format_options.h"
#include "storage/formats/text/text_formats.h"

namespace osmia::engine {
namespace {

constexpr std::string_view kName = "OpenCSVSerde";

class OpenCsvFormat final : public FileFormat {
 public:
  explicit OpenCsvFormat(const FormatOptions& options) : codec_(options.codec()) {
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
    CsvStyle style{
        .dialect = layout_.dialect, .quotesAll = true, .doublesQuotes = doublesQuotes_, .zone = context.timeZone()};
    return makeLineWriter(file, outputFor(layout_.lines, codec_, schema, layout_.dialect.separator),
                          makeCsvFormatter(std::move(style)));
  }

  std::string extension() const override { return std::string(fileEndingOf(codec_)); }

 private:
  DelimitedLayout layout_;
  Codec codec_;
  bool doublesQuotes_;
};

}  // namespace

std::unique_ptr<FileFormat> makeOpenCsvFormat(const FormatSpec& spec, const StatementContext& /*context*/) {
  return std::make_unique<OpenCsvFormat>(FormatOptions(spec));
}

}  // namespace osmia::engine
