#pragma once

#include "core/io/compressed_stream.h"
#include "storage/formats/file_format.h"
#include "storage/formats/text/text_chunk.h"

namespace osmia::engine {

/// How the text of a file is stored.
struct TextOutput {
  StreamCodec codec;
  /// As resolveEncodingName gives it, or empty for UTF-8.
  std::string encoding;
  /// As in byte_separators.h.
  std::string byteSeparators;
  /// Whole lines that come before and after the rows.
  std::string header;
  std::string footer;
  std::vector<std::string> columnNames;
  /// As writesVerbatim gives it. Otherwise a string that is not UTF-8 is an error, as it would be for a reader.
  bool isVerbatim = false;
};

/// Output that `lines` reads back whole: it has as many header and footer lines as are skipped. The last header line
/// names the columns.
TextOutput outputFor(const LineOptions& lines, const StreamCodec& codec, const Schema& schema,
                     std::string_view separator, bool isVerbatim);

/// Whether the rows are written as they are, even if they would read back otherwise. One column that goes to a
/// directory is text that the query has put together itself.
inline bool writesVerbatim(bool isDirectoryOutput, const Schema& schema) {
  return isDirectoryOutput && schema.size() == 1;
}

/// The error for a value that would not read back as it is. `fault` follows "a value", and `remedy` is a sentence.
[[noreturn]] void refuseValue(std::string_view column, std::string_view fault, std::string_view remedy);

/// Appends a line for each row, in UTF-8. Any number of threads call it at once.
using LineFormatter = std::function<void(const Batch& rows, std::string& out)>;

/// A writer that formats, encodes and compresses each chunk of rows on the thread that has it.
std::unique_ptr<RowWriter> makeLineWriter(File& file, TextOutput output, LineFormatter format);

}  // namespace osmia::engine
