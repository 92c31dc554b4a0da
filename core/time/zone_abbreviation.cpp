#include "core/time/zone_abbreviation.h"

#include "core/base/ascii.h"
#include "core/time/calendar.h"
#include "core/time/zone_database.h"

namespace osmia::engine {

std::string zoneAbbreviation(const TimeZone& zone, int64_t instant) {
  const bool isOffset = zone.name().find(':') != std::string::npos || zone.name() == "Z";
  const std::optional<absl::TimeZone> region = isOffset ? std::nullopt : loadZone(zone.name());
  if (!region) return "";
  const char* name = region->At(absl::FromUnixSeconds(floorDivide(instant, kMicrosPerSecond))).zone_abbr;
  return isLetter(name[0]) ? name : "";
}

std::optional<int64_t> offsetOfAbbreviation(std::string_view name, const TimeZone& preferred) {
  for (const int32_t month : {1, 7}) {
    const int64_t instant = daysFromCivil({.year = 2024, .month = month}) * kMicrosPerDay;
    if (!name.empty() && equalsIgnoreCase(name, zoneAbbreviation(preferred, instant))) {
      return preferred.toWallClock(instant) - instant;
    }
  }
  static constexpr std::pair<std::string_view, int> kMinutesEast[] = {
      {"UTC", 0},    {"GMT", 0},     {"WET", 0},     {"WEST", 60},  {"BST", 60},   {"CET", 60},   {"CEST", 120},
      {"EET", 120},  {"EEST", 180},  {"MSK", 180},   {"IST", 330},  {"HKT", 480},  {"SGT", 480},  {"JST", 540},
      {"KST", 540},  {"AEST", 600},  {"AEDT", 660},  {"NZST", 720}, {"NZDT", 780}, {"AST", -240}, {"ADT", -180},
      {"EST", -300}, {"EDT", -240},  {"CST", -360},  {"CDT", -300}, {"MST", -420}, {"MDT", -360}, {"PST", -480},
      {"PDT", -420}, {"AKST", -540}, {"AKDT", -480}, {"HST", -600}};
  for (const auto& [known, minutes] : kMinutesEast) {
    if (equalsIgnoreCase(name, known)) return minutes * kMicrosPerMinute;
  }
  return std::nullopt;
}

}  // namespace osmia::engine
