#pragma once

#include "api/statements/alterations.h"

// A Hive table that has an Avro schema in its properties has that schema's columns, whatever it declares. One of
// Spark's has them if it declares none.

namespace osmia::engine {

/// For a new table. Returns whether it has changed the columns.
bool takeAvroColumns(Table& table, const StatementContext& context);

/// Follows a change of the schema, and refuses a change of the columns that Hive would not see.
void followAvroSchema(const Alteration& alteration, bool changesColumns);

}  // namespace osmia::engine
