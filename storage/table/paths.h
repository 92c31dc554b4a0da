#pragma once

#include "core/io/file_system.h"
#include "core/runtime/statement_context.h"

namespace osmia::engine {

/// The absolute local path that a path in a statement means. `hdfs://host/a` lies under `osmia.hdfs.root`, and so
/// does a bare absolute path while that is set, unless the statement says LOCAL.
std::string resolvePath(std::string_view path, bool isLocal, const StatementContext& context);

/// Throws if any of the files is part of a warehouse.
void refuseToTakeFromWarehouse(const std::vector<FileInfo>& files, const StatementContext& context);

bool isWarehouse(FileSystem& files, const std::string& folder);

/// Throws if `folder` is or holds the root, home or working folder, the warehouse or `osmia.hdfs.root`, or if it is
/// part of any warehouse.
void refuseToOverwriteVitalFolder(const std::string& folder, const std::string& warehouseFolder,
                                  const StatementContext& context);

}  // namespace osmia::engine
