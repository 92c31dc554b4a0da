#pragma once

#include "core/runtime/guest.h"
#include "core/runtime/statement_context.h"
#include "osmia/osmia.h"

// What sets a guest's session apart from the owner's.

namespace osmia::engine {

/// With the paths resolved as `owners` would.
Guest::Rights rightsOf(const GuestOptions& guest, const std::string& warehouse, const StatementContext& owners);

/// Whether a setting is a limit of the process, or says where files and servers are or who reaches them.
bool isOwnersToSet(std::string_view key);

/// Settings are held outside the memory limit, and `SET a=${a}${a}` doubles one.
void checkSizeOfGuestsSettings(const Settings& settings);

/// Whether one of the owner's settings holds a password or key.
bool holdsSecret(std::string_view key, std::string_view value);

}  // namespace osmia::engine
