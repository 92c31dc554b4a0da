#pragma once

#include <absl/time/time.h>

#include <optional>
#include <string>

namespace osmia::engine {

/// From the machine's tz database. Nothing if that has no such zone. Throws if there is no database, since every zone
/// would then pass for a misspelt one.
std::optional<absl::TimeZone> loadZone(const std::string& name);

}  // namespace osmia::engine
