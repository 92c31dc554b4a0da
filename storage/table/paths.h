#pragma once

#include "core/io/file_system.h"
#include "core/runtime/statement_context.h"

namespace osmia::engine {

struct Table;

/// The normal path that a path in a statement means. It makes no request.
///
/// - While `osmia.hdfs.root` is set, every path of a store lies under it, and so does a bare absolute one. A
///   relative one starts at `osmia.hdfs.home` there, or else in the working folder.
/// - Otherwise a bare path lies on `fs.defaultFS`, and that of a store which the settings do not describe is an error.
/// - With `isLocal`, a bare path is the machine's own, and the result is never remote.
/// - A guest's path must lie in a folder that is open to them.
std::string resolvePath(std::string_view path, bool isLocal, const StatementContext& context);
/// The same for a path that a catalog holds or the owner has set, which is good for guests too.
std::string resolveDeclaredPath(std::string_view path, bool isLocal, const StatementContext& context);

/// Sets a table's location to a path in a statement.
void placeTable(Table& table, std::string_view path, bool isLocal, const StatementContext& context);

/// Throws if any of the files is part of a warehouse.
void refuseToTakeFromWarehouse(const std::vector<FileInfo>& files, const StatementContext& context);

bool isWarehouse(FileSystem& files, const std::string& folder);

/// Throws if a folder of `table` is or holds the root of the machine, of a bucket or of a cluster, the home or working
/// folder, the warehouse or `osmia.hdfs.root`, or if it is part of any warehouse.
void refuseToOverwriteVitalFolder(const std::string& folder, const Table& table, const std::string& warehouseFolder,
                                  const StatementContext& context);

}  // namespace osmia::engine
