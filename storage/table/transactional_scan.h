#pragma once

#include "storage/table/transaction_folders.h"

namespace osmia::engine {

/// Reads a partition of a fully transactional table as FileFormat::read reads a plain one: the rows that valid writes
/// have inserted, and that none has deleted.
std::unique_ptr<MorselSource> scanTransactionalFiles(TransactionalFiles files, const ValidWriteIds& validIds,
                                                     const FormatSpec& format, const Schema& schema,
                                                     const ScanRequest& request, const StatementContext& context);

}  // namespace osmia::engine
