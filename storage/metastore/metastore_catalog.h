#pragma once

#include "storage/catalog/catalog.h"
#include "storage/folder/folder_snapshot.h"
#include "storage/mysql/mysql_table.h"

namespace osmia::engine::metastore {

class KeptConnection;

/// For a session, whose statements share it.
std::shared_ptr<KeptConnection> makeKeptConnection();

/// A Hive Metastore as one statement's catalog. All of its tables are in folders or on MySQL servers.
///
/// A Metastore has no transactions, and cannot promise to accept a change later. So prepare() makes the changes, and
/// the files follow: if the server refuses or dies, no file has changed. A table that was created for files that then
/// fail to commit is dropped again, and one that it replaced comes back.
std::unique_ptr<Catalog> openCatalog(std::shared_ptr<KeptConnection> connection, FolderSnapshot& folders,
                                     SchemaTextParser parseType, const StatementContext& context);

}  // namespace osmia::engine::metastore
