#include "storage/formats/text/line_writer.h"

#include <utility>

#include "core/base/ascii.h"
#include "core/text/encoding.h"
#include "core/text/format_value.h"
#include "storage/formats/text/byte_separators.h"
#include "storage/formats/text/problem_log.h"

namespace osmia::engine {
namespace {

class LineWriter final : public RowWriter {
 public:
  LineWriter(File& file, TextOutput output, LineFormatter format)
      : file_(file, output.codec), output_(std::move(output)), format_(std::move(format)) {
    // iconv would start every chunk with a byte order mark, and a file takes only one.
    if (output_.encoding == "UTF-16" || output_.encoding == "UTF-32") {
      output_.encoding += "BE";
      output_.header.insert(0, kUtf8ByteOrderMark);
    }
    if (!output_.header.empty()) store(output_.header)();
  }

  Append encode(const Batch& rows) override {
    std::string text;
    format_(rows, text);
    if (!output_.isVerbatim && findInvalidUtf8(text)) refuseInvalidText(rows);
    return store(std::move(text));
  }

  void catchUp() override { file_.catchUp(); }

  void finish() override {
    if (!output_.footer.empty()) store(output_.footer)();
    file_.finish();
  }

 private:
  void refuseInvalidText(const Batch& rows) const {
    for (size_t column = 0; column < rows.columns.size(); ++column) {
      std::string text;
      for (size_t row = 0; row < rows.rowCount; ++row) {
        formatValue(text, *rows.columns[column], row, TextStyle::Cast, TimeZone());
        text += '\n';
      }
      if (findInvalidUtf8(text))
        refuseValue(output_.columnNames[column], "is not valid UTF-8",
                    "Write it with base64 or hex, or declare STORED AS PARQUET.");
    }
  }

  Append store(std::string text) {
    if (!output_.encoding.empty() && output_.encoding != kUtf8) text = transcode(text);
    if (!output_.byteSeparators.empty()) text = narrowSeparators(text, output_.byteSeparators);
    if (output_.codec.isNone())
      return [this, plain = std::make_shared<const std::string>(std::move(text))] { file_.append(*plain, plain); };
    return [this, block = file_.compress(text)] { file_.append(block.view(), block.owner()); };
  }

  std::string transcode(std::string_view text) const {
    std::string encoded;
    const std::string_view rest = Transcoder(kUtf8, output_.encoding).convertAll(text, encoded);
    if (rest.empty()) return encoded;
    throw SqlError(ErrorClass::IncompatibleDataForTable, "the encoding {} cannot hold the first character of {}",
                   output_.encoding, excerptOf(rest.substr(0, rest.find('\n'))));
  }

  CompressedOutput file_;
  TextOutput output_;
  LineFormatter format_;
};

}  // namespace

TextOutput outputFor(const LineOptions& lines, const StreamCodec& codec, const Schema& schema,
                     std::string_view separator, bool isVerbatim) {
  if (lines.isSequenceFile) {
    throw SqlError(ErrorClass::UnsupportedFeature, "writing a SequenceFile is not supported")
        .withHint("Write to a table that is STORED AS PARQUET or TEXTFILE.");
  }
  constexpr size_t kMostSkippedLines = 10000;
  if (std::max(lines.headerLines, lines.footerLines) > kMostSkippedLines) {
    throw SqlError(ErrorClass::IncompatibleDataForTable,
                   "cannot write to a table that skips more than {} lines of each file", kMostSkippedLines);
  }
  TextOutput output{
      .codec = codec, .encoding = lines.encoding, .columnNames = namesOf(schema), .isVerbatim = isVerbatim};
  for (size_t line = 1; line <= lines.headerLines; ++line) {
    output.header += (line == lines.headerLines ? joinText(namesOf(schema), separator) : "#") + lines.lineEnd;
  }
  for (size_t line = 0; line < lines.footerLines; ++line) output.footer += "#" + lines.lineEnd;
  return output;
}

void refuseValue(std::string_view column, std::string_view fault, std::string_view remedy) {
  throw SqlError(ErrorClass::IncompatibleDataForTable,
                 "a value in column `{}` {}, so it would not read back as it was written", column, fault)
      .withHint(std::string(remedy));
}

std::unique_ptr<RowWriter> makeLineWriter(File& file, TextOutput output, LineFormatter format) {
  return std::make_unique<LineWriter>(file, std::move(output), std::move(format));
}

}  // namespace osmia::engine
