#pragma once

#include "storage/formats/avro/options.h"

namespace osmia::engine::avro {

/// Throws unless it starts with a header.
void checkIsAvroFile(const FileInfo& file, const StatementContext& context);

/// The columns that a file's own schema stands for.
Schema columnsOfFile(const FileInfo& file, const TypeMapping& mapping, const StatementContext& context);

/// `readerSchema` may be null.
std::unique_ptr<MorselSource> scanFiles(std::vector<FileInfo> files, const Schema& table, const ScanRequest& request,
                                        std::shared_ptr<const RowSchema> readerSchema, const Options& options,
                                        const StatementContext& context);

}  // namespace osmia::engine::avro
