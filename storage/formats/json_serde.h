#pragma once

#include "core/json/json_options.h"
#include "storage/formats/file_format.h"

namespace osmia::engine {

/// Changes Spark's options into those of the table's JsonSerDe: Hive's, HCatalog's or that of OpenX.
void applySerDeProperties(JsonOptions& options, const FormatSpec& spec);

}  // namespace osmia::engine
