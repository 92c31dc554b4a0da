#pragma once

#include "core/runtime/statement_context.h"

namespace osmia::engine {

/// The absolute local path that a path in a statement means. `hdfs://host/a` lies under `osmia.hdfs.root`, and so
/// does a bare absolute path while that is set, unless the statement says LOCAL.
std::string resolvePath(std::string_view path, bool isLocal, const StatementContext& context);

/// Throws if replacing `folder` would take with it the root, home or working folder, or the warehouse.
void refuseToOverwriteVitalFolder(const std::string& folder, const std::string& warehouseFolder);

}  // namespace osmia::engine
