#pragma once

#include "storage/formats/parquet/options.h"

namespace osmia::engine::parquet {

/// As FileFormat::read, with a morsel for each row group that the filter does not rule out.
std::unique_ptr<MorselSource> scanFiles(std::vector<FileInfo> files, const Schema& schema, const ScanRequest& request,
                                        const ReadOptions& options, const StatementContext& context);

}  // namespace osmia::engine::parquet
