#pragma once

#include "storage/table/table_reader.h"

namespace osmia::engine {

/// Writes all rows of a stored table in their order, in full row groups, and finishes the writer. It reads, encodes and
/// writes on the statement's threads.
void copyRows(const TableReader& from, RowWriter& to, const StatementContext& context);

}  // namespace osmia::engine
