#pragma once

#include "storage/formats/file_format.h"

namespace osmia::engine {

/// Apache Parquet. docs/file-formats.md lists its options and how its types map to SQL's.
std::unique_ptr<FileFormat> makeParquetFormat(const FormatSpec& spec, const StatementContext& context);

}  // namespace osmia::engine
