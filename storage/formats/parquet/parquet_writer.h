#pragma once

#include "storage/formats/parquet/options.h"

namespace osmia::engine::parquet {

/// As FileFormat::write. Each chunk of rows becomes a row group.
std::unique_ptr<RowWriter> makeWriter(File& file, const Schema& schema, const WriteOptions& options);

}  // namespace osmia::engine::parquet
