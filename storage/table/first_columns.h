#pragma once

#include "storage/formats/file_format.h"

namespace osmia::engine {

/// As FileFormat::read(), for files that have only the first `count` columns of `schema`. The others are NULL, whatever
/// more the files hold.
std::unique_ptr<MorselSource> readFirstColumns(const FileFormat& format, std::vector<FileInfo> files,
                                               const Schema& schema, size_t count, const ScanRequest& request,
                                               const StatementContext& context);

}  // namespace osmia::engine
