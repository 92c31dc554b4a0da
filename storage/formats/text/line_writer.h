#pragma once

#include "core/io/compression.h"
#include "storage/formats/file_format.h"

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

/// Appends a line for each row, in UTF-8. Any number of threads call it at once.
using LineFormatter = std::function<void(const Batch& rows, std::string& out)>;

/// A writer that formats, encodes and compresses each chunk of rows on the thread that has it.
std::unique_ptr<RowWriter> makeLineWriter(File& file, TextOutput output, LineFormatter format);

}  // namespace osmia::engine
