#pragma once

#include "storage/formats/file_format.h"
#include "storage/formats/parquet/metadata.h"

namespace osmia::engine::parquet {

/// As FileFormat::write. Each chunk of rows becomes a row group.
std::unique_ptr<RowWriter> makeWriter(File& file, const Schema& schema, PageCodec codec);

}  // namespace osmia::engine::parquet
