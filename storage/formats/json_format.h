#pragma once

#include "storage/formats/file_format.h"

namespace osmia::engine {

/// Spark's `json`: an object on each line, or with `multiLine` in any layout.
std::unique_ptr<FileFormat> makeJsonFormat(const FormatSpec& spec, const StatementContext& context);

/// Hive's JsonSerDe: an object on each line, whose keys match the columns in any letter case.
std::unique_ptr<FileFormat> makeJsonSerDeFormat(const FormatSpec& spec, const StatementContext& context);

}  // namespace osmia::engine
