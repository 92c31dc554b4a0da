#pragma once

#include "api/statements/table_write.h"

// The files that a stored table keeps of LOAD DATA. In Hive they would be the table, so a change of its columns or its
// format brings out what they hold.

namespace osmia::engine {

/// Puts copies of the files into the warehouse. With `mayHardLink`, their owner will not change them any more.
LoadedFiles keepLoadedFiles(const std::vector<FileInfo>& files, bool mayHardLink, Transaction& transaction,
                            const StatementContext& context);

std::vector<FileColumn> fileColumnsOf(const Table& table);

/// What an ALTER TABLE means for loaded files, beyond the table's new columns.
struct Rereading {
  /// As REPLACE COLUMNS does.
  bool redeclaresColumns = false;
  /// If it concerns only one.
  std::optional<std::string> partition = {};
  /// Of a load's format, the new one.
  std::function<FormatSpec(const FormatSpec&)> formatOf = nullptr;
};

/// Replaces the rows of a stored table whose files now read differently.
void readLoadedFilesAgain(const Table& before, Table& after, const Rereading& how, const Address& address,
                          StatementScope& scope);

/// Whether any of the files has a column of this name, in a format that matches columns by name.
bool anyFileHasColumn(const std::vector<FileInfo>& files, const FileFormat& format, const std::string& name,
                      const StatementContext& context);

}  // namespace osmia::engine
