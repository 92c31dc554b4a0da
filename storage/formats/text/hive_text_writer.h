#pragma once

#include "storage/formats/text/cell_rules.h"
#include "storage/formats/text/dialect.h"
#include "storage/formats/text/line_writer.h"

namespace osmia::engine {

/// Formats rows as Hive's delimited text. Like Hive, it writes a string as it is if the table has no escape
/// character; unlike Hive, it warns if the string will then not read back as it was.
LineFormatter makeHiveTextFormatter(Schema schema, Dialect dialect, CellRules rules, const StatementContext& context);

}  // namespace osmia::engine
