#pragma once

#include "storage/warehouse/transaction.h"

// Compaction merges small pieces, and moves rows away from dropped and deleted ones. Values keep their order and the
// types that they were stored in, so it never changes an answer.

namespace osmia::engine {

/// Compacts what a commit has made worth it, in a commit of its own. It gives way to any other statement, so it never
/// makes one wait for long or run again, and an error in it only leaves the table as it was.
void compactAfterCommit(const ChangedTable& changed, Warehouse& warehouse, const StatementContext& context);

/// For ALTER TABLE ... COMPACT and CONCATENATE: rewrites these partitions without any deleted row or small piece.
void compactFully(Table& table, const Partitions& partitions, Transaction& transaction,
                  const StatementContext& context);

}  // namespace osmia::engine
