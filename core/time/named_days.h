#pragma once

#include <optional>
#include <string_view>

#include "core/time/time_zone.h"

// `epoch`, `now`, `today`, `yesterday` and `tomorrow`, which Spark reads as dates and timestamps in constants, but not
// in data. Each function gives nothing for any other text.

namespace osmia::engine {

bool isNamedDay(std::string_view text);
std::optional<int32_t> parseNamedDate(std::string_view text, int64_t now, const TimeZone& zone);
std::optional<int64_t> parseNamedTimestamp(std::string_view text, int64_t now, const TimeZone& zone);

}  // namespace osmia::engine
