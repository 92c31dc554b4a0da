#include "storage/metastore/locations.h"

#include "core/io/path_text.h"
#include "storage/stores/store_kinds.h"
#include "storage/table/paths.h"

namespace osmia::engine::metastore {

ResolvedLocation::ResolvedLocation(const std::string& uri, const StatementContext& context) : path(uri) {
  // A relative path would mean something else to each client.
  if (!uri.starts_with('/') && uri.find(":/") == std::string::npos) {
    problem = uri.empty() ? "it has no location" : fmt::format("its location `{}` is not absolute", uri);
    return;
  }
  try {
    path = resolveDeclaredPath(uri, false, context);
  } catch (const SqlError& error) {
    problem = error.what();
  }
}

std::string uriOf(const std::string& path, const std::string& near, const StatementContext& context) {
  const ResolvedLocation base(near, context);
  if (base.problem.empty() && isAtOrUnder(path, base.path)) return pathUnder(near, pathBelow(base.path, path));
  return hadoopUriOf(path, near);
}

}  // namespace osmia::engine::metastore
