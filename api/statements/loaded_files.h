#pragma once

#include "api/statements/table_write.h"

// The files that a stored table keeps of LOAD DATA. In Hive they would be the table, so a change of its columns or its
// format brings out what they hold.

namespace osmia::engine {

/// Puts copies of the files into the warehouse. With `mayShareBytes`, their owner will not change them any more.
LoadedFiles keepLoadedFiles(const std::vector<FileInfo>& files, bool mayShareBytes, Transaction& transaction,
                            const StatementContext& context);

std::vector<FileColumn> fileColumnsOf(const Table& table);

/// After an ALTER TABLE, replaces the rows whose files now read differently. `redeclares` is for REPLACE COLUMNS.
void readLoadedFilesAgain(const Table& before, Table& after, bool redeclares, const Address& address,
                          StatementScope& scope);

/// Whether any of the files has a column of this name, in a format that matches columns by name.
bool anyFileHasColumn(const std::vector<FileInfo>& files, const FileFormat& format, const std::string& name,
                      const StatementContext& context);

}  // namespace osmia::engine
