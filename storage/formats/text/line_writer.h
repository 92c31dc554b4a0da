#pragma once

#include "core/io/compression.h"
#include "storage/formats/file_format.h"
#include "storage/formats/text/text_chunk.h"

namespace osmia::engine {

/// How the text of a file is stored.
struct TextOutput {
  Codec codec = Codec::None;
  /// As resolveEncodingName gives it, or empty for UTF-8.
  std::string encoding;
  /// Whole lines that come before and after the rows.
  std::string header;
  std::string footer;
};

/// Output that `lines` reads back whole: it has as many header and footer lines as are skipped. The last header line
/// names the columns.
TextOutput outputFor(const LineOptions& lines, Codec codec, const Schema& schema, std::string_view separator);

/// Appends a line for each row, in UTF-8. Any number of threads call it at once.
using LineFormatter = std::function<void(const Batch& rows, std::string& out)>;

/// A writer that formats, encodes and compresses each chunk of rows on the thread that has it.
std::unique_ptr<RowWriter> makeLineWriter(File& file, TextOutput output, LineFormatter format);

}  // namespace osmia::engine
