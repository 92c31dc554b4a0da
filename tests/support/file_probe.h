#pragma once

#include "core/vector/compare.h"
#include "storage/formats/file_format.h"

namespace osmia::engine {

/// Uses the statistics and every value of a file that may be damaged, and returns a hash of the values.
inline uint64_t probeFile(const std::string& formatName, const std::string& path, const StatementContext& context) {
  constexpr size_t kMostBatches = 8;  // A few bytes can stand for billions of rows.
  const auto format = makeFileFormat({.name = formatName}, context);
  const std::vector<FileInfo> files{*context.files().info(path)};
  const Schema schema = format->inferSchema(files, context);
  const auto filter = std::make_shared<ScanFilter>();
  ScanRequest request{.filter = filter};
  for (size_t column = 0; column < schema.size(); ++column) {
    request.columns.push_back(column);
    filter->narrow(column, {});
  }
  uint64_t hash = 0;
  const auto source = format->read(files, schema, request, context);
  while (const auto morsel = source->next()) {
    for (size_t batch = 0; batch < kMostBatches && morsel->nextBatch() > 0; ++batch) {
      // Every other batch leaves some columns to be skipped.
      for (size_t column = 0; column < schema.size(); column += 1 + batch % 2) {
        const VectorPtr values = morsel->column(column);
        for (size_t row = 0; row < values->size(); ++row) hash = combineHashes(hash, hashRow(*values, row));
      }
    }
  }
  return hash;
}

}  // namespace osmia::engine
