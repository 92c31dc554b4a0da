#pragma once

#include "storage/formats/text/delimited_source.h"
#include "storage/formats/text/line_writer.h"

namespace osmia::engine {

/// Formats rows as Hive's delimited text. Hive writes a value even if it will read back as another, or as several cells
/// or rows. Here that is an error, unless `isVerbatim`.
LineFormatter makeHiveTextFormatter(Schema schema, DelimitedLayout layout, bool isVerbatim);

}  // namespace osmia::engine
