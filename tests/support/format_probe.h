#pragma once

#include "core/text/format_value.h"
#include "storage/formats/file_format.h"

namespace osmia::engine {

/// The rows of a file that may be damaged, a line for each. With no `schema`, it is inferred.
inline std::string probeFile(const std::string& path, const FormatSpec& spec, Schema schema,
                             const StatementContext& context, size_t mostBatches = SIZE_MAX) {
  const auto format = makeFileFormat(spec, context);
  const std::vector<FileInfo> files{context.files().info(path).value_or(FileInfo{.path = path})};
  if (schema.empty()) schema = format->inferSchema(files, context);
  ScanRequest request;
  for (size_t column = 0; column < schema.size(); ++column) request.columns.push_back(column);
  std::string text;
  const auto source = format->read(files, schema, request, context);
  while (const auto morsel = source->next()) {
    for (size_t count = 0; count < mostBatches; ++count) {
      const std::optional<Batch> batch = readBatch(*morsel, schema.size());
      if (!batch) break;
      for (size_t row = 0; row < batch->rowCount; ++row) {
        for (const VectorPtr& column : batch->columns) {
          formatValue(text, *column, row, TextStyle::Hive, TimeZone());
          text += '|';
        }
        text += '\n';
      }
    }
  }
  return text;
}

}  // namespace osmia::engine
