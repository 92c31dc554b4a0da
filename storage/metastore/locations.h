#pragma once

#include "core/runtime/statement_context.h"

// The Metastore has locations as Hadoop's URIs, and Osmia as its own normal paths.

namespace osmia::engine::metastore {

/// The path for a location. If Osmia cannot reach it, `path` is the URI as it is, and `problem` says why.
struct ResolvedLocation {
  ResolvedLocation(const std::string& uri, const StatementContext& context);

  std::string path;
  std::string problem;
};

/// A path at or under the location `near` is spelt as that is, since the Metastore compares locations as text.
std::string uriOf(const std::string& path, const std::string& near, const StatementContext& context);

}  // namespace osmia::engine::metastore
