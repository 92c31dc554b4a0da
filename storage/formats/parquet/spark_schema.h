#pragma once

#include "storage/formats/parquet/file_schema.h"

// Spark keeps its own schema in the footer, as JSON. It tells the types that Parquet has no annotation for.

namespace osmia::engine::parquet {

bool hasSparkSchema(const FileMetadata& metadata);

/// Marks the intervals, VARIANTs and collated strings below `root`. Like Spark, it ignores a schema that is malformed.
void applySparkSchema(const FileMetadata& metadata, FileColumn& root);

void addSparkSchema(FileMetadata& metadata, const Schema& schema);

}  // namespace osmia::engine::parquet
