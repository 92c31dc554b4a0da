#pragma once

#include "storage/formats/parquet/options.h"

// The keys of a footer in which Spark and Hive note how they counted dates and timestamps.

namespace osmia::engine::parquet {

/// What the footer says, and what the options say where it is silent.
TimeRules timeRulesOfFile(const FileMetadata& metadata, const ReadOptions& options);

/// Adds the keys of both.
void addCalendarKeys(FileMetadata& metadata, const WriteOptions& options);

}  // namespace osmia::engine::parquet
