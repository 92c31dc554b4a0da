#pragma once

#include "api/session/session.h"

namespace osmia::engine {

/// Adds one overload. It may hide a built-in function, but not replace another user's. No Function that `registry`
/// already holds is changed, since running statements may share it.
void addUserFunction(FunctionRegistry& registry, const OsmiaFunction& given);

/// Adds all of a plugin's functions or, if it throws, none. Loading it again does nothing.
void loadPlugin(SharedState& database, const std::string& path);

}  // namespace osmia::engine
